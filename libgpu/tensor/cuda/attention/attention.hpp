// Fused attention on a GPU of sm_80 or later. The GPU must be current.
#pragma once

#include "libgpu/tensor/kernels/fused.hpp"

namespace libgpu::cuda {
class Context;
}

namespace libgpu::tensor::gpu {

/// Whether the kernels take these sizes, and would beat plain products.
bool suits_attention(const cuda::Context& context, const AttentionCall& call);
void attend(cuda::Context& context, const AttentionCall& call);

}  // namespace libgpu::tensor::gpu
