// A cache-blocked GEMM for small matrices, and for machines without OpenBLAS: a panel of B is packed, and register
// tiles of A's rows pass over it.
#include <algorithm>

#include "libgpu/gemm/cpu/block.hpp"
#include "libgpu/gemm/cpu/tile.hpp"

namespace libgpu::gemm {
namespace {

/// Copies `width` lines from `corner` on into rows of `Columns` values, padded with zeros.
template <int Columns, class T>
void pack(T* panel, const T* corner, const OperandOf<T>& b, Index width, Index depth) {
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
          pack<Sums::columns>(panel, p.b.at(block.batch, left, first), p.b, width, depth);
          for (Index row = top; row < bottom; row += Sums::rows) {
            const Index rows = std::min<Index>(Sums::rows, bottom - row);
            Sums tile;
            tile.add(
                {p.a.at(block.batch, row, first), p.a.along_k ? p.a.leading : 1, p.a.along_k ? 1 : p.a.leading, rows},
                panel, Sums::columns, depth);
            tile.for_rows(rows, [&](Index line, const T* sums) {
              T* entries = p.c_at(block.batch, row + line, left);
              for (Index column = 0; column < width; ++column) part.write(entries + column, sums[column]);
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
