// The GEMM micro-kernel: a tile of the product that stays in vector registers.
#pragma once

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/simd.hpp"

namespace libgpu::gemm {

/// As many rows as the vector registers can hold.
constexpr int tile_rows(SimdLevel level) { return level == SimdLevel::avx512 ? 8 : 6; }

/// The factor whose values are broadcast.
template <class T>
struct Scalars {
  const T* data;
  Index row_step;
  Index depth_step;
  Index rows;  ///< The number of valid rows. A tile's other rows repeat the last one.
};

template <int Bytes, class T = float, int Vectors = 2>
struct Tile {
  static constexpr int rows = tile_rows(Bytes == 64 ? SimdLevel::avx512 : SimdLevel::avx2);
  static constexpr int lanes = Bytes / sizeof(T);
  static constexpr int columns = Vectors * lanes;
  using Lanes = Pack<T, lanes>;

  /// Adds a times b, whose rows lie `step` apart.
  void add(const Scalars<T>& a, const T* b, Index step, Index depth) {
    const T* lines[rows];
    for (int row = 0; row < rows; ++row) lines[row] = a.data + (lesser_of(row, a.rows - 1) * a.row_step);
    add(lines, [&](Index k) { return k * a.depth_step; }, b, step, depth);
  }

  /// The same, where value k of each row of a is at lines[row][offset_of(k)].
  template <class Offset>
  void add(const T* const (&lines)[rows], const Offset& offset_of, const T* b, Index step, Index depth) {
    for (Index k = 0; k < depth; ++k, b += step) {
      const Index at = offset_of(k);
#pragma GCC unroll 8
      for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 2
        for (int vector = 0; vector < Vectors; ++vector)
          sums[row][vector].lanes += lines[row][at] * Lanes::load(b + (vector * lanes)).lanes;
      }
    }
  }

  /// Calls visit(row, its sums) for the first `count` rows.
  template <class Visit>
  void for_rows(Index count, const Visit& visit) const {
    alignas(Bytes) T values[rows][columns];
#pragma GCC unroll 8
    for (int row = 0; row < rows; ++row) {
#pragma GCC unroll 2
      for (int vector = 0; vector < Vectors; ++vector) sums[row][vector].store(values[row] + (vector * lanes));
    }
    for (Index row = 0; row < count; ++row) visit(row, values[row]);
  }

  Lanes sums[rows][Vectors];
};

}  // namespace libgpu::gemm
