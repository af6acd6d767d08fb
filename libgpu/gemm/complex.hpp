// A complex product as a real one, by the 1m method (Van Zee). A row of A or C is already a real row of twice the
// length, and each value of B becomes a real matrix of 2 by 2. It takes as many multiplications as the complex product.
#pragma once

#include "libgpu/gemm/product.hpp"

namespace libgpu::gemm {

/// What must be done first. Each step is a function of an index, so that both backends share it.
struct Embedding {
  ProductOf<Complex> whole;
  float* a = nullptr;  ///< Room for a_values().
  float* b = nullptr;  ///< Room for b_values().

  /// How many complex values of each matrix are to be visited.
  [[nodiscard]] GPU_HOST_DEVICE Index a_steps() const {
    return whole.a.along_k ? 0 : count_of(whole.a) * whole.m * whole.k;
  }
  [[nodiscard]] GPU_HOST_DEVICE Index b_steps() const { return count_of(whole.b) * whole.n * whole.k; }
  [[nodiscard]] GPU_HOST_DEVICE Index c_steps() const {
    return whole.beta.imaginary == 0 ? 0 : whole.batches * whole.m * whole.n;
  }
  [[nodiscard]] GPU_HOST_DEVICE Index steps() const { return a_steps() + b_steps() + c_steps(); }
  [[nodiscard]] Index a_values() const { return 2 * a_steps(); }
  [[nodiscard]] Index b_values() const { return 4 * b_steps(); }

  GPU_HOST_DEVICE void operator()(Index step) const {
    if (step < b_steps()) return expand_b(step);
    step -= b_steps();
    if (step < a_steps()) return separate_a(step);
    step -= a_steps();
    whole.scale(whole.c_at(step / whole.n / whole.m, step / whole.n % whole.m, step % whole.n));
  }

  [[nodiscard]] Product real_product() const {
    const auto& [m, n, k] = Sizes{whole.m, 2 * whole.n, 2 * whole.k};
    const Operand given{.data = reinterpret_cast<const float*>(whole.a.data),
                        .leading = 2 * whole.a.leading,
                        .stride = 2 * whole.a.stride,
                        .table = reinterpret_cast<const float* const*>(whole.a.table)};
    return {.m = m,
            .n = n,
            .k = k,
            .batches = whole.batches,
            .alpha = whole.alpha.imaginary == 0 ? whole.alpha.real : 1,
            .beta = whole.beta.imaginary == 0 ? whole.beta.real : 1,
            .a = whole.a.along_k ? given : Operand{a, m, whole.a.is_shared() ? 0 : m * k, false},
            .b = {b, whole.b.along_k ? k : n, whole.b.is_shared() ? 0 : n * k, whole.b.along_k},
            .c = reinterpret_cast<float*>(whole.c),
            .ldc = 2 * whole.ldc,
            .stride_c = 2 * whole.stride_c,
            .c_table = reinterpret_cast<float* const*>(whole.c_table)};
  }

 private:
  struct Sizes {
    Index m, n, k;
  };

  [[nodiscard]] GPU_HOST_DEVICE Index count_of(const OperandOf<Complex>& operand) const {
    return operand.is_shared() ? 1 : whole.batches;
  }

  /// The value of an operand that is `step`-th in its memory, where a stored line has `length` values.
  GPU_HOST_DEVICE static Complex value_at(const OperandOf<Complex>& operand, Index lines, Index length, Index step) {
    const Index line = step / length;
    return operand.matrix(line / lines)[(line % lines * operand.leading) + (step - (line * length))];
  }

  /// Where A's rows are interleaved, the real and imaginary parts of each column become two columns.
  GPU_HOST_DEVICE void separate_a(Index step) const {
    const Complex value = value_at(whole.a, whole.k, whole.m, step);
    float* to = a + (2 * step) - (step % whole.m);
    to[0] = value.real;
    to[whole.m] = value.imaginary;
  }

  /// Both conjugations and a complex alpha go into B.
  GPU_HOST_DEVICE void expand_b(Index step) const {
    const bool along_k = whole.b.along_k;
    const Index length = along_k ? whole.k : whole.n;
    Complex value = value_at(whole.b, along_k ? whole.n : whole.k, length, step);
    if (whole.b.conjugated) value.imaginary = -value.imaginary;
    if (whole.alpha.imaginary != 0) value = value * whole.alpha;
    const float sign = whole.a.conjugated ? -1.0F : 1.0F;
    float* to = b + (4 * step) - (2 * (step % length));
    to[0] = value.real;
    to[along_k ? 2 * length : 1] = value.imaginary;
    to[along_k ? 1 : 2 * length] = -sign * value.imaginary;
    to[(2 * length) + 1] = sign * value.real;
  }
};

}  // namespace libgpu::gemm
