// A matrix product in the one form that all kernels take.
#pragma once

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::gemm {

/// A factor, seen as lines of length k: the rows of op(A), or the columns of op(B).
template <class T>
struct OperandOf {
  const T* data = nullptr;
  Index leading = 0;
  Index stride = 0;     ///< Between batches; 0 shares one matrix among them.
  bool along_k = true;  ///< A line is contiguous. Otherwise the lines are interleaved.

  [[nodiscard]] GPU_HOST_DEVICE const T* at(Index batch, Index line, Index k) const {
    return data + (batch * stride) + (along_k ? (line * leading) + k : (k * leading) + line);
  }
};

/// C = alpha A B + beta C, with C row-major. T is float or double.
template <class T>
struct ProductOf {
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batches = 1;
  T alpha = 1;
  T beta = 0;
  OperandOf<T> a;
  OperandOf<T> b;
  T* c = nullptr;
  Index ldc = 0;
  Index stride_c = 0;

  [[nodiscard]] GPU_HOST_DEVICE T* c_at(Index batch, Index row, Index column) const {
    return c + (batch * stride_c) + (row * ldc) + column;
  }

  /// Finishes one entry. With beta 0, C is not read, so it may hold anything.
  GPU_HOST_DEVICE void write(T* entry, T sum) const {
    *entry = beta == 0 ? alpha * sum : (alpha * sum) + (beta * *entry);
  }

  /// Finishes one entry where k or alpha is 0. It ignores alpha, which may not be finite.
  GPU_HOST_DEVICE void scale(T* entry) const { *entry = beta == 0 ? 0 : beta * *entry; }
};

using Operand = OperandOf<float>;
using Product = ProductOf<float>;

}  // namespace libgpu::gemm
