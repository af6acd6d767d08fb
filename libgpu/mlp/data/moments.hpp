// The mean, variance and range of numbers with gaps.
#pragma once

#include <algorithm>
#include <cmath>

namespace libgpu::mlp {

/// The shifted-data algorithm: sums are taken about the first value, which keeps the variance accurate.
struct Moments {
  double origin = 0;
  double count = 0;
  double sum = 0;
  double squares = 0;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  void add(double value) {
    if (std::isnan(value)) return;
    if (count == 0) origin = value;
    count += 1;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  [[nodiscard]] double mean() const { return count == 0 ? 0 : origin + (sum / count); }
  [[nodiscard]] double variance() const {
    return count == 0 ? 0 : std::max(0.0, (squares - (sum * sum / count)) / count);
  }
};

}  // namespace libgpu::mlp
