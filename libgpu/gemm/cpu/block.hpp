// One thread's share of a product on the CPU.
#pragma once

#include "libgpu/core/simd.hpp"
#include "libgpu/gemm/product.hpp"

namespace libgpu::gemm {

/// `rows` by `columns` of C at (row, column), summed over `depth` from `first`. Beta applies where that is 0.
struct Block {
  Index batch;
  Index row;
  Index rows;
  Index column;
  Index columns;
  Index first;
  Index depth;
};

/// With the library's own kernel.
template <class T>
void multiply_block(const ProductOf<T>& p, const Block& block, SimdLevel simd);

}  // namespace libgpu::gemm
