// What the two Hopper kernels share: their consumers, and how a warp hands over a stage.
#pragma once

#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/split/totals.cuh"

namespace libgpu::gemm::split {

using cuda::Barrier;
using cuda::RingCursor;
using cuda::warpgroup_size;

/// Two warpgroups multiply 64 rows each. One adds its sums to its totals while the other uses the tensor cores.
constexpr int consumers = 2;
constexpr int consumer_rows = side / consumers;
constexpr int group_warps = warpgroup_size / warp_size;
constexpr int consumer_warps = consumers * group_warps;

__device__ inline void arrive_as_warp(Barrier& barrier) {
  __syncwarp();
  if (lane() == 0) barrier.arrive();
}

/// The descriptor of 16 values of k in a plane, from that of the first plane.
__device__ inline std::uint64_t operand_at(std::uint64_t first, int plane, int sixteen) {
  return cuda::moved_operand(first, (plane * plane_octets) + (sixteen * 2 * side));
}

template <int Count>
__device__ inline void begin_sums(float (&sums)[Count]) {
  cuda::pin_registers(sums);
  cuda::wgmma_fence();
}

template <int Count>
__device__ inline void wait_for_sums(float (&sums)[Count]) {
  cuda::wgmma_commit();
  cuda::wgmma_wait<0>();
  cuda::pin_registers(sums);
}

}  // namespace libgpu::gemm::split
