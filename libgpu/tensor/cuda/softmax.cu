// Softmax with a whole row in registers, so that memory is read once and written once.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/tensor/cuda/launchers.hpp"

namespace libgpu::tensor::gpu {
namespace {

using cuda::warp_size;
constexpr int most_threads = 1024;
constexpr int most_vectors = 8;
/// Up to this length, each thread holds a single vector of four values.
constexpr int short_row = 512;
static_assert(most_threads * most_vectors * 4 == SoftmaxCall::longest);

/// An all-reduce over the threads of a row, which are part of a warp or else the whole block.
template <class Combine>
__device__ float combine_row(float value, float (&of_warps)[warp_size], const Combine& combine) {
  const auto over_lanes = [&](int lanes) {
    for (int step = lanes / 2; step > 0; step /= 2)
      value = combine(value, __shfl_xor_sync(cuda::whole_warp, value, step));
  };
  const int lanes = static_cast<int>(blockDim.x);
  over_lanes(min(lanes, warp_size));
  if (lanes <= warp_size) return value;
  if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = value;
  __syncthreads();
  value = of_warps[threadIdx.x % (lanes / warp_size)];
  over_lanes(lanes / warp_size);
  return value;
}

/// x runs along a row and y over the block's rows.
template <int Vectors, bool Aligned>
__global__ void __launch_bounds__(most_threads) softmax_kernel(SoftmaxCall call) {
  __shared__ float maxima[warp_size];
  __shared__ float sums[warp_size];
  const auto column_of = [](int i) {
    return static_cast<int>(Aligned ? (4 * ((i / 4 * blockDim.x) + threadIdx.x)) + (i % 4)
                                    : (i * blockDim.x) + threadIdx.x);
  };
  for (Index first = Index{blockIdx.x} * blockDim.y; first < call.rows; first += Index{gridDim.x} * blockDim.y) {
    const int length = first + threadIdx.y < call.rows ? call.length : 0;
    const float* from = call.from + ((first + threadIdx.y) * call.length);
    float* to = call.to + ((first + threadIdx.y) * call.length);

    __align__(16) float values[4 * Vectors];
#pragma unroll
    for (int i = 0; i < 4 * Vectors; i += Aligned ? 4 : 1) {
      if constexpr (Aligned) {
        *reinterpret_cast<float4*>(&values[i]) = column_of(i) < length
                                                     ? __ldg(reinterpret_cast<const float4*>(from + column_of(i)))
                                                     : float4{-INFINITY, -INFINITY, -INFINITY, -INFINITY};
      } else {
        values[i] = column_of(i) < length ? __ldg(from + column_of(i)) : -INFINITY;
      }
    }

    // The maximum ignores a NaN, but the sum propagates it.
    float most = -INFINITY;
#pragma unroll
    for (const float value : values) most = fmaxf(most, value);
    most = combine_row(most, maxima, [](float a, float b) { return fmaxf(a, b); });
    float total = 0;
#pragma unroll
    for (float& value : values) {
      const float power = expf(value - most);
      value = call.logarithm ? value - most : power;
      total += power;
    }
    total = combine_row(total, sums, [](float a, float b) { return a + b; });

    const float factor = call.logarithm ? 1 : 1 / total;
    const float shift = call.logarithm ? -logf(total) : 0;
#pragma unroll
    for (float& value : values) value = fmaf(value, factor, shift);
#pragma unroll
    for (int i = 0; i < 4 * Vectors; i += Aligned ? 4 : 1) {
      if (column_of(i) >= length) continue;
      if constexpr (Aligned) {
        *reinterpret_cast<float4*>(to + column_of(i)) = *reinterpret_cast<const float4*>(&values[i]);
      } else {
        to[column_of(i)] = values[i];
      }
    }
  }
}

template <int Vectors>
void launch_with(const SoftmaxCall& call, cudaStream_t stream) {
  const int lanes = lanes_for(ceil_div(call.length, Index{4} * Vectors), most_threads);
  const dim3 block(lanes, lanes <= warp_size ? 128 / lanes : 1);
  const bool aligned = call.length % 4 == 0 && is_aligned(call.from) && is_aligned(call.to);
  (aligned ? softmax_kernel<Vectors, true>
           : softmax_kernel<Vectors, false>)<<<cuda::grid_for(ceil_div(call.rows, block.y)), block, 0, stream>>>(call);
  cuda::check_launch("taking a softmax");
}

}  // namespace

void launch(const SoftmaxCall& call, cudaStream_t stream) {
  return call.length <= short_row ? launch_with<1>(call, stream) : launch_with<most_vectors>(call, stream);
}

}  // namespace libgpu::tensor::gpu
