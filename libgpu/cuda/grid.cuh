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

/// Waits at the named barrier `number` for `threads` threads, and returns whether any of them came with true. Unlike
/// __syncthreads_or, it lets warps arrive from different places in the code.
__device__ inline bool any_at_barrier(int number, int threads, bool vote) {
  int any = 0;
  asm volatile("{ .reg .pred p; setp.ne.s32 p, %3, 0; barrier.red.or.pred p, %1, %2, p; selp.s32 %0, 1, 0, p; }"
               : "=r"(any)
               : "r"(number), "r"(threads), "r"(static_cast<int>(vote))
               : "memory");
  return any != 0;
}

/// True in the last of `warps` warps to call it, which then sees what all of them have written. `counter` starts at
/// zero and is left so.
__device__ inline bool is_last_warp(unsigned* counter, unsigned warps) {
  __syncwarp();
  unsigned before = 0;
  if (threadIdx.x % warp_size == 0)
    asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "l"(counter), "r"(warps - 1)
                 : "memory");
  __syncwarp();
  return __shfl_sync(whole_warp, before, 0) == warps - 1;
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
