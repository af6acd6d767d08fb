// A matrix product in the one form that all kernels take.
#pragma once

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/gemm/epilogue.hpp"

namespace libgpu::gemm {

struct Complex {
  float real;
  float imaginary;

  Complex() = default;
  // NOLINTNEXTLINE(google-explicit-constructor, hicpp-explicit-conversions): a real number is a complex one.
  GPU_HOST_DEVICE constexpr Complex(float real_part, float imaginary_part = 0)
      : real(real_part), imaginary(imaginary_part) {}
  GPU_HOST_DEVICE friend bool operator==(Complex a, Complex b) {
    return a.real == b.real && a.imaginary == b.imaginary;
  }
  GPU_HOST_DEVICE friend Complex operator*(Complex a, Complex b) {
    return {(a.real * b.real) - (a.imaginary * b.imaginary), (a.real * b.imaginary) + (a.imaginary * b.real)};
  }
};

/// A factor, seen as lines of length k: the rows of op(A), or the columns of op(B).
template <class T>
struct OperandOf {
  const T* data = nullptr;
  Index leading = 0;
  Index stride = 0;     ///< Between batches; 0 shares one matrix among them.
  bool along_k = true;  ///< A line is contiguous. Otherwise the lines are interleaved.
  bool conjugated = false;
  /// If set, the matrix of each batch, in place of `data` and `stride`. It lies in the device's memory.
  const T* const* table = nullptr;
  std::uint8_t* parts = nullptr;  ///< Set by Weights, for the whole of one matrix.

  [[nodiscard]] GPU_HOST_DEVICE bool is_shared() const { return stride == 0 && table == nullptr; }
  [[nodiscard]] GPU_HOST_DEVICE const T* matrix(Index batch) const {
    return table != nullptr ? table[batch] : data + (batch * stride);
  }
  [[nodiscard]] GPU_HOST_DEVICE const T* at(Index batch, Index line, Index k) const {
    return matrix(batch) + (along_k ? (line * leading) + k : (k * leading) + line);
  }
};

/// C = epilogue(alpha A B + beta C), with C row-major. T is float, double or Complex.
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
  T* const* c_table = nullptr;  ///< As an operand's table.
  Epilogue epilogue{};          ///< For float32 only.

  [[nodiscard]] GPU_HOST_DEVICE T* c_at(Index batch, Index row, Index column) const {
    return (c_table != nullptr ? c_table[batch] : c + (batch * stride_c)) + (row * ldc) + column;
  }

  /// An entry's new value before the epilogue. With beta 0, C is not read, so it may hold anything.
  [[nodiscard]] GPU_HOST_DEVICE T combine(const T* entry, T sum) const {
    return beta == 0 ? alpha * sum : (alpha * sum) + (beta * *entry);
  }
  GPU_HOST_DEVICE void write(T* entry, T sum) const { *entry = combine(entry, sum); }
  /// The same, for the kernels that apply the epilogue themselves.
  GPU_HOST_DEVICE void finish(Index batch, Index row, Index column, T sum) const {
    T* entry = c_at(batch, row, column);
    *entry = epilogue(combine(entry, sum), row, column);
  }

  /// Finishes one entry where k or alpha is 0. It ignores alpha, which may not be finite.
  GPU_HOST_DEVICE void scale(T* entry) const { *entry = beta == 0 ? 0 : beta * *entry; }
};

using Operand = OperandOf<float>;
using Product = ProductOf<float>;

}  // namespace libgpu::gemm
