// Transposition by tiles, which the threads share.
#include "libgpu/core/transpose.hpp"

#include <algorithm>

#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"

namespace libgpu::tensor::cpu {

void run(Context& context, const TransposeCall& call) {
  constexpr Index side = 64;
  const Index height = std::min(call.rows, side * side / std::min(side, call.columns));
  const Index width = side * side / height;
  const Index across = ceil_div(call.columns, width);
  const Index tiles = across * ceil_div(call.rows, height);
  const Index grain = piece / height / std::min(width, call.columns);
  parallel_ranges(context.threads(), tiles * call.batches.size, grain, [&](Index begin, Index end) {
    for (Index tile = begin; tile < end; ++tile) {
      const Loop::Offsets at = call.batches.locate(tile / tiles);
      const Index row = tile % tiles / across * height;
      const Index column = tile % across * width;
      transpose(context.simd(), call.from + at.of[1] + (column * call.from_stride) + row, call.from_stride,
                call.to + at.of[0] + (row * call.to_stride) + column, call.to_stride, std::min(height, call.rows - row),
                std::min(width, call.columns - column));
    }
  });
}

}  // namespace libgpu::tensor::cpu
