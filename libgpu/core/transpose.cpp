// Transposition by square blocks that stay in vector registers.
#include "libgpu/core/transpose.hpp"

#include <algorithm>
#include <utility>

namespace libgpu {
namespace {

/// Interleaves the low halves of two vectors, or with `Start` at the middle their high halves.
template <int Start, int Side, int... Lane>
void interleave(Pack<float, Side>& to, const Pack<float, Side>& a, const Pack<float, Side>& b,
                std::integer_sequence<int, Lane...> /*lanes*/) {
#ifdef __clang__
  to.lanes = __builtin_shufflevector(a.lanes, b.lanes, (Start + (Lane / 2) + (Lane % 2 * Side))...);
#else
  to.lanes = __builtin_shuffle(a.lanes, b.lanes,
                               typename Pack<int, Side>::Vector{(Start + (Lane / 2) + (Lane % 2 * Side))...});
#endif
}

template <int Side>
void transpose_block(const float* from, Index from_stride, float* to, Index to_stride) {
  constexpr std::make_integer_sequence<int, Side> lanes;
  Pack<float, Side> lines[Side];
#pragma GCC unroll 16
  for (int i = 0; i < Side; ++i) lines[i] = Pack<float, Side>::load(from + (i * from_stride));
#pragma GCC unroll 4
  for (int round = 1; round < Side; round *= 2) {
    Pack<float, Side> mixed[Side];
#pragma GCC unroll 16
    for (int i = 0; i < Side; i += 2) {
      interleave<0>(mixed[i], lines[i / 2], lines[(i + Side) / 2], lanes);
      interleave<Side / 2>(mixed[i + 1], lines[i / 2], lines[(i + Side) / 2], lanes);
    }
#pragma GCC unroll 16
    for (int i = 0; i < Side; ++i) lines[i].lanes = mixed[i].lanes;
  }
#pragma GCC unroll 16
  for (int i = 0; i < Side; ++i) lines[i].store(to + (i * to_stride));
}

struct Matrices {
  const float* from;
  Index from_stride;
  float* to;
  Index to_stride;
  Index rows;
  Index columns;

  /// The last block along each axis overlaps the one before it.
  template <int Side>
  [[nodiscard]] bool try_blocks() const {
    if (rows < Side || columns < Side) return false;
    for (Index top = 0; top < rows; top += Side) {
      for (Index left = 0; left < columns; left += Side) {
        const Index r = std::min(top, rows - Side);
        const Index c = std::min(left, columns - Side);
        transpose_block<Side>(from + (c * from_stride) + r, from_stride, to + (r * to_stride) + c, to_stride);
      }
    }
    return true;
  }

  /// For one side that is packed and this short, such as the colours of an image.
  template <int Short>
  [[nodiscard]] bool try_interleaved() const {
    if (rows == Short && from_stride == Short) {
#pragma omp simd
      for (Index c = 0; c < columns; ++c) {
        for (int r = 0; r < Short; ++r) to[(r * to_stride) + c] = from[(c * Short) + r];
      }
      return true;
    }
    if (columns != Short || to_stride != Short) return false;
#pragma omp simd
    for (Index r = 0; r < rows; ++r) {
      for (int c = 0; c < Short; ++c) to[(r * Short) + c] = from[(c * from_stride) + r];
    }
    return true;
  }
};

}  // namespace

void transpose(SimdLevel level, const float* from, Index from_stride, float* to, Index to_stride, Index rows,
               Index columns) {
  with_simd(level, [=](auto bytes) {
    const Matrices both{from, from_stride, to, to_stride, rows, columns};
    if constexpr (bytes() == 64) {
      if (both.try_blocks<16>() || both.try_blocks<8>()) return;
    }
    if (both.try_blocks<4>() || both.try_interleaved<3>() || both.try_interleaved<2>()) return;
    for (Index r = 0; r < rows; ++r) {
      for (Index c = 0; c < columns; ++c) to[(r * to_stride) + c] = from[(c * from_stride) + r];
    }
  });
}

}  // namespace libgpu
