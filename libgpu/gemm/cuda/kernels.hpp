// The launchers of the kernels, of which the templates take float or double. All matrices are on the card, and k is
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

/// Entries of C that the split kernel has left unwritten, by tiles in row-major order, batch after batch.
struct Leftovers {
  static constexpr int tile = 128;
  static constexpr int words_per_tile = tile * tile / 32;
  /// Up to this many in a tile are faster one by one than with the whole tile.
  static constexpr unsigned few = 32;

  unsigned* counts = nullptr;      ///< Of each tile. Null means that every entry is to be computed.
  std::uint32_t* marks = nullptr;  ///< A bit for each entry, in the order in which tensor cores hand them to threads.

  GPU_HOST_DEVICE static Index index_of(const Product& product, Index batch, Index row, Index column) {
    return (((batch * ceil_div(product.m, tile)) + (row / tile)) * ceil_div(product.n, tile)) + (column / tile);
  }
  GPU_HOST_DEVICE static int word_of(int row, int column) { return (4 * row) + (column / 2 % 4); }
  GPU_HOST_DEVICE static int bit_of(int column) { return (column / 8 * 2) + (column % 2); }
  GPU_HOST_DEVICE static int column_of(int word, int bit) { return (bit / 2 * 8) + (word % 4 * 2) + (bit % 2); }
};

// tuned.cu. Of leftovers it takes the tiles that have more than a few.
void launch_tuned(const Product& product, cudaStream_t stream, const Leftovers& only = {});

// shallow.cu. The number of tiles is under 65,536.
constexpr int shallow_tile = 64;
void launch_shallow(const Product& product, cudaStream_t stream);

// small.cu
constexpr int small_tile = 32;
constexpr int small_depth = 128;
/// How the small kernel divides k among blocks, where the tiles alone are too few to fill the card.
struct Slices {
  int count = 1;
  int depth = 0;                 ///< Of each, a multiple of small_depth.
  float* partials = nullptr;     ///< A tile for each slice of each tile.
  unsigned* counters = nullptr;  ///< A zero for each tile.
};
/// For products in which latency is what counts: k and the number of blocks are under 65,536.
void launch_small(const Product& product, const Slices& slices, cudaStream_t stream);
/// C = beta C.
template <class T>
void launch_scale(const ProductOf<T>& product, cudaStream_t stream);

}  // namespace libgpu::gemm
