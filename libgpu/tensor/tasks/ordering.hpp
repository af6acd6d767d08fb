// The tasks of running sums and of sorting.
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

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    const Index piece = at.of[2];
    const Index used = lesser_of(piece_length, length - (piece * piece_length));
    Total sum = 0;
    for (Index back = piece; back > 0 && to != nullptr; --back) sum += totals[at.of[3] - (back * total_stride)];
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

/// One pass of a stable merge sort of the positions in each row of a contiguous matrix. Each element finds its own
/// place by a binary search of the neighbouring run. The loop's operands are the matrix, its row's start and the
/// column.
template <class T>
struct Merge : Strided {
  Index length;
  Index run;  ///< The length of the sorted runs, which is a power of two.
  bool descending;
  const T* values;
  const Index* from;  ///< Null in the first pass, in which each element is at its own position.
  Index* to;

  GPU_HOST_DEVICE void operator()(const Offsets& at) const {
    const Index row = at.of[1];
    const Index column = at.of[2];
    const auto position_at = [&](Index place) { return from == nullptr ? place : from[row + place]; };
    const auto key_at = [&](Index place) { return sort_key(values[row + position_at(place)], descending); };
    const Index own_start = column & -run;
    const Index other_start = own_start ^ run;
    const Index key = key_at(column);
    Index low = other_start;
    for (Index high = lesser_of(other_start + run, length); low < high;) {
      const Index middle = (low + high) / 2;
      const Index other = key_at(middle);
      if (other < key || (other == key && other_start < own_start)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    to[row + lesser_of(own_start, other_start) + (column - own_start) + (low - other_start)] = position_at(column);
  }
};

}  // namespace libgpu::tensor
