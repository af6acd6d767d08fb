// The tiles of attention: their way into shared memory as bfloat16 parts, and a result's way out.
//
// A product is six products of parts, the small ones first, since tensor cores truncate as they add. A lane has rows g
// and g + 8 of its warp's 16, and of every 8 columns two adjacent ones.
#pragma once

#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/mma.cuh"
#include "libgpu/tensor/cuda/attention/job.hpp"

namespace libgpu::tensor::gpu::attention {

constexpr int threads = 128;

__device__ inline int lane() { return static_cast<int>(threadIdx.x % cuda::warp_size); }
__device__ inline int warp() { return static_cast<int>(threadIdx.x / cuda::warp_size); }
/// Those of the lane's i-th sum.
__device__ inline int row_of(int i) { return (16 * warp()) + (lane() / 4) + (i / 2 % 2 * 8); }
__device__ inline int column_of(int i) { return (i / 4 * 8) + (lane() % 4 * 2) + (i % 2); }

/// One head's matrix in global memory.
template <class T>
struct HeadMatrix {
  T* data;
  Index stride;
  int rows;
  int width;

  /// Whether each row is whole, aligned runs of this many values.
  [[nodiscard]] __device__ bool has_runs(int length) const {
    return ((reinterpret_cast<std::uintptr_t>(data) / sizeof(float)) | stride | width) % length == 0;
  }
};

/// Core matrices of 8 rows by 8 columns, which the tensor cores read either way round.
template <int Rows, int Width>
struct Tile {
  static constexpr int stride = Rows + tile_padding;
  uint4 octets[parts][Width / 8][stride];
};

/// A thread's share of 32 rows on their way to a tile: 4 adjacent values of each span, in two rows. Eight lanes read
/// one cache line, since the L1 cache serves no more in a cycle.
template <int Width>
class Share {
 public:
  /// Starts to load the rows from `first` on, with zeros for what the matrix lacks.
  __device__ void load(const HeadMatrix<const float>& matrix, int first) {
    const float* corner = matrix.data + ((first + row(0)) * matrix.stride) + column(0);
    const auto from = [&](int i) { return corner + (i % 2 * 16 * matrix.stride) + (i / 2 * span); };
    const auto left = [&](int i) { return first + row(i) < matrix.rows ? matrix.width - column(i) : 0; };
    if (matrix.has_runs(4)) {
#pragma unroll
      for (int i = 0; i < count; ++i)
        quads_[i] = left(i) > 0 ? __ldg(reinterpret_cast<const float4*>(from(i))) : float4{};
    } else {
#pragma unroll
      for (int i = 0; i < count; ++i) {
        const auto value = [&](int place) { return place < left(i) ? __ldg(from(i) + place) : 0; };
        quads_[i] = {value(0), value(1), value(2), value(3)};
      }
    }
  }

  template <int Rows>
  __device__ void store(Tile<Rows, Width>& tile, int first_row = 0) const {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      float2 rest[] = {{quads_[i].x, quads_[i].y}, {quads_[i].z, quads_[i].w}};
#pragma unroll
      for (int part = 0; part < parts; ++part) {
        auto* halves = reinterpret_cast<uint2*>(&tile.octets[part][column(i) / 8][first_row + row(i)]);
        halves[lane() % 2] = {cuda::take_bfloat(rest[0]), cuda::take_bfloat(rest[1])};
      }
    }
  }

 private:
  static constexpr int count = other_rows * Width / threads / 4;

  __device__ static int row(int i) { return (i % 2 * 16) + static_cast<int>(threadIdx.x / 8); }
  __device__ static int column(int i) { return (i / 2 * span) + static_cast<int>(threadIdx.x % 8 * 4); }

  float4 quads_[count];
};

template <int Width>
__device__ inline void fill(Tile<own_rows, Width>& tile, const HeadMatrix<const float>& matrix, int first) {
  Share<Width> halves[2];
  halves[0].load(matrix, first);
  halves[1].load(matrix, first + other_rows);
  halves[0].store(tile);
  halves[1].store(tile, other_rows);
}

/// A lane's sums of its warp's rows with the other rows.
using Sums = float[16];

/// Such sums as the left operand of a product, with four registers for each 16 of the other rows.
struct Weights {
  unsigned pairs[parts][8];

  Weights() = default;
  __device__ explicit Weights(const Sums& sums) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      float2 rest{sums[2 * i], sums[(2 * i) + 1]};
#pragma unroll
      for (auto& part : pairs) part[i] = cuda::take_bfloat(rest);
    }
  }
};

/// Calls add(part of the left operand, part of the right one) for each product. `Swapped` takes them in the order of
/// the product's transpose, so that both give the same bits.
template <bool Swapped, class Add>
__device__ __forceinline__ void for_terms(bool tf32, const Add& add) {
#pragma unroll
  for (int order = parts - 1; order >= 0; --order) {
    if (order == parts - 1 && tf32) continue;
#pragma unroll
    for (int part = 0; part <= order; ++part) add(Swapped ? order - part : part, Swapped ? part : order - part);
  }
}

/// A warp's rows of a result.
template <int Width>
class Result {
 public:
  /// Multiplies each of the lane's two rows by its factor, and adds the other rows with these weights.
  template <class Products>
  __device__ __forceinline__ void add(const Sums& sums, const Tile<other_rows, Width>& other, bool tf32,
                                      float2 factors = {1, 1}) {
    constexpr int count = Width == span ? 16 : 32;
    Weights weights(sums);
#pragma unroll
    for (int first = 0; first < Width / 2; first += count) {
      float terms[count];
      Products::combine_rows(weights, other, first / 4, tf32, terms);
#pragma unroll
      for (int i = 0; i < count; ++i)
        totals_[first + i] = fmaf(totals_[first + i], i % 4 < 2 ? factors.x : factors.y, terms[i]);
    }
  }

  /// For a block whose own rows start at `first`.
  __device__ void write(const HeadMatrix<float>& matrix, int first, float2 factors) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const int row = first + row_of(2 * half);
      if (row >= matrix.rows) continue;
      float* to = matrix.data + (row * matrix.stride);
      const auto value = [&](int i) { return totals_[i] * (half == 0 ? factors.x : factors.y); };
      const bool has_pairs = matrix.has_runs(2);
#pragma unroll
      for (int i = 2 * half; i < Width / 2; i += 4) {
        if (has_pairs && column_of(i) < matrix.width)
          reinterpret_cast<float2&>(to[column_of(i)]) = {value(i), value(i + 1)};
        if (!has_pairs && column_of(i) < matrix.width) to[column_of(i)] = value(i);
        if (!has_pairs && column_of(i + 1) < matrix.width) to[column_of(i + 1)] = value(i + 1);
      }
    }
  }

 private:
  float totals_[Width / 2] = {};
};

}  // namespace libgpu::tensor::gpu::attention
