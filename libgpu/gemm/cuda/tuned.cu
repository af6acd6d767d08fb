// The plain float32 kernel at full speed. It adds three things to the last kernel of ladder.cu: register tiles that
// fill most of a thread's registers, loads of four floats, and double buffering.
#include "libgpu/cuda/check.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"
#include "libgpu/gemm/cuda/tiles.cuh"

namespace libgpu::gemm {
namespace {

using cuda::warp_size;

constexpr int side = 128;
constexpr int depth = 8;
constexpr int own_rows = 8;
constexpr int own_columns = 16;
constexpr int threads = side * side / (own_rows * own_columns);
/// A warp's lanes form a grid, and each has squares of 4 by 4 entries that lie one such grid apart.
constexpr int lanes_down = 8;
constexpr int lanes_across = warp_size / lanes_down;
constexpr int warps_across = side / (lanes_across * own_columns);
static_assert(threads / warp_size / warps_across * lanes_down * own_rows == side);

/// The padding avoids bank conflicts in the transposing stores.
using Stage = float[depth][side + 4];
using SquareTiles = Tiles<side, side>;

/// Carries a thread's share of an operand from global to shared memory, through its registers.
template <bool AlongK>
class Fetcher {
 public:
  __device__ Fetcher(const Operand& operand, Index batch, Index first_line, Index lines)
      : next_(operand.at(batch, first_line + line(0), k(0))),
        leading_(operand.leading),
        lines_(static_cast<int>(min(lines - first_line, Index{side}))),
        whole_(lines_ == side && operand.leading % 4 == 0 &&
               reinterpret_cast<std::uintptr_t>(operand.at(batch, 0, 0)) % 16 == 0) {}

  /// Takes the next stage, of which `remaining` values of k exist.
  __device__ void load(Index remaining) {
    if (whole_ && remaining >= depth) {
#pragma unroll
      for (int i = 0; i < loads; ++i) values_[i] = __ldg(reinterpret_cast<const float4*>(source(i)));
    } else {
      const int real_k = static_cast<int>(min(remaining, Index{depth}));
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        const int real = AlongK ? (line(i) < lines_ ? real_k - k(i) : 0) : (k(i) < real_k ? lines_ - line(i) : 0);
        const float* from = source(i);
        values_[i] = {real > 0 ? from[0] : 0, real > 1 ? from[1] : 0, real > 2 ? from[2] : 0, real > 3 ? from[3] : 0};
      }
    }
    next_ += AlongK ? depth : depth * leading_;
  }

  __device__ void store(Stage& stage) const {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      if constexpr (AlongK) {
        stage[k(i)][line(i)] = values_[i].x;
        stage[k(i) + 1][line(i)] = values_[i].y;
        stage[k(i) + 2][line(i)] = values_[i].z;
        stage[k(i) + 3][line(i)] = values_[i].w;
      } else {
        *reinterpret_cast<float4*>(&stage[k(i)][line(i)]) = values_[i];
      }
    }
  }

 private:
  static constexpr int loads = side * depth / 4 / threads;
  static constexpr int per_run = (AlongK ? depth : side) / 4;  ///< Threads along one contiguous run.
  static constexpr int runs = threads / per_run;

  __device__ static int run(int i) { return (static_cast<int>(threadIdx.x) / per_run) + (i * runs); }
  __device__ static int offset() { return static_cast<int>(threadIdx.x) % per_run * 4; }
  __device__ static int line(int i) { return AlongK ? run(i) : offset(); }
  __device__ static int k(int i) { return AlongK ? offset() : run(i); }
  [[nodiscard]] __device__ const float* source(int i) const { return next_ + (leading_ * (i * runs)); }

  const float* next_;
  Index leading_;
  int lines_;
  bool whole_;
  float4 values_[loads];
};

/// The row and column in the tile of a thread's i-th row and j-th column.
__device__ inline int row_of(int i) {
  const int thread = static_cast<int>(threadIdx.x);
  return (thread / warp_size / warps_across * lanes_down * own_rows) + (i / 4 * lanes_down * 4) +
         (thread % warp_size / lanes_across * 4) + (i % 4);
}
__device__ inline int column_of(int j) {
  const int thread = static_cast<int>(threadIdx.x);
  return (thread / warp_size % warps_across * lanes_across * own_columns) + (j / 4 * lanes_across * 4) +
         (thread % lanes_across * 4) + (j % 4);
}

