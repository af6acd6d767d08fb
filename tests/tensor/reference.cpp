#include "tests/tensor/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace reference {
namespace {

Shape broadcast(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::ranges::transform(b.rbegin(), b.rend(), a.rbegin(), a.rend(), a.rbegin(),
                         [](Index x, Index y) { return x == 1 ? y : x; });
  return a;
}

Shape replaced(Shape position, Index axis, Index value) {
  position[axis] = value;
  return position;
}

/// Calls visit(y, x, window's y, window's x) for the pixels of the input that an output pixel's window covers.
template <class Visit>
void for_window(const Shape& input, const Shape& at, Index height, Index width, Steps steps, const Visit& visit) {
  for (Index tap = 0; tap < height * width; ++tap) {
    const Index y = (at[2] * steps.stride_y) - steps.padding_y + (tap / width * steps.dilation_y);
    const Index x = (at[3] * steps.stride_x) - steps.padding_x + (tap % width * steps.dilation_x);
    if (y >= 0 && y < input[2] && x >= 0 && x < input[3]) visit(y, x, tap / width, tap % width);
  }
}

Shape swept(const Shape& input, Index channels, Index height, Index width, Steps steps) {
  return {input[0], channels,
          ((input[2] + (2 * steps.padding_y) - ((height - 1) * steps.dilation_y) - 1) / steps.stride_y) + 1,
          ((input[3] + (2 * steps.padding_x) - ((width - 1) * steps.dilation_x) - 1) / steps.stride_x) + 1};
}

}  // namespace

double Array::operator()(const Shape& position) const {
  Index offset = 0;
  for (Index axis = 0; axis < rank(); ++axis) {
    offset = (offset * shape[axis]) + (shape[axis] == 1 ? 0 : position.end()[axis - rank()]);
  }
  return values.at(offset);
}

Array tabulate(const Shape& shape, const std::function<double(const Shape&)>& at) {
  Array array{shape, std::vector<double>(std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies()))};
  Shape position(shape.size());
  for (double& value : array.values) {
    value = at(position);
    for (Index axis = array.rank() - 1; axis >= 0 && ++position[axis] == shape[axis]; --axis) position[axis] = 0;
  }
  return array;
}

Array random(const Shape& shape, unsigned seed, double low, double high) {
  std::mt19937 bits(seed);
  return tabulate(shape, [&](const Shape&) {
    return static_cast<float>(low + ((high - low) * static_cast<double>(bits()) * 0x1p-32));
  });
}

Array map(const Array& a, const std::function<double(double)>& f) {
  return tabulate(a.shape, [&](const Shape& at) { return f(a(at)); });
}

Array zip(const Array& a, const Array& b, const std::function<double(double, double)>& f) {
  return tabulate(broadcast(a.shape, b.shape), [&](const Shape& at) { return f(a(at), b(at)); });
}

Array permute(const Array& a, const Shape& axes) {
  Shape shape;
  for (const Index axis : axes) shape.push_back(a.shape[axis]);
  Shape from(axes.size());
  return tabulate(shape, [&](const Shape& at) {
    for (Index i = 0; i < a.rank(); ++i) from[axes[i]] = at[i];
    return a(from);
  });
}

Array slice(const Array& a, Index axis, Index start, Index length, Index step) {
  return tabulate(replaced(a.shape, axis, length),
                  [&](const Shape& at) { return a(replaced(at, axis, start + (at[axis] * step))); });
}

Array concatenate(const Array& a, const Array& b, Index axis) {
  const Index first = a.shape[axis];
  return tabulate(replaced(a.shape, axis, first + b.shape[axis]),
                  [&](const Shape& at) { return at[axis] < first ? a(at) : b(replaced(at, axis, at[axis] - first)); });
}

Array select(const Array& a, Index axis, const Array& indices) {
  return tabulate(replaced(a.shape, axis, indices.shape[axis]),
                  [&](const Shape& at) { return a(replaced(at, axis, static_cast<Index>(indices(at)))); });
}

