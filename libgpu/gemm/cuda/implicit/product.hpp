// Implicit GEMM: a split product of matrices that are windows on images, and are gathered as they are needed. All three
// passes of a convolution are such products.
#pragma once

#include "libgpu/core/fast_divisor.hpp"

namespace libgpu::gemm::implicit {

/// A row or a column of a matrix. Their entry lies at the sum of their offsets, unless they have a conflict in common,
/// and then it counts as zero and is never written.
struct alignas(8) Place {
  int offset;
  unsigned conflicts;
};

struct Axis {
  int count = 1;
  int step = 1;
};

/// Numbers the points of a stack of planes.
class Grid {
 public:
  struct Point {
    int offset;  ///< Of its plane.
    int y;
    int x;
  };

  Grid(int planes, int plane_stride, Axis y = {}, Axis x = {})
      : count_(planes * y.count * x.count),
        plane_stride_(plane_stride),
        y_(y),
        x_(x),
        area_(Index{y.count} * x.count),
        row_(x.count) {}

  [[nodiscard]] GPU_HOST_DEVICE int count() const { return count_; }
  [[nodiscard]] GPU_HOST_DEVICE Axis y() const { return y_; }
  [[nodiscard]] GPU_HOST_DEVICE Axis x() const { return x_; }

  GPU_HOST_DEVICE Point operator[](int number) const {
    const int plane = area_.narrow_quotient(number);
    const int within = number - (plane * y_.count * x_.count);
    const int y = row_.narrow_quotient(within);
    return {plane * plane_stride_, y, within - (y * x_.count)};
  }

 private:
  int count_;
  int plane_stride_;
  Axis y_;
  Axis x_;
  FastDivisor area_;
  FastDivisor row_;
};

/// Where an axis of the first window starts, and the length of the images.
struct Extent {
  int origin;
  int length;
};

/// A matrix with a row for each position of a window, and a column for each of its taps. Every offset is under 2^31.
template <class T>
struct Windows {
  /// A window's height and width add up to this at most, since each of its rows and columns has a bit in `conflicts`.
  static constexpr int most_sides = 30;

  T* data;
  int group_stride;
  Grid positions;
  Grid taps;
  Extent y;
  Extent x;

  [[nodiscard]] GPU_HOST_DEVICE Place position(int number) const {
    if (number >= positions.count()) return nowhere();
    const Grid::Point point = positions[number];
    const int top = y.origin + (point.y * positions.y().step);
    const int left = x.origin + (point.x * positions.x().step);
    const unsigned columns = outside(left, taps.x(), x) << taps.y().count;
    return {point.offset + (top * x.length) + left, position_bit | outside(top, taps.y(), y) | columns};
  }

  [[nodiscard]] GPU_HOST_DEVICE Place tap(int number) const {
    if (number >= taps.count()) return nowhere();
    const Grid::Point point = taps[number];
    const unsigned sides = (1U << point.y) | (1U << (taps.y().count + point.x));
    return {point.offset + (point.y * taps.y().step * x.length) + (point.x * taps.x().step), tap_bit | sides};
  }

  /// It conflicts with every place, since each has one of the two highest bits.
  GPU_HOST_DEVICE static Place nowhere() { return {0, ~0U}; }

 private:
  static constexpr unsigned position_bit = 1U << most_sides;
  static constexpr unsigned tap_bit = 2 * position_bit;

  /// A bit for each tap of an axis that misses the image.
  GPU_HOST_DEVICE static unsigned outside(int first, Axis axis, Extent extent) {
    const auto misses = [&](int tap) {
      return static_cast<unsigned>(first + (tap * axis.step)) >= static_cast<unsigned>(extent.length);
    };
    unsigned bits = 0;
    for (int tap = 0; tap < axis.count && misses(tap); ++tap) bits |= 1U << tap;
    // NOLINTNEXTLINE(clang-analyzer-core.BitwiseShift): the count is under most_sides.
    for (int tap = axis.count - 1; tap > 0 && misses(tap); --tap) bits |= 1U << tap;
    return bits;
  }
};

/// C = A B + bias for each group. No size is 0. A zero that stands for an entry outside B adds nothing even beside an
/// infinity.
struct Product {
  Windows<const float> a;
  Windows<const float> b;
  Windows<float> c;
  bool transposes_a = false;
  int groups = 1;
  const float* bias = nullptr;  ///< For each column of each group.
  bool accumulates = false;     ///< It adds to C.
  bool tf32 = false;            ///< The factors may be rounded to 11 bits.

  [[nodiscard]] GPU_HOST_DEVICE int m() const { return c.positions.count(); }
  [[nodiscard]] GPU_HOST_DEVICE int n() const { return c.taps.count(); }
  [[nodiscard]] GPU_HOST_DEVICE int k() const { return b.positions.count(); }
  [[nodiscard]] GPU_HOST_DEVICE Place column_of_a(int column) const {
    return transposes_a ? a.position(column) : a.tap(column);
  }
};

}  // namespace libgpu::gemm::implicit
