// The ways to multiply on the CPU, for float and double and a positive k.
#pragma once

#include "libgpu/core/context.hpp"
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

/// Applies the epilogue to a block whose sums are complete.
template <class T>
void apply_epilogue(const ProductOf<T>& p, const Block& block) {
  if constexpr (std::is_same_v<T, float>) {
    if (p.epilogue.is_empty()) return;
    for (Index row = block.row; row < block.row + block.rows; ++row) {
      float* entries = p.c_at(block.batch, row, 0);
      const Index end = block.column + block.columns;
      if (p.epilogue.activation == Activation::none && !p.epilogue.by_row) {
#pragma omp simd
        for (Index column = block.column; column < end; ++column) entries[column] += p.epilogue.bias[column];
      } else {
        for (Index column = block.column; column < end; ++column)
          entries[column] = p.epilogue(entries[column], row, column);
      }
    }
  }
}

/// The general way, on OpenBLAS.
template <class T>
void multiply_in_blocks(Context& context, const ProductOf<T>& product);
/// For a product whose m or n is 1.
template <class T>
void multiply_vector(Context& context, const ProductOf<T>& product);
/// For matrices so small that OpenBLAS would spend its time on setting up.
template <class T>
void multiply_tiny(Context& context, const ProductOf<T>& product);

}  // namespace libgpu::gemm