double total(const std::vector<double>& values) { return std::accumulate(values.begin(), values.end(), 0.0); }
double average(const std::vector<double>& values) { return total(values) / static_cast<double>(values.size()); }
double sample_variance(const std::vector<double>& values) {
  const double mean = average(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / static_cast<double>(values.size() - 1);
}
double largest(const std::vector<double>& values) { return std::ranges::max(values); }
double place_of_largest(const std::vector<double>& values) {
  return static_cast<double>(std::ranges::max_element(values) - values.begin());
}

Array reduce(const Array& a, const Shape& axes, Fold fold) {
  Shape kept = a.shape;
  Shape reduced(a.rank(), 1);
  for (const Index axis : axes) std::swap(kept[axis], reduced[axis]);
  Shape from(a.rank());
  return tabulate(kept, [&](const Shape& at) {
    return fold(tabulate(reduced, [&](const Shape& within) {
                  std::ranges::transform(at, within, from.begin(), std::plus());
                  return a(from);
                }).values);
  });
}

Array matmul(const Array& a, const Array& b) {
  Shape shape = broadcast(replaced(a.shape, a.rank() - 1, 1), replaced(b.shape, b.rank() - 2, 1));
  return tabulate(shape, [&](const Shape& at) {
    Shape in_a = at;
    Shape in_b = at;
    double sum = 0;
    for (Index k = 0; k < a.shape.back(); ++k) {
      in_a.back() = in_b.end()[-2] = k;
      sum += a(in_a) * b(in_b);
    }
    return sum;
  });
}

Array log_softmax(const Array& a, Index axis) {
  const Array sums = reduce(map(a, [](double x) { return std::exp(x); }), {axis}, total);
  return zip(a, sums, [](double x, double sum) { return x - std::log(sum); });
}

Array conv2d(const Array& input, const Array& weights, const Array& bias, Steps steps) {
  const Index channels = weights.shape[1];
  const Index height = weights.shape[2];
  const Index width = weights.shape[3];
  return tabulate(swept(input.shape, weights.shape[0], height, width, steps), [&](const Shape& at) {
    double sum = bias({at[1]});
    const Index first = (at[0] * input.shape[1]) + (at[1] / (weights.shape[0] / steps.groups) * channels);
    for_window(input.shape, at, height, width, steps, [&](Index y, Index x, Index down, Index across) {
      for (Index c = 0; c < channels; ++c) {
        sum += input.values[((((first + c) * input.shape[2]) + y) * input.shape[3]) + x] *
               weights.values[(((((at[1] * channels) + c) * height) + down) * width) + across];
      }
    });
    return sum;
  });
}

Array conv_transpose2d(const Array& input, const Array& weights, const Shape& shape, Steps steps) {
  Array result = tabulate(shape, [](const Shape&) { return 0; });
  const Index made = weights.shape[1];
  tabulate(input.shape, [&](const Shape& at) {
    const Index first = (at[0] * shape[1]) + (at[1] / (weights.shape[0] / steps.groups) * made);
    for_window(shape, at, weights.shape[2], weights.shape[3], steps, [&](Index y, Index x, Index down, Index across) {
      for (Index c = 0; c < made; ++c)
        result.values[((((first + c) * shape[2]) + y) * shape[3]) + x] += input(at) * weights({at[1], c, down, across});
    });
    return 0;
  });
  return result;
}

Array avg_pool2d(const Array& input, Index window_y, Index window_x, Steps steps) {
  return tabulate(swept(input.shape, input.shape[1], window_y, window_x, steps), [&](const Shape& at) {
    double sum = 0;
    for_window(input.shape, at, window_y, window_x, steps,
               [&](Index y, Index x, Index, Index) { sum += input({at[0], at[1], y, x}); });
    return sum / static_cast<double>(window_y * window_x);
  });
}

Array max_pool2d(const Array& input, Index window_y, Index window_x, Steps steps) {
  return tabulate(swept(input.shape, input.shape[1], window_y, window_x, steps), [&](const Shape& at) {
    double most = -HUGE_VAL;
    for_window(input.shape, at, window_y, window_x, steps,
               [&](Index y, Index x, Index, Index) { most = std::max(most, input({at[0], at[1], y, x})); });
    return most;
  });
}

}  // namespace reference
