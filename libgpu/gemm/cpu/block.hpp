// One thread's share of a product on the CPU.
#pragma once

#include "libgpu/core/simd.hpp"
#include "libgpu/gemm/product.hpp"

namespace libgpu::gemm {

/// The `rows` by `columns` block of C at (row, column), summed over `depth` values of k from `first`. Beta is applied
/// only by the block whose `first` is 0.
struct Block {
  Index batch;
  Index row;
  Index rows;
  Index column;
  Index columns;
  Index first;
  Index depth;
};

/// Computes a block with the library's own kernel, without OpenBLAS.
template <class T>
void multiply_block(const ProductOf<T>& p, const Block& block, SimdLevel simd);

}  // namespace libgpu::gemm
