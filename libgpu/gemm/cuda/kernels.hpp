// The launchers of the kernels, of which the templates take float or double. All matrices are on the GPU, and k is
// positive unless said otherwise.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "libgpu/gemm/product.hpp"

namespace libgpu::gemm {

// ladder.cu, from the slowest up.
template <class T>
void launch_basic(const ProductOf<T>& product, cudaStream_t stream);
void launch_coalesced(const Product& product, cudaStream_t stream);
void launch_shared(const Product& product, cudaStream_t stream);
void launch_multioutput(const Product& product, cudaStream_t stream);

/// The entries of C that the split kernel could not compute accurately, and left to plain float32. Tiles are in
/// row-major order, batch after batch.
struct Leftovers {
  static constexpr int tile = 128;
  static constexpr int words_per_tile = tile * tile / 32;
  /// Up to this many entries of a tile are recomputed one by one. With more, the whole tile is.
  static constexpr unsigned few = 32;

  /// The number of such entries in each tile. Null means that every entry is to be computed.
  unsigned* counts = nullptr;
  std::uint32_t* marks = nullptr;  ///< A bit for each entry, in the order in which tensor cores hand them to threads.

  GPU_HOST_DEVICE static Index index_of(const Product& product, Index batch, Index row, Index column) {
    return (((batch * ceil_div(product.m, tile)) + (row / tile)) * ceil_div(product.n, tile)) + (column / tile);
  }
  GPU_HOST_DEVICE static int word_of(int row, int column) { return (4 * row) + (column / 2 % 4); }
  GPU_HOST_DEVICE static int bit_of(int column) { return (column / 8 * 2) + (column % 2); }
  GPU_HOST_DEVICE static int column_of(int word, int bit) { return (bit / 2 * 8) + (word % 4 * 2) + (bit % 2); }
};

// tuned.cu. Given leftovers, it computes only the tiles that have more than Leftovers::few.
void launch_tuned(const Product& product, cudaStream_t stream, const Leftovers& only = {});

// shallow.cu. The number of tiles is under 65,536.
constexpr int shallow_tile = 64;
void launch_shallow(const Product& product, cudaStream_t stream);

// small.cu
constexpr int small_tile = 32;
constexpr int small_depth = 128;
/// Split-K: how the small kernel divides k among blocks, where the tiles alone are too few to fill the GPU.
struct Slices {
  int count = 1;
  int depth = 0;                 ///< The values of k in each slice, a multiple of small_depth.
  float* partials = nullptr;     ///< A tile for each slice of each tile.
  unsigned* counters = nullptr;  ///< A zero for each tile.
};
/// For products in which latency is what counts: k and the number of blocks are under 65,536.
void launch_small(const Product& product, const Slices& slices, cudaStream_t stream);
/// C = beta C.
template <class T>
void launch_scale(const ProductOf<T>& product, cudaStream_t stream);

}  // namespace libgpu::gemm
