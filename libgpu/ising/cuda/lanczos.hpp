// Lanczos iterations on a GPU. They take one upload of the couplings, where the host makes a pass for each.
#pragma once

#include <cstdint>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/cuda/runtime.hpp"

namespace libgpu::ising::lanczos {

constexpr Index most_blocks = 512;

/// By rows. A dense matrix has no `starts` and no `columns`.
template <class Weight>
struct Matrix {
  Index size = 0;
  const Weight* weights = nullptr;
  const Index* starts = nullptr;
  const std::int32_t* columns = nullptr;
  double factor = 1;  ///< Multiplies each weight.
  int lanes = 32;     ///< That share a row: a power of two.
};

struct Iteration {
  const float* current = nullptr;
  float* other = nullptr;      ///< The previous vector, which becomes the next.
  double* partials = nullptr;  ///< Two for each block.
  double* entries = nullptr;   ///< Of the tridiagonal matrix. It reads the first, and writes the diagonal and the next.
};

template <class Weight>
void launch(const Matrix<Weight>& matrix, const Iteration& iteration, cudaStream_t stream);

}  // namespace libgpu::ising::lanczos