/// A thread's values of A and B for one k.
struct Fragment {
  __device__ void read(const Stage& from_a, const Stage& from_b, int k) {
#pragma unroll
    for (int i = 0; i < own_rows; i += 4)
      *reinterpret_cast<float4*>(a + i) = *reinterpret_cast<const float4*>(&from_a[k][row_of(i)]);
#pragma unroll
    for (int j = 0; j < own_columns; j += 4)
      *reinterpret_cast<float4*>(b + j) = *reinterpret_cast<const float4*>(&from_b[k][column_of(j)]);
  }

  alignas(16) float a[own_rows];
  alignas(16) float b[own_columns];
};

template <bool AAlongK, bool BAlongK>
__device__ void multiply_tile(const Product& product, const Tile& tile, float (&sums)[own_rows][own_columns]) {
  __shared__ __align__(16) Stage a[2];
  __shared__ __align__(16) Stage b[2];
  Fetcher<AAlongK> from_a(product.a, tile.batch, tile.row, product.m);
  Fetcher<BAlongK> from_b(product.b, tile.batch, tile.column, product.n);
  from_a.load(product.k);
  from_b.load(product.k);
  __syncthreads();  // The tile before may still be reading.
  from_a.store(a[0]);
  from_b.store(b[0]);
  __syncthreads();

  // Both the stages and the fragments are double-buffered: one is filled while the other is in use.
  Fragment fragments[2];
  fragments[0].read(a[0], b[0], 0);
  int present = 0;
  for (Index remaining = product.k - depth; remaining > -depth; remaining -= depth) {
    from_a.load(remaining);
    from_b.load(remaining);
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (k == depth - 1) {
        present ^= 1;
        from_a.store(a[present]);
        from_b.store(b[present]);
        __syncthreads();
      }
      fragments[(k + 1) % 2].read(a[present], b[present], (k + 1) % depth);
#pragma unroll
      for (int i = 0; i < own_rows; ++i) {
#pragma unroll
        for (int step = 0; step < own_columns; ++step) {
          // In this serpentine order each multiply-add reuses an operand register of the one before.
          const int j = i % 2 == 0 ? step : own_columns - 1 - step;
          sums[i][j] += fragments[k % 2].a[i] * fragments[k % 2].b[j];
        }
      }
    }
  }
}

/// Writes four adjacent entries of a row of C, or those of them that exist.
__device__ __noinline__ void write_with_checks(const Product& product, const Tile& tile, int row, int first,
                                               float4 four) {
  const float sums[] = {four.x, four.y, four.z, four.w};
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    const int column = first + j;
    if (tile.row + row >= product.m || tile.column + column >= product.n) return;
    product.write(product.c_at(tile.batch, tile.row + row, tile.column + column), sums[j]);
  }
}

__device__ void write_tile(const Product& product, const Tile& tile, const float (&sums)[own_rows][own_columns]) {
  float* corner = product.c_at(tile.batch, tile.row, tile.column);
  const bool whole = tile.row + side <= product.m && tile.column + side <= product.n && product.ldc % 4 == 0 &&
                     reinterpret_cast<std::uintptr_t>(corner) % 16 == 0;
#pragma unroll
  for (int i = 0; i < own_rows; ++i) {
#pragma unroll
    for (int j = 0; j < own_columns; j += 4) {
      const float4 four{sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
      if (!whole) {
        write_with_checks(product, tile, row_of(i), column_of(j), four);
        continue;
      }
      auto* target = reinterpret_cast<float4*>(corner + (row_of(i) * product.ldc) + column_of(j));
      float4 entries = product.beta == 0 ? float4{} : *target;
      product.write(&entries.x, four.x);
      product.write(&entries.y, four.y);
      product.write(&entries.z, four.z);
      product.write(&entries.w, four.w);
      *target = entries;
    }
  }
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 2) tuned_kernel(const __grid_constant__ Product product, SquareTiles tiles) {
  for (Index number = blockIdx.x; number < tiles.count(); number += gridDim.x) {
    const Tile tile = tiles[number];
    float sums[own_rows][own_columns] = {};
    multiply_tile<AAlongK, BAlongK>(product, tile, sums);
    write_tile(product, tile, sums);
  }
}

}  // namespace

void launch_tuned(const Product& product, cudaStream_t stream) {
  const auto kernel = product.a.along_k ? (product.b.along_k ? tuned_kernel<true, true> : tuned_kernel<true, false>)
                                        : (product.b.along_k ? tuned_kernel<false, true> : tuned_kernel<false, false>);
  const SquareTiles tiles(product);
  kernel<<<tiles.grid(), threads, 0, stream>>>(product, tiles);
  cuda::check_launch("multiplying matrices");
}

}  // namespace libgpu::gemm
