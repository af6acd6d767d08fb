// The task of running sums, and the order in which values are sorted.
#pragma once

#include <cmath>
#include <cstring>

#include "libgpu/tensor/tasks/task.hpp"

namespace libgpu::tensor {

/// Cumulative sums of lines that are cut into pieces. A first launch, with `to` null, writes each piece's total, and
/// the second starts each piece from those before it. The loop is over the pieces. Its operands are where the piece
/// starts in the result and in the input, its number in its line, and its total.
template <class T>
struct RunningSum : Strided {
  using Total = std::conditional_t<std::is_integral_v<T>, Wide, double>;
  Index length;
  Index piece_length;
  Index to_stride;
  Index from_stride;
  Index total_stride;
  T* to;
  const T* from;
  Total* totals;
  Fault* fault;

  [[nodiscard]] GPU_HOST_DEVICE Index length_of_piece(const Offsets& at) const {
    return lesser_of(piece_length, length - (at.of[2] * piece_length));
  }
  [[nodiscard]] GPU_HOST_DEVICE Total total_before(const Offsets& at) const {
    Total sum = 0;
    for (Index back = at.of[2]; back > 0 && to != nullptr; --back) sum += totals[at.of[3] - (back * total_stride)];
    return sum;
  }

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    const Index used = length_of_piece(at);
    Total sum = total_before(at);
    for (Index i = 0; i < used; ++i) {
      sum += from[at.of[1] + (i * from_stride)];
      if (to == nullptr) continue;
      if constexpr (std::is_integral_v<T>) {
        to[at.of[0] + (i * to_stride)] = narrowed(sum, fault);
      } else {
        to[at.of[0] + (i * to_stride)] = static_cast<T>(sum);
      }
    }
    if (to == nullptr) totals[at.of[3]] = sum;
  }
};

/// An integer that orders as the value does. NaN is the largest value, and the two zeros are equal.
GPU_HOST_DEVICE inline Index sort_key(Index value, bool descending) { return descending ? ~value : value; }
GPU_HOST_DEVICE inline Index sort_key(float value, bool descending) {
  const float size = fabsf(value);
  std::int32_t bits = 0;
  memcpy(&bits, &size, sizeof bits);
  bits = is_nan(value) ? INT32_MAX : bits;
  return sort_key(Index{value < 0 ? -bits : bits}, descending);
}

}  // namespace libgpu::tensor
