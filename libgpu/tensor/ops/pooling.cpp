// Pooling and resizing, over the last two axes.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/tensor/ops/windows.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

struct PooledAxes {
  WindowAxis y;
  WindowAxis x;
};

void check_has_planes(const char* name, const Tensor& input) {
  require(input.rank() >= 2, "{}: the shape {} has no two axes to pool", name, input.shape().text());
}

PooledAxes fixed_windows(const char* name, const Tensor& input, Pair window, Pair stride, Pair padding) {
  check_has_planes(name, input);
  const WindowAxis y = window_axis(name, input.shape(), -2, window.y, stride.y, padding.y);
  const WindowAxis x = window_axis(name, input.shape(), -1, window.x, stride.x, padding.x);
  require(2 * y.padding <= y.window && 2 * x.padding <= x.window,
          "{}: the padding of {} by {} is more than half the window of {} by {}", name, y.padding, x.padding, y.window,
          x.window);
  return {y, x};
}

PooledAxes adaptive_windows(const char* name, const Tensor& input, Pair size) {
  check_has_planes(name, input);
  const auto axis = [&](int from_end, Index positions) {
    const Index length = input.shape()[input.rank() + from_end];
    require(std::min(length, positions) >= 1 && std::max(length, positions) <= longest_side,
            "{}: the shape {} cannot become {} by {}; each side must be from 1 to {}", name, input.shape().text(),
            size.y, size.x, longest_side);
    return WindowAxis{.length = static_cast<int>(length),
                      .window = 0,
                      .stride = 0,
                      .padding = 0,
                      .positions = static_cast<int>(positions)};
  };
  return {axis(-2, size.y), axis(-1, size.x)};
}

Tensor pool_maxima(const char* name, const Tensor& input, const PooledAxes& axes) {
  const auto [y, x] = axes;
  check_image_size(name, {y.length, x.length});
  Engine& engine = input.engine();
  const Tensor images = packed(as_float(name, input));
  const Tensor out = Tensor::empty(engine, with_last(input.shape(), {y.positions, x.positions}));
  // This float32 tensor is storage for 32-bit positions.
  const Tensor max_indices = is_tracked(input) ? Tensor::empty(engine, out.shape()) : Tensor();
  const Layout planes = Layout::contiguous({batch_of(out.shape()).product(), y.positions, x.positions});
  const Dims source{Index{y.length} * x.length, 0, 0};
  if (out.size() > 0) {
    const Loop loop = make_loop(planes.shape, std::array{planes.strides, source, Dims{0, 1, 0}, Dims{0, 0, 1}});
    engine.run(Task(
        MaxPool{over(loop, 4), y, x, images.input(), out.output(), max_indices ? max_indices.output<int>() : nullptr}));
  }
  return track(out, name, {input}, {max_indices},
               [axes, shape = input.shape(), count = planes.shape[0]](const Tensor& gradient, int,
                                                                      std::span<const Tensor> saved) {
                 Tensor result = Tensor::empty(gradient.engine(), shape);
                 if (result.size() == 0) return result;
                 const Tensor from = packed(gradient);
                 result.engine().run(Task(MaxPoolGradient{{.count = count, .work = result.size() / count},
                                                          axes.y,
                                                          axes.x,
                                                          saved[0].input<int>(),
                                                          from.input(),
                                                          result.output()}));
                 return result;
               });
}

/// A share of one place of the input's axis in one place of the result's.
struct Share {
  Index to;
  Index from;
  float weight;
};
using Shares = std::vector<Share>;

Tensor resampled(const Tensor& a, int axis, Index length, Shares shares) {
  Engine& engine = a.engine();
  Tensor out = Tensor::empty(engine, a.shape().with(axis, length));
  if (out.size() == 0) return out;
  std::ranges::stable_sort(shares, {}, &Share::to);
  // The rows' starts, and then each entry's source.
  std::vector<Index> table(length + 1);
  std::vector<float> weights;
  for (const Share& share : shares) {
    ++table[share.to + 1];
    table.push_back(share.from);
    weights.push_back(share.weight);
  }
  std::partial_sum(table.begin(), table.begin() + length + 1, table.begin());
  const auto upload = [&](const auto& values, Type type) {
    const auto once = without_recording(engine);
    return from_host(engine, {std::ssize(values)}, type, values.data());
  };
  const Tensor places = upload(table, Type::int64);
  const Tensor factors = upload(weights, Type::float32);
  const Loop loop =
      make_loop(out.shape(), std::array{out.strides(), a.strides().with(axis, 0), out.shape().all(0).with(axis, 1)});
  const auto* starts = places.input<Index>();
  engine.run(Task(Resample{over(loop, ceil_div(std::ssize(shares), length)), starts, starts + length + 1,
                           factors.input(), a.strides()[axis], a.input(), out.output()}));
  return out;
}

