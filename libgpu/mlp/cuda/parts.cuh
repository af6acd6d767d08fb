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

}  // namespace libgpu::mlp
