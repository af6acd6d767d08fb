// Operands of the tensor cores in registers.
#pragma once

#include "libgpu/gemm/cuda/split/patch.cuh"

namespace libgpu::gemm::split {

/// Four core matrices, each as a pair of values in every lane.
struct Fragment {
  unsigned pairs[4];

  /// Lanes 8 i to 8 i + 7 give the rows of the i-th matrix.
  template <bool Transposed>
  __device__ void load(const Octet& row) {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(&row));
    if constexpr (Transposed) {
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

/// Every part of 16 rows of a chunk of A.
template <Form Type>
struct RowFragments {
  Fragment parts[parts_of(Type)][depth / 16];

  template <bool AlongK>
  __device__ void load(const Chunk& chunk, int first_row) {
#pragma unroll
    for (int i = 0; i < 2 * parts_of(Type); ++i)
      parts[i / 2][i % 2].template load<AlongK>(
          chunk.parts[i / 2][(i % 2 * 2) + (lane() / 16)][first_row + (lane() % 16)]);
  }
};

}  // namespace libgpu::gemm::split
