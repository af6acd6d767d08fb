// Named wrappers for the warp-wide tensor-core instructions of sm_80 and later.
//
// Lane 4 g + t holds, of the sums (16 x 8), columns 2 t and 2 t + 1 of row g and then of row g + 8.
#pragma once

namespace libgpu::cuda {

/// Four matrices of 8 by 8 values of 16 bits, each as a pair of values in every lane.
struct Fragment {
  unsigned pairs[4];

  /// Lanes 8 i to 8 i + 7 give the rows of the i-th matrix, in shared memory.
  template <bool Transposed>
  __device__ void load(const uint4& row) {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&row));
    if constexpr (Transposed) {  // NOLINT(bugprone-branch-clone): the instructions differ.
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                   : "r"(address)
                   : "memory");
    } else {
      asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                   : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                   : "r"(address)
                   : "memory");
    }
  }
};

#define GPU_MMA(shape, type)                                       \
  asm("mma.sync.aligned." shape ".row.col.f32." type "." type      \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "        \
      "{%0, %1, %2, %3};"                                          \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

/// sums (16 x 8) += a (16 x 16) times the transpose of b (8 x 16), in half precision or bfloat16.
template <bool Bfloat>
__device__ inline void mma_half(float* sums, const unsigned* a, const unsigned* b) {
  if constexpr (Bfloat) {  // NOLINT(bugprone-branch-clone): the instructions differ.
    GPU_MMA("m16n8k16", "bf16");
  } else {
    GPU_MMA("m16n8k16", "f16");
  }
}

/// sums (16 x 8) += a (16 x 8) times the transpose of b (8 x 8), in TF32. A lane has two values of k: for each in turn,
/// rows g and g + 8 of a, and row g of b.
__device__ inline void mma_tf32(float* sums, const unsigned* a, const unsigned* b) { GPU_MMA("m16n8k8", "tf32"); }

#undef GPU_MMA

/// Rounds two values to a packed pair of bfloat16, and leaves what that missed in their place.
__device__ inline unsigned take_bfloat(float2& rest) {
  unsigned part = 0;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(part) : "f"(rest.y), "f"(rest.x));
  rest = {rest.x - __uint_as_float(part << 16), rest.y - __uint_as_float(part & 0xffff0000U)};
  return part;
}

/// A lane's share of an operand of mma_tf32, as two parts. Three of their products keep 22 bits at any magnitude.
template <int Count>
struct Tf32Parts {
  unsigned high[Count];
  unsigned low[Count];

  template <class... Values>
  __device__ explicit Tf32Parts(Values... given) {
    const float values[Count] = {given...};
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      high[i] = (__float_as_uint(values[i]) + 0x1000U) & 0xffffe000U;
      low[i] = __float_as_uint(values[i] - __uint_as_float(high[i]));
    }
  }
};

/// sums (16 x 8) += a (16 x 16) times the transpose of b (8 x 16), with the small terms first.
__device__ inline void mma_parts(float* sums, const Tf32Parts<4> (&a)[2], const Tf32Parts<4>& b) {
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    mma_tf32(sums, a[i].low, b.high + (2 * i));
    mma_tf32(sums, a[i].high, b.low + (2 * i));
  }
  mma_tf32(sums, a[0].high, b.high);
  mma_tf32(sums, a[1].high, b.high + 2);
}

}  // namespace libgpu::cuda
