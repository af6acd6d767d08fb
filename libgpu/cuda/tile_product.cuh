// A block's tile of a float32 matrix product whose operands are gathered as they are needed.
#pragma once

namespace libgpu::cuda {

constexpr int product_threads = 128;
/// The values of k in a stage.
constexpr int stage_depth = 16;

/// A stage of one operand, and the part of it that a thread brings from memory.
template <int Lines>
struct Staged {
  static constexpr int count = Lines * stage_depth / product_threads;
  /// When each thread loads a single k, its lines lie this far apart.
  static constexpr int line_step = product_threads / stage_depth;
  using Stage = float[stage_depth][Lines + 4];

  __device__ static int own_k() { return static_cast<int>(threadIdx.x) % stage_depth; }
  __device__ static int first_line() { return static_cast<int>(threadIdx.x) / stage_depth; }

  __device__ void store_lines(Stage& stage) const {
#pragma unroll
    for (int i = 0; i < count; ++i) stage[own_k()][first_line() + (i * line_step)] = values[i];
  }
  /// The store for a thread that has loaded every k of one line.
  __device__ void store_depth(Stage& stage) const {
    static_assert(Lines == product_threads);
#pragma unroll
    for (int k = 0; k < count; ++k) stage[k][threadIdx.x] = values[k];
  }

  float values[count];
};

/// The threads form an 8 by 16 grid, and each accumulates runs of up to four adjacent rows and columns.
template <int Rows, int Columns>
struct TileProduct {
  static constexpr int rows = Rows / 8;
  static constexpr int columns = Columns / 16;
  static constexpr int run = columns < 4 ? columns : 4;
  static_assert(rows % 4 == 0 && columns % 2 == 0);

  __device__ static int row_of(int i) { return (i / 4 * 32) + (static_cast<int>(threadIdx.x) / 16 * 4) + (i % 4); }
  __device__ static int column_of(int j) {
    return (j / run * 16 * run) + (static_cast<int>(threadIdx.x) % 16 * run) + (j % run);
  }

  /// load(stage) reads both operands into registers, and store(a, b) moves them to shared memory.
  template <class Load, class Store>
  __device__ void multiply(int stages, const Load& load, const Store& store) {
    __shared__ __align__(16) typename Staged<Rows>::Stage a[2];
    __shared__ __align__(16) typename Staged<Columns>::Stage b[2];
    load(0);
#pragma unroll 1
    for (int stage = 0; stage < stages; ++stage) {
      store(a[stage % 2], b[stage % 2]);
      __syncthreads();
      if (stage + 1 < stages) load(stage + 1);
#pragma unroll 8
      for (int k = 0; k < stage_depth; ++k) {
        __align__(16) float x[rows];
        __align__(16) float y[columns];
#pragma unroll
        for (int i = 0; i < rows; i += 4) copy<float4>(x[i], a[stage % 2][k][row_of(i)]);
#pragma unroll
        for (int j = 0; j < columns; j += run) {
          run == 4 ? copy<float4>(y[j], b[stage % 2][k][column_of(j)])
                   : copy<float2>(y[j], b[stage % 2][k][column_of(j)]);
        }
#pragma unroll
        for (int at = 0; at < rows * columns; ++at) {
          sums[at / columns][at % columns] = fmaf(x[at / columns], y[at % columns], sums[at / columns][at % columns]);
        }
      }
    }
  }

  template <class Vector>
  __device__ static void copy(float& to, const float& from) {
    reinterpret_cast<Vector&>(to) = reinterpret_cast<const Vector&>(from);
  }

  float sums[rows][columns] = {};
};

}  // namespace libgpu::cuda
