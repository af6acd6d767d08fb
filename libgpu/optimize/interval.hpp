// Interval arithmetic.
#pragma once

#include <algorithm>

namespace libgpu::optimize {

struct Interval {
  double low = 0;
  double high = 0;
};

/// Zero times infinity is zero, since no value in an interval is infinite.
inline Interval times(Interval a, Interval b) {
  const auto product = [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; };
  const auto [low, high] =
      std::minmax({product(a.low, b.low), product(a.low, b.high), product(a.high, b.low), product(a.high, b.high)});
  return {low, high};
}

}  // namespace libgpu::optimize
