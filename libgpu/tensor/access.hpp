// The memory that kernel calls touch, for deciding whether they may run together.
#pragma once

#include <algorithm>
#include <span>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::tensor {

struct Access {
  /// An operand of an elementwise call.
  Access(const MapCall& call, int operand)
      : Access(call.data.operand(operand), 1, operand == 0, call.loop.is_flat(operand)) {
    for (int axis = 0; axis < call.loop.rank; ++axis) {
      const Index reach = (call.loop.lengths[axis] - 1) * call.loop.strides[axis][operand] * Index{sizeof(float)};
      (reach < 0 ? begin : end) += reach;
    }
  }
  Access(const float* array, Index size, bool written, bool flat)
      : begin(reinterpret_cast<std::intptr_t>(array)),
        end(array == nullptr ? 0 : begin + (size * Index{sizeof(float)})),
        is_flat(flat),
        writes(written) {}

  /// Whether the order of the two matters.
  [[nodiscard]] bool depends_on(const Access& other) const {
    return (writes || other.writes) && begin < other.end && other.begin < end;
  }
  /// Whether the two must not be interleaved part by part.
  [[nodiscard]] bool clashes_with(const Access& other) const {
    return depends_on(other) && !(is_flat && other.is_flat && begin == other.begin);
  }
  [[nodiscard]] bool clashes_with(std::span<const Access> others) const {
    return std::ranges::any_of(others, [&](const Access& other) { return clashes_with(other); });
  }

  std::intptr_t begin;
  std::intptr_t end;
  bool is_flat;  ///< Each element is touched only while the call is at that position.
  bool writes;
};

}  // namespace libgpu::tensor
