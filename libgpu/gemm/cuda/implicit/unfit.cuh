// The steps that do not suit the half form. A warp takes each of them alone, and gathers its rows of A again.
#pragma once

#include "libgpu/cuda/mma.cuh"
#include "libgpu/gemm/cuda/implicit/rows.cuh"

namespace libgpu::gemm::implicit {

/// An entry outside B is a negative zero, and no other entry is.
constexpr unsigned outside_bits = 0x80000000U;

/// Two values of a patch of B, from their parts.
template <int Panels>
__device__ inline float2 joined(const Block<Panels>& block, int patch, unsigned high, unsigned low) {
  if (block.unfit[patch] != 0)
    return {__uint_as_float(__byte_perm(low, high, 0x5410)), __uint_as_float(__byte_perm(low, high, 0x7632))};
  const float2 large = __half22float2(reinterpret_cast<const __half2&>(high));
  const float2 small = __half22float2(reinterpret_cast<const __half2&>(low));
  const auto join = [&](float a, float b) {
    return copysignf(fmaf(b, 1.0F / (1 << split::wide_shift), a), a) * block.inverse_scales[patch];
  };
  return {join(large.x, small.x), join(large.y, small.y)};
}

/// Values of any finite range, as three TF32 products.
template <int Panels>
__device__ __forceinline__ void add_wide_step(const RowsOfA& rows, const Place* columns, const Block<Panels>& block,
                                              float (&totals)[Panels][32]) {
  using A = cuda::Tf32Parts<4>;
#pragma unroll 1
  for (int k = 0; k < step_depth; k += 16) {
    float values[8];
    rows.gather(columns + k, values);
    const A a[] = {A(values[0], values[2], values[1], values[3]), A(values[4], values[6], values[5], values[7])};
#pragma unroll
    for (int j = 0; j < 8 * Panels; ++j) {
      cuda::Fragment parts;
      parts.load<true>(block.parts[k / 32][lane() / 16][(k / 8 % 4) + (lane() / 8 % 2)][(8 * j) + (lane() % 8)]);
      const float2 first = joined<Panels>(block, j / 4, parts.pairs[0], parts.pairs[2]);
      const float2 second = joined<Panels>(block, j / 4, parts.pairs[1], parts.pairs[3]);
      const cuda::Tf32Parts<4> b(first.x, first.y, second.x, second.y);
      float sums[4] = {};
      cuda::mma_parts(sums, a, b);
#pragma unroll
      for (int i = 0; i < 4; ++i) totals[j / 8][(j % 8 * 4) + i] += sums[i];
    }
  }
}

/// Any values at all, by float32 multiply-adds.
template <int Panels>
__device__ __forceinline__ void add_plain_step(const RowsOfA& rows, const Place* columns, const Block<Panels>& block,
                                               float (&totals)[Panels][32]) {
#pragma unroll 1
  for (int k = 0; k < step_depth; ++k) {
    const float a[] = {rows.at(0, columns[k]), rows.at(1, columns[k])};
#pragma unroll
    for (int j = 0; j < 8 * Panels; ++j) {
      const auto part = [&](int which) {
        return reinterpret_cast<const unsigned*>(&block.parts[k / 32][which][k / 8 % 4][(8 * j) + (k % 8)])[lane() % 4];
      };
      const float2 pair = joined<Panels>(block, j / 4, part(0), part(1));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float b = i % 2 == 0 ? pair.x : pair.y;
        if (__float_as_uint(b) != outside_bits) totals[j / 8][(j % 8 * 4) + i] += a[i / 2] * b;
      }
    }
  }
}

}  // namespace libgpu::gemm::implicit