/// Resamples both axes. shares_of(axis, position, add) calls add(place, weight) for what makes up a position.
template <class SharesOf>
Tensor resample_planes(const char* name, const Tensor& input, const PooledAxes& axes, const SharesOf& shares_of) {
  Tensor result = as_float(name, input);
  // Whole rows vectorise, so the rows are resampled while the image is at its widest.
  const bool rows_first = axes.x.positions < axes.x.length;
  for (const bool rows : {rows_first, !rows_first}) {
    const WindowAxis& window = rows ? axes.y : axes.x;
    const int axis = input.rank() - (rows ? 2 : 1);
    require_host_memory(static_cast<double>(window.positions) * std::max(window.window, 4) * 3 * sizeof(Share), name);
    Shares shares;
    for (Index to = 0; to < window.positions; ++to) {
      shares_of(window, to, [&](Index from, double weight) {
        if (weight != 0)
          shares.push_back({to, std::clamp<Index>(from, 0, window.length - 1), static_cast<float>(weight)});
      });
    }
    result = track(resampled(result, axis, window.positions, shares), name, {result}, {},
                   [=, length = window.length](const Tensor& gradient, int, auto) {
                     Shares back = shares;
                     for (Share& share : back) std::swap(share.to, share.from);
                     return resampled(gradient, axis, length, std::move(back));
                   });
  }
  return result;
}

Tensor pool_averages(const char* name, const Tensor& input, const PooledAxes& axes) {
  return resample_planes(name, input, axes, [](const WindowAxis& axis, Index position, const auto& add) {
    const auto [first, last] = covered_by(axis, position);
    for (int place = first; place < last; ++place) add(place, 1.0 / (axis.window == 0 ? last - first : axis.window));
  });
}

/// Keys's cubic convolution kernel, with PyTorch's constant.
double cubic_weight(double distance) {
  constexpr double a = -0.75;
  return distance <= 1 ? ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1
                       : a * (distance - 1) * (distance - 2) * (distance - 2);
}

}  // namespace

Tensor max_pool2d(const Tensor& input, Pair window, Pair stride, Pair padding) {
  return pool_maxima("max_pool2d", input, fixed_windows("max_pool2d", input, window, stride, padding));
}

Tensor avg_pool2d(const Tensor& input, Pair window, Pair stride, Pair padding) {
  return pool_averages("avg_pool2d", input, fixed_windows("avg_pool2d", input, window, stride, padding));
}

Tensor adaptive_max_pool2d(const Tensor& input, Pair size) {
  return pool_maxima("adaptive_max_pool2d", input, adaptive_windows("adaptive_max_pool2d", input, size));
}

Tensor adaptive_avg_pool2d(const Tensor& input, Pair size) {
  constexpr auto name = "adaptive_avg_pool2d";
  const PooledAxes axes = adaptive_windows(name, input, size);
  if (size.y == 1 && size.x == 1) return mean(as_float(name, input), std::array<Index, 2>{-2, -1}, true);
  return pool_averages(name, input, axes);
}

Tensor resize(const Tensor& input, Pair size, Interpolation interpolation, bool align_corners) {
  require(!align_corners || interpolation != Interpolation::nearest, "resize: the nearest pixel cannot align corners");
  const auto shares_of = [=](const WindowAxis& axis, Index position, const auto& add) {
    if (interpolation == Interpolation::nearest) return add(position * axis.length / axis.positions, 1);
    const auto place = static_cast<double>(position);
    const double centre = align_corners ? place * (axis.length - 1) / std::max(axis.positions - 1, 1)
                                        : ((place + 0.5) * axis.length / axis.positions) - 0.5;
    const auto below = static_cast<Index>(std::floor(centre));
    const Index reach = interpolation == Interpolation::bilinear ? 1 : 2;
    for (Index from = below + 1 - reach; from <= below + reach; ++from) {
      const double distance = std::abs(centre - static_cast<double>(from));
      add(from, reach == 1 ? 1 - distance : cubic_weight(distance));
    }
  };
  return resample_planes("resize", input, adaptive_windows("resize", input, size), shares_of);
}

}  // namespace libgpu::tensor
