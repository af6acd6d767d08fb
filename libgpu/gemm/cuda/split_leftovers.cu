// Float32 dot products for the few entries that the split product left unwritten. Tiles with many go to tuned.cu.
#include "libgpu/cuda/check.hpp"
#include "libgpu/gemm/cuda/split.hpp"
#include "libgpu/gemm/cuda/tiles.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int threads = Leftovers::words_per_tile;
using SquareTiles = Tiles<Leftovers::tile, Leftovers::tile>;

__global__ void __launch_bounds__(threads) few_kernel(Product product, SquareTiles tiles, Leftovers leftovers) {
  constexpr int warps = threads / cuda::warp_size;
  __shared__ float warp_sums[warps];
  __shared__ int2 entries[Leftovers::few];
  __shared__ unsigned listed;
  const int thread = static_cast<int>(threadIdx.x);
  for (Index number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
    const Tile tile = tiles[number];
    const Index index = Leftovers::index_of(product, tile.batch, tile.row, tile.column);
    const unsigned count = leftovers.counts[index];
    if (count == 0 || count > Leftovers::few) continue;

    // List the marked entries. Each thread looks at one word.
    if (thread == 0) listed = 0;
    __syncthreads();
    for (std::uint32_t marks = leftovers.marks[(index * threads) + thread]; marks != 0; marks &= marks - 1) {
      entries[atomicAdd(&listed, 1)] = {thread / 4, Leftovers::column_of(thread, __ffs(static_cast<int>(marks)) - 1)};
    }
    __syncthreads();

    // The whole block computes each entry's dot product.
    for (unsigned entry = 0; entry < count; ++entry) {
      const Index row = tile.row + entries[entry].x;
      const Index column = tile.column + entries[entry].y;
      float sum = 0;
#pragma unroll 8
      for (Index k = thread; k < product.k; k += threads)
        sum += *product.a.at(tile.batch, row, k) * *product.b.at(tile.batch, column, k);
      sum = cuda::sum_lanes(sum);
      if (thread % cuda::warp_size == 0) warp_sums[thread / cuda::warp_size] = sum;
      __syncthreads();
      sum = cuda::sum_lanes(warp_sums[thread % warps], warps);
      if (thread == 0) product.write(product.c_at(tile.batch, row, column), sum);
      __syncthreads();
    }
  }
}

}  // namespace

void launch_few_leftovers(const Product& product, const Leftovers& leftovers, cudaStream_t stream) {
  const SquareTiles tiles(product);
  few_kernel<<<tiles.grid(), threads, 0, stream>>>(product, tiles, leftovers);
  cuda::check_launch("finishing a product");
}

}  // namespace libgpu::gemm::split
