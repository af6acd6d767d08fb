// Grid-stride loops, and reductions across a warp or a grid.
#pragma once

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::cuda {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffffU;

/// The number of blocks for `tasks` blocks' worth of work, up to `most`. Kernels cover the rest with a grid-stride
/// loop.
inline unsigned grid_for(Index tasks, Index most = Index{1} << 20) {
  return static_cast<unsigned>(greater_of(1, lesser_of(tasks, most)));
}

__device__ inline Index thread_index() { return (Index{blockIdx.x} * blockDim.x) + threadIdx.x; }
__device__ inline Index thread_count() { return Index{gridDim.x} * blockDim.x; }

/// A butterfly all-reduce: each aligned group of `lanes` lanes, a power of two, gets its sum. The whole warp calls it.
__device__ inline float sum_lanes(float value, int lanes = warp_size) {
  for (int step = lanes / 2; step > 0; step /= 2) value += __shfl_xor_sync(whole_warp, value, step);
  return value;
}

/// The same for the maximum, which ignores a NaN.
__device__ inline float max_lanes(float value, int lanes = warp_size) {
  for (int step = lanes / 2; step > 0; step /= 2) value = fmaxf(value, __shfl_xor_sync(whole_warp, value, step));
  return value;
}

/// True in the last of `blocks` blocks to call it, which then sees what all of them have written. The whole block calls
/// it. `counter` starts at zero and is left so.
__device__ inline bool is_last_block(unsigned* counter, unsigned blocks) {
  __threadfence();
  __syncthreads();
  const bool first_thread = threadIdx.x == 0 && threadIdx.y == 0;
  const bool last = __syncthreads_or(first_thread && atomicInc(counter, blocks - 1) == blocks - 1 ? 1 : 0) != 0;
  __threadfence();
  return last;
}

}  // namespace libgpu::cuda
