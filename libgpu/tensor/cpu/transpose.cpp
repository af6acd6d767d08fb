// Transposition by tiles. Each goes through a buffer, since rows that lie a power of two apart would evict each other
// from the cache.
#include <algorithm>

#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"

namespace libgpu::tensor::cpu {

void run(Context& context, const TransposeCall& call) {
  constexpr Index side = 64;
  const Index across = ceil_div(call.columns, side);
  const Index tiles = across * ceil_div(call.rows, side);
  parallel_ranges(context.threads(), tiles * call.batches.size, piece / side / side, [&](Index begin, Index end) {
    float buffer[side][side + 4];
    for (Index tile = begin; tile < end; ++tile) {
      const Loop::Offsets at = call.batches.locate(tile / tiles);
      const Index row = tile % tiles / across * side;
      const Index column = tile % across * side;
      const Index rows = std::min(side, call.rows - row);
      const Index columns = std::min(side, call.columns - column);
      const float* from = call.from + at.of[1] + (column * call.from_stride) + row;
      float* to = call.to + at.of[0] + (row * call.to_stride) + column;
      for (Index c = 0; c < columns; ++c) std::copy_n(from + (c * call.from_stride), rows, buffer[c]);
      for (Index r = 0; r < rows; ++r) {
        for (Index c = 0; c < columns; ++c) to[(r * call.to_stride) + c] = buffer[c][r];
      }
    }
  });
}

}  // namespace libgpu::tensor::cpu
