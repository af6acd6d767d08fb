// Assigns the tiles of C to thread blocks.
#pragma once

#include "libgpu/cuda/grid.cuh"
#include "libgpu/gemm/product.hpp"

namespace libgpu::gemm {

/// The corner of a tile.
struct Tile {
  Index batch;
  Index row;
  Index column;
};

/// Tiles have one linear index, so that no size is limited by a grid dimension. The order is a grouped rasterisation:
/// it goes down bands of a few tile rows, so that concurrent blocks share rows of A and columns of B in the L2 cache.
template <int Rows, int Columns>
class Tiles {
 public:
  template <class T>
  GPU_HOST_DEVICE explicit Tiles(const ProductOf<T>& product)
      : down_(ceil_div(product.m, Rows)),
        across_(ceil_div(product.n, Columns)),
        count_(down_ * across_ * product.batches) {}

  [[nodiscard]] GPU_HOST_DEVICE Index count() const { return count_; }
  [[nodiscard]] unsigned grid() const { return cuda::grid_for(count_); }

  __device__ Tile operator[](Index number) const {
    const Index within = number % (down_ * across_);
    const Index first_row = within / (band * across_) * band;
    const Index height = min(down_ - first_row, band);
    const Index in_band = within - (first_row * across_);
    return {number / (down_ * across_), (first_row + (in_band % height)) * Rows, in_band / height * Columns};
  }

 private:
  static constexpr Index band = 16;
  Index down_;
  Index across_;
  Index count_;
};

}  // namespace libgpu::gemm
