// The fused kernel's two kinds of arithmetic: float32 products on tensor cores, and sums across the grid.
#pragma once

#include "libgpu/cuda/hopper.cuh"

namespace libgpu::mlp::fused {

/// The 3xTF32 method: a lane's share of a 16 by 8 operand, with each value split into a high and a low TF32 part. Three
/// tensor-core products then have float32's accuracy.
class Parts {
 public:
  __device__ explicit Parts(const float (&values)[4]) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      high_[i] = (__float_as_uint(values[i]) + half_a_place) & tf32_bits;
      low_[i] = __float_as_uint(values[i] - __uint_as_float(high_[i]));
    }
  }

  /// Adds its product with the 8 by 8 operand of which this lane holds the two given values.
  __device__ void multiply_add(float first, float second, float (&sums)[4]) const {
    const auto cut = [](float value) { return __uint_as_float(__float_as_uint(value) & tf32_bits); };
    multiply(low_, cut(first), cut(second), sums);
    multiply(high_, first - cut(first), second - cut(second), sums);
    multiply(high_, cut(first), cut(second), sums);
  }

 private:
  static constexpr unsigned tf32_bits = 0xffffe000U;
  static constexpr unsigned half_a_place = 0x1000U;

  __device__ static void multiply(const unsigned (&a)[4], float first, float second, float (&d)[4]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(__float_as_uint(first)), "r"(__float_as_uint(second)));
  }

  unsigned high_[4];
  unsigned low_[4];
};

/// A 64-bit word that packs three sums, from the low bits up: the number of shares that have arrived, the number that
/// were out of range, and their values in units of 2^-24. A softmax depends only on differences, so that resolution
/// matches float32's for a logit near 1.
struct Total {
  static constexpr int count_bits = 7;
  static constexpr int most_shares = (1 << count_bits) - 1;

  __device__ static void add(std::uint64_t* total, float share) {
    const std::uint64_t rest =
        fabsf(share) < 0x1p18F ? static_cast<std::uint64_t>(__float2ll_rn(share * 0x1p24F)) << count_bits : 1;
    asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(total), "l"((rest << count_bits) + 1) : "memory");
  }

  /// Waits for `shares` more shares since the word was `last`, and returns their sum, or NaN if one was out of range.
  __device__ static float await(const std::uint64_t* total, unsigned shares, std::uint64_t& last) {
    const std::uint64_t before = last;
    std::uint64_t now = 0;
    cuda::spin_until([&] {
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(now) : "l"(total) : "memory");
      return ((now - before) & most_shares) == shares;
    });
    last = now;
    const auto rest = static_cast<std::int64_t>(now - before) >> count_bits;
    return (rest & most_shares) != 0 ? NAN : static_cast<float>(rest >> count_bits) * 0x1p-24F;
  }
};

}  // namespace libgpu::mlp::fused
