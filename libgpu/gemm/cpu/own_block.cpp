// A cache-blocked GEMM for small matrices, and for machines without an OpenBLAS that suits them: a panel of B is
// packed, and register tiles of A's rows pass over it.
#include <algorithm>

#include "libgpu/core/transpose.hpp"
#include "libgpu/gemm/cpu/block.hpp"
#include "libgpu/gemm/cpu/tile.hpp"

namespace libgpu::gemm {
namespace {

/// Copies `width` lines from `corner` on into rows of `Columns` values, padded with zeros.
template <int Columns, class T>
void pack(T* panel, const T* corner, const OperandOf<T>& b, Index width, Index depth, SimdLevel simd) {
  if constexpr (std::is_same_v<T, float>) {
    if (b.along_k && width == Columns) return transpose(simd, corner, b.leading, panel, Columns, depth, width);
  }
  for (Index k = 0; k < depth; ++k, panel += Columns) {
    if (!b.along_k && width == Columns) {
      std::copy_n(corner + (k * b.leading), Columns, panel);
      continue;
    }
    std::fill_n(panel, Columns, 0);
    for (Index column = 0; column < width; ++column)
      panel[column] = corner[b.along_k ? (column * b.leading) + k : (k * b.leading) + column];
  }
}

}  // namespace

template <class T>
void multiply_block(const ProductOf<T>& p, const Block& block, SimdLevel simd) {
  constexpr Index panel_depth = 256;
  constexpr Index band_rows = 384;  // These rows of A stay in the cache while the panels of B go by.
  with_simd(simd, [&](auto bytes) {
    using Sums = Tile<bytes(), T>;
    alignas(64) T panel[panel_depth * Sums::columns];
    for (Index first = block.first; first < block.first + block.depth; first += panel_depth) {
      const Index depth = std::min(panel_depth, block.first + block.depth - first);
      ProductOf<T> part = p;
      if (first > 0) part.beta = 1;
      for (Index top = block.row; top < block.row + block.rows; top += band_rows) {
        const Index bottom = std::min(top + band_rows, block.row + block.rows);
        for (Index left = block.column; left < block.column + block.columns; left += Sums::columns) {
          const Index width = std::min<Index>(Sums::columns, block.column + block.columns - left);
          pack<Sums::columns>(panel, p.b.at(block.batch, left, first), p.b, width, depth, simd);
          for (Index row = top; row < bottom; row += Sums::rows) {
            const Index rows = std::min<Index>(Sums::rows, bottom - row);
            for (Index line = 0; line < rows; ++line) {
              for (int at = 0; at < Sums::columns; at += 64 / sizeof(T))
                __builtin_prefetch(p.c_at(block.batch, row + line, left) + at);
            }
            Sums tile;
            tile.add(
                {p.a.at(block.batch, row, first), p.a.along_k ? p.a.leading : 1, p.a.along_k ? 1 : p.a.leading, rows},
                panel, Sums::columns, depth);
            tile.for_rows(rows, [&](Index line, const T* sums) {
              T* entries = p.c_at(block.batch, row + line, left);
              if (width == Sums::columns) {
                for (Index column = 0; column < Sums::columns; ++column) part.write(entries + column, sums[column]);
              } else {
                for (Index column = 0; column < width; ++column) part.write(entries + column, sums[column]);
              }
            });
          }
        }
      }
    }
  });
}

template void multiply_block(const ProductOf<float>&, const Block&, SimdLevel);
template void multiply_block(const ProductOf<double>&, const Block&, SimdLevel);

}  // namespace libgpu::gemm
