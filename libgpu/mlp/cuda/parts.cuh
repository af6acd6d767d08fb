// Float32 products on tensor cores, for both fused kernels.
#pragma once

namespace libgpu::mlp {

/// The 3xTF32 method: a lane's share of a 16 by 8 operand, with each value split into a high and a low TF32 part. Three
/// tensor-core products then have float32's accuracy.
class Parts {
 public:
  __device__ explicit Parts(const float (&values)[4]) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const float high = high_part<true>(values[i]);
      high_[i] = __float_as_uint(high);
      low_[i] = __float_as_uint(values[i] - high);
    }
  }

  /// Adds its product with the 8 by 8 operand of which this lane holds the two given values. Cutting those saves an
  /// instruction, but only if they lie in adjacent registers.
  template <bool Rounds = false>
  __device__ void multiply_add(float first, float second, float (&sums)[4]) const {
    const float first_high = high_part<Rounds>(first);
    const float second_high = high_part<Rounds>(second);
    multiply(low_, first_high, second_high, sums);
    multiply(high_, first - first_high, second - second_high, sums);
    multiply(high_, first_high, second_high, sums);
  }

 private:
  template <bool Rounds>
  __device__ static float high_part(float value) {
    constexpr unsigned tf32_bits = 0xffffe000U;
    constexpr unsigned half_a_place = 0x1000U;
    return __uint_as_float((__float_as_uint(value) + (Rounds ? half_a_place : 0)) & tf32_bits);
  }

  __device__ static void multiply(const unsigned (&a)[4], float first, float second, float (&d)[4]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(__float_as_uint(first)), "r"(__float_as_uint(second)));
  }

  unsigned high_[4];
  unsigned low_[4];
};

}  // namespace libgpu::mlp
