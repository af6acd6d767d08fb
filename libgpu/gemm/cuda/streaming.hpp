// Products with matrices in host memory, which pass through the GPU in tiles.
#pragma once

#include <array>

#include "libgpu/cuda/transfer.hpp"
#include "libgpu/gemm/gemm.hpp"

namespace libgpu::gemm {

/// Where A, B and C live.
using Residences = std::array<cuda::Residence, 3>;

struct Tiling {
  /// A tile's size in each dimension.
  Index batches = 0;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index streams = 1;
  /// For A, B and C: how many tiles are on the GPU at once, or 0 for a matrix that lives there, and their size.
  std::array<Index, 3> slots{};
  std::array<Index, 3> slot_values{};
};

/// Tiles that let copies overlap the arithmetic, and that fit the GPU and the context's limit with their workspace.
template <class T>
Tiling plan_tiling(cuda::Context& context, const ProductOf<T>& product, const Residences& residences,
                   const Options& options);

/// Returns when C is complete.
template <class T>
void stream_product(cuda::Context& context, const ProductOf<T>& product, const Residences& residences,
                    const Options& options);

}  // namespace libgpu::gemm
