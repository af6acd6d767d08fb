// The classic sequence of GEMM kernels: naive, coalesced, tiled in shared memory, and tiled in registers. Each removes
// the main bottleneck of the one before, so read them in order, and then tuned.cu. Each loops over its tiles, so any
// grid serves any size.
#include "libgpu/cuda/check.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"
#include "libgpu/gemm/cuda/tiles.cuh"

namespace libgpu::gemm {
namespace {

constexpr int side = 32;
using SquareTiles = Tiles<side, side>;

/// One entry of C, straight from its definition: two loads from global memory for every multiply-add.
template <class T>
__device__ void compute_entry(const ProductOf<T>& product, Index batch, Index row, Index column) {
  if (row >= product.m || column >= product.n) return;
  T sum = 0;
  for (Index k = 0; k < product.k; ++k) sum += *product.a.at(batch, row, k) * *product.b.at(batch, column, k);
  product.write(product.c_at(batch, row, column), sum);
}

/// 1. One thread for each entry. The 32 threads of a warp differ in threadIdx.x, which here picks the row. Their
/// loads from A and their stores to C are then a whole row apart, and each needs a memory transaction of its own.
template <class T>
__global__ void __launch_bounds__(side* side) basic_kernel(ProductOf<T> product, SquareTiles tiles) {
  for (Index number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
    const Tile tile = tiles[number];
    compute_entry(product, tile.batch, tile.row + threadIdx.x, tile.column + threadIdx.y);
  }
}

/// 2. The same with x and y exchanged. A warp now shares one value of A, and reads 32 adjacent values of B, which the
/// hardware coalesces into one transaction.
__global__ void __launch_bounds__(side* side) coalesced_kernel(Product product, SquareTiles tiles) {
  for (Index number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
    const Tile tile = tiles[number];
    compute_entry(product, tile.batch, tile.row + threadIdx.y, tile.column + threadIdx.x);
  }
}

/// The whole block copies `Lines` lines of an operand, `side` deep, to staged[k][line]. Adjacent threads read adjacent
/// memory however the operand is stored. What lies outside the matrix becomes zero, which adds nothing to a sum. The
/// extra column puts each k in another bank of shared memory.
template <int Lines>
__device__ void stage(float (&staged)[side][Lines + 1], const Operand& operand, Index batch, Index first_line,
                      Index lines, Index first_k, Index depth) {
  const int threads = static_cast<int>(blockDim.x * blockDim.y);
  for (int at = static_cast<int>((threadIdx.y * blockDim.x) + threadIdx.x); at < Lines * side; at += threads) {
    const int line = operand.along_k ? at / side : at % Lines;
    const int k = operand.along_k ? at % side : at / Lines;
    const bool inside = first_line + line < lines && first_k + k < depth;
    staged[k][line] = inside ? *operand.at(batch, first_line + line, first_k + k) : 0;
  }
}

/// 3. The threads of a tile all need the same 32 rows of A and 32 columns of B. They fetch a square of each into shared
/// memory together, so every value crosses from global memory once in place of 32 times.
__global__ void __launch_bounds__(side* side) shared_kernel(Product product, SquareTiles tiles) {
  __shared__ float a[side][side + 1];
  __shared__ float b[side][side + 1];
  for (Index number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
    const Tile tile = tiles[number];
    float sum = 0;
    for (Index first = 0; first < product.k; first += side) {
      stage<side>(a, product.a, tile.batch, tile.row, product.m, first, product.k);
      stage<side>(b, product.b, tile.batch, tile.column, product.n, first, product.k);
      __syncthreads();  // Nobody reads the squares until they are whole,
      for (int k = 0; k < side; ++k) sum += a[k][threadIdx.y] * b[k][threadIdx.x];
      __syncthreads();  // and nobody overwrites them until all have read.
    }
    const Index row = tile.row + threadIdx.y;
    const Index column = tile.column + threadIdx.x;
    if (row < product.m && column < product.n) product.write(product.c_at(tile.batch, row, column), sum);
  }
}

constexpr int outputs = 4;
constexpr int team = 16;
constexpr int wide_side = outputs * team;
using WideTiles = Tiles<wide_side, wide_side>;

/// 4. Shared memory is now the limit, at two loads for every multiply-add. A thread that keeps 4 by 4 sums in registers
/// does 16 multiply-adds for 8 loads. Its entries lie 16 apart, so that neighbours still touch adjacent addresses.
__global__ void multioutput_kernel(Product product, WideTiles tiles) {
  __shared__ float a[side][wide_side + 1];
  __shared__ float b[side][wide_side + 1];
  for (Index number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
    const Tile tile = tiles[number];
    float sums[outputs][outputs] = {};
    for (Index first = 0; first < product.k; first += side) {
      stage<wide_side>(a, product.a, tile.batch, tile.row, product.m, first, product.k);
      stage<wide_side>(b, product.b, tile.batch, tile.column, product.n, first, product.k);
      __syncthreads();
      for (int k = 0; k < side; ++k) {
        for (int i = 0; i < outputs; ++i) {
          for (int j = 0; j < outputs; ++j)
            sums[i][j] += a[k][threadIdx.y + (i * team)] * b[k][threadIdx.x + (j * team)];
        }
      }
      __syncthreads();
    }
    for (int i = 0; i < outputs; ++i) {
      for (int j = 0; j < outputs; ++j) {
        const Index row = tile.row + threadIdx.y + (i * team);
        const Index column = tile.column + threadIdx.x + (j * team);
        if (row < product.m && column < product.n) product.write(product.c_at(tile.batch, row, column), sums[i][j]);
      }
    }
  }
}

template <class T, class KernelTiles>
void launch(void (*kernel)(ProductOf<T>, KernelTiles), int threads_a_side, const ProductOf<T>& product,
            cudaStream_t stream) {
  const KernelTiles tiles(product);
  kernel<<<tiles.grid(), dim3(threads_a_side, threads_a_side), 0, stream>>>(product, tiles);
  cuda::check_launch("multiplying matrices");
}

}  // namespace

template <class T>
void launch_basic(const ProductOf<T>& product, cudaStream_t stream) {
  launch(basic_kernel<T>, side, product, stream);
}
template void launch_basic(const ProductOf<float>&, cudaStream_t);
template void launch_basic(const ProductOf<double>&, cudaStream_t);

void launch_coalesced(const Product& product, cudaStream_t stream) { launch(coalesced_kernel, side, product, stream); }
void launch_shared(const Product& product, cudaStream_t stream) { launch(shared_kernel, side, product, stream); }
void launch_multioutput(const Product& product, cudaStream_t stream) {
  launch(multioutput_kernel, team, product, stream);
}

}  // namespace libgpu::gemm
