// A factor that is used in many products.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/gemm/product.hpp"

namespace libgpu::gemm {

/// A matrix in the device's memory, together with its parts for the tensor cores, which each product would otherwise
/// make anew. It borrows the matrix and the context. Products use it through operand().
class Weights {
 public:
  /// The matrix has `lines` lines of `k` values. Its split is only queued.
  Weights(Context& context, const Operand& matrix, Index lines, Index k) : matrix_(matrix), lines_(lines), k_(k) {
    refresh(context);
  }

  /// Splits the matrix again, after its values have changed.
  void refresh(Context& context) {
    if (context.backend() == Backend::cuda && lines_ > 0 && k_ > 0) split_on_cuda(context, matrix_, lines_, k_, parts_);
  }

  [[nodiscard]] Operand operand() const {
    Operand operand = matrix_;
    operand.parts = parts_.data();
    return operand;
  }
  [[nodiscard]] Index lines() const { return lines_; }
  [[nodiscard]] Index k() const { return k_; }

 private:
  /// Allocates `parts` if it is empty, and leaves it so on a GPU that has no use for them.
  static void split_on_cuda(Context& context, const Operand& matrix, Index lines, Index k, Buffer<std::uint8_t>& parts);

  Operand matrix_;
  Index lines_;
  Index k_;
  Buffer<std::uint8_t> parts_;
};

}  // namespace libgpu::gemm
