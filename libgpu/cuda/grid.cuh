// Loops whose length is not bound by a grid dimension.
#pragma once

#include <algorithm>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::cuda {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;

/// A grid for `tasks` blocks' worth of work. Kernels stride over what a capped grid leaves.
inline unsigned grid_for(Index tasks, Index most = Index{1} << 20) {
  return static_cast<unsigned>(std::clamp<Index>(tasks, 1, most));
}

__device__ inline Index thread_index() { return (Index{blockIdx.x} * blockDim.x) + threadIdx.x; }
__device__ inline Index thread_count() { return Index{gridDim.x} * blockDim.x; }

}  // namespace libgpu::cuda
