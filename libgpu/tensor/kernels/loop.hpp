// A loop over strided arrays, in which adjacent axes are merged wherever every operand's strides allow it.
#pragma once

#include "libgpu/core/fast_divisor.hpp"

namespace libgpu::tensor {

constexpr int most_axes = 8;

/// Axis 0 is the innermost, and there is always one. Operand 0 is the one that is written.
struct Loop {
  static constexpr int operands = 4;
  struct Offsets {
    Index of[operands];
  };

  int rank = 1;
  Index size = 0;
  Index lengths[most_axes] = {};
  Index strides[most_axes][operands] = {};
  FastDivisor dividers[most_axes - 1];  ///< Fast division by each length but the outermost.

  /// Whether an operand's offset is always the position.
  [[nodiscard]] bool is_flat(int operand) const {
    Index stride = 1;
    for (int axis = 0; axis < rank && size > 1; stride *= lengths[axis++]) {
      if (strides[axis][operand] != stride) return false;
    }
    return true;
  }

  /// Where each operand has the loop's element `position`.
  [[nodiscard]] GPU_HOST_DEVICE Offsets locate(Index position) const {
    Offsets offsets{};
    for (int axis = 0; axis < rank; ++axis) {
      const auto [above, along] = axis + 1 < rank ? dividers[axis].divide(position) : FastDivisor::Result{0, position};
      for (int operand = 0; operand < operands; ++operand) offsets.of[operand] += along * strides[axis][operand];
      position = above;
    }
    return offsets;
  }
};

}  // namespace libgpu::tensor
