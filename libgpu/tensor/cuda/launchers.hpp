// The launchers of the tensor kernels. The GPU must be current.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::tensor::gpu {

inline bool is_aligned(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer) % 16 == 0; }

/// The least power of two that is at least `count`, up to `most`.
inline int lanes_for(Index count, int most) {
  int lanes = 1;
  while (lanes < count && lanes < most) lanes *= 2;
  return lanes;
}

}  // namespace libgpu::tensor::gpu
