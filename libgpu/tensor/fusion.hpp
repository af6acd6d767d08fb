// Joins a recording's consecutive elementwise calls into chains, and groups the chains that are independent.
#pragma once

#include "libgpu/tensor/engine.hpp"

namespace libgpu::tensor {

/// The calls of a complete tape. A result that only its own chain reads, and that no tensor holds, is not stored.
std::vector<KernelCall> fused_calls(const Tape& tape);

}  // namespace libgpu::tensor
