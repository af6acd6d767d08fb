// Float64 arrays and the operations' plain definitions.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace reference {

using Index = std::int64_t;
using Shape = std::vector<Index>;

struct Array {
  Shape shape;
  std::vector<double> values;

  /// Broadcasts: the position may have more axes, and any value on an axis of length 1.
  [[nodiscard]] double operator()(const Shape& position) const;
  [[nodiscard]] Index rank() const { return std::ssize(shape); }
};

Array tabulate(const Shape& shape, const std::function<double(const Shape&)>& at);
/// Uniform, and exact in float32.
Array random(const Shape& shape, unsigned seed, double low = -2, double high = 2);

Array map(const Array& a, const std::function<double(double)>& f);
Array zip(const Array& a, const Array& b, const std::function<double(double, double)>& f);
Array permute(const Array& a, const Shape& axes);
Array slice(const Array& a, Index axis, Index start, Index length, Index step = 1);
Array concatenate(const Array& a, const Array& b, Index axis);
Array select(const Array& a, Index axis, const Array& indices);

using Fold = double (*)(const std::vector<double>&);
double total(const std::vector<double>& values);
double average(const std::vector<double>& values);
double sample_variance(const std::vector<double>& values);
double largest(const std::vector<double>& values);
double place_of_largest(const std::vector<double>& values);
/// The axes are not negative, and stay with length 1.
Array reduce(const Array& a, const Shape& axes, Fold fold);

/// Both have two axes at least.
Array matmul(const Array& a, const Array& b);
Array log_softmax(const Array& a, Index axis);

struct Steps {
  Index stride_y, stride_x, padding_y, padding_x;
  Index dilation_y = 1, dilation_x = 1, groups = 1;
};
Array conv2d(const Array& input, const Array& weights, const Array& bias, Steps steps);
/// The result has the given shape.
Array conv_transpose2d(const Array& input, const Array& weights, const Shape& shape, Steps steps);
Array avg_pool2d(const Array& input, Index window_y, Index window_x, Steps steps);
Array max_pool2d(const Array& input, Index window_y, Index window_x, Steps steps);

}  // namespace reference
