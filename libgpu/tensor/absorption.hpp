// Moves elementwise calls of a recording into the norms and products beside them.
#pragma once

#include "libgpu/tensor/engine.hpp"

namespace libgpu::tensor {

/// Rewrites a complete tape, for a backend with Routine::absorption.
void absorb_maps(Tape& tape);

}  // namespace libgpu::tensor
