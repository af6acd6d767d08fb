// The cases of convolution, pooling and resizing.
#include <algorithm>
#include <cmath>

#include "tests/tensor/cases.hpp"

namespace testing {
namespace {

Array adaptively_pooled(const Array& a, Index height, Index width, ref::Fold fold) {
  return ref::tabulate({a.shape[0], height, width}, [&](const Shape& at) {
    Array window = ref::slice(a, 0, at[0], 1);
    for (const auto& [axis, size] : {std::pair{1, height}, std::pair{2, width}}) {
      const auto step = static_cast<double>(a.shape[axis]);
      const double first = std::floor(static_cast<double>(at[axis]) * step / static_cast<double>(size));
      const double last = std::ceil(static_cast<double>(at[axis] + 1) * step / static_cast<double>(size));
      window = ref::slice(window, axis, static_cast<Index>(first), static_cast<Index>(last - first));
    }
    return fold(window.values);
  });
}

/// Resizes one axis of [planes, y, x].
Array interpolated(const Array& a, Index axis, Index size, gpu_tensor_interpolation kind, bool aligned) {
  Shape shape = a.shape;
  shape[axis] = size;
  const auto before = static_cast<double>(a.shape[axis]);
  const auto after = static_cast<double>(size);
  return ref::tabulate(shape, [&](Shape at) {
    const auto place = static_cast<double>(at[axis]);
    const auto value = [&](double from) {
      at[axis] = static_cast<Index>(std::clamp(from, 0.0, before - 1));
      return a(at);
    };
    if (kind == GPU_TENSOR_INTERPOLATION_NEAREST) return value(std::floor(place * before / after));
    const double centre = aligned ? place * (before - 1) / (after - 1) : ((place + 0.5) * before / after) - 0.5;
    const double left = std::floor(centre);
    const double t = centre - left;
    if (kind == GPU_TENSOR_INTERPOLATION_BILINEAR) return std::lerp(value(left), value(left + 1), t);
    // A cubic Hermite spline whose slopes are 3/4 of the differences across each point.
    const double start = 0.75 * (value(left + 1) - value(left - 1));
    const double end = 0.75 * (value(left + 2) - value(left));
    return std::lerp(value(left), value(left + 1), t * t * (3 - (2 * t))) +
           (t * (1 - t) * (((1 - t) * start) - (t * end)));
  });
}

}  // namespace

std::vector<Case> convolution_cases() {
  std::vector<Case> cases;
  const auto conv = [&](const Shape& input, const Shape& weights, ref::Steps s, bool bias) {
    const auto run = [=](Operands t) {
      const Tensor offsets = bias ? t[2] : Tensor();
      if (s.dilation_y * s.dilation_x * s.groups == 1)
        return made(gpu_tensor_conv2d, t[0], t[1], offsets, s.stride_y, s.stride_x, s.padding_y, s.padding_x);
      return made(gpu_tensor_conv2d_ex, t[0], t[1], offsets, s.stride_y, s.stride_x, s.padding_y, s.padding_x,
                  s.dilation_y, s.dilation_x, s.groups);
    };
    cases.push_back({"conv2d", bias ? randoms({input, weights, {weights[0]}}) : randoms({input, weights}), run,
                     [=](Given a) { return ref::conv2d(a[0], a[1], bias ? a[2] : Array{{}, {0}}, s); }});
  };
  conv({2, 1, 6, 6}, {3, 1, 3, 3}, {1, 1, 1, 1}, true);
  conv({3, 2, 9, 7}, {4, 2, 3, 2}, {2, 3, 1, 0}, false);
  conv({1, 3, 4, 5}, {2, 3, 1, 1}, {3, 1, 2, 3}, true);
  conv({5, 35, 6, 6}, {67, 35, 3, 3}, {1, 1, 1, 1}, true);
  conv({2, 70, 23, 15}, {2, 70, 3, 3}, {1, 1, 1, 1}, false);
  conv({0, 2, 5, 5}, {3, 2, 3, 3}, {1, 1, 0, 0}, true);
  conv({3, 9, 20, 17}, {10, 9, 1, 1}, {1, 1, 0, 0}, true);
  conv({9, 20, 1, 1}, {12, 20, 1, 1}, {1, 1, 0, 0}, true);
  conv({2, 9, 8, 9}, {9, 9, 2, 1}, {3, 2, 0, 1}, false);
  conv({2, 16, 7, 8}, {18, 8, 3, 2}, {2, 1, 2, 1, 2, 3, 2}, true);
  conv({2, 4, 13, 12}, {4, 1, 3, 3}, {1, 1, 1, 1, 1, 1, 4}, true);
  conv({2, 3, 9, 9}, {6, 1, 3, 3}, {2, 2, 0, 1, 2, 1, 3}, false);
  conv({1, 2, 3, 3}, {2, 2, 2, 2}, {100, 1, 100, 0}, true);
  const auto transposed = [&](const Shape& input, const Shape& weights, ref::Steps s, Index extra,
                              const Shape& result) {
    cases.push_back({"conv_transpose2d", randoms({input, weights, {result[1]}}),
                     [=](Operands t) {
                       return made(gpu_tensor_conv_transpose2d, t[0], t[1], t[2], s.stride_y, s.stride_x, s.padding_y,
                                   s.padding_x, extra, 0, s.dilation_y, s.dilation_x, s.groups);
                     },
                     [=](Given a) {
                       return ref::zip(ref::conv_transpose2d(a[0], a[1], result, s), as_shape(a[2], {result[1], 1, 1}),
                                       std::plus());
                     }});
  };
  transposed({2, 3, 4, 5}, {3, 9, 3, 3}, {2, 2, 1, 1}, 1, {2, 9, 8, 9});
  transposed({1, 4, 3, 3}, {4, 3, 2, 3}, {1, 3, 0, 2, 3, 1, 2}, 2, {1, 6, 8, 5});
  return cases;
}

std::vector<Case> pooling_cases() {
  std::vector<Case> cases;
  const auto pool = [&](const Shape& input, Index y, Index x, ref::Steps s) {
    const auto run = [=](decltype(&gpu_tensor_max_pool2d) function) {
      return [=](Operands t) { return made(function, t[0], y, x, s.stride_y, s.stride_x, s.padding_y, s.padding_x); };
    };
    cases.push_back({"max_pool2d", randoms({input}), run(gpu_tensor_max_pool2d),
                     [=](Given a) { return ref::max_pool2d(a[0], y, x, s); }});
    cases.push_back({"avg_pool2d", randoms({input}), run(gpu_tensor_avg_pool2d),
                     [=](Given a) { return ref::avg_pool2d(a[0], y, x, s); }});
  };
  pool({2, 3, 6, 8}, 2, 2, {2, 2, 0, 0});
  pool({2, 3, 7, 9}, 2, 2, {2, 2, 0, 0});
  pool({2, 2, 7, 9}, 3, 4, {1, 2, 1, 2});
  pool({1, 2, 9, 9}, 2, 1, {3, 4, 1, 0});
  pool({1, 1, 3, 150}, 3, 3, {1, 1, 1, 1});
  pool({2, 3, 5, 2}, 2, 3, {1, 2, 0, 1});
  pool({0, 2, 4, 4}, 2, 2, {2, 2, 0, 0});
  for (const Shape& size : std::vector<Shape>{{1, 1}, {3, 4}, {9, 2}}) {
    const auto add = [&](const char* name, decltype(&gpu_tensor_adaptive_max_pool2d) function, ref::Fold fold) {
      cases.push_back({name, randoms({{2, 7, 10}}), [=](Operands t) { return made(function, t[0], size[0], size[1]); },
                       [=](Given a) { return adaptively_pooled(a[0], size[0], size[1], fold); }});
    };
    add("adaptive_max_pool2d", gpu_tensor_adaptive_max_pool2d, ref::largest);
    add("adaptive_avg_pool2d", gpu_tensor_adaptive_avg_pool2d, ref::average);
  }
  for (const gpu_tensor_interpolation kind :
       {GPU_TENSOR_INTERPOLATION_NEAREST, GPU_TENSOR_INTERPOLATION_BILINEAR, GPU_TENSOR_INTERPOLATION_BICUBIC}) {
    for (int aligned = 0; aligned <= (kind == GPU_TENSOR_INTERPOLATION_NEAREST ? 0 : 1); ++aligned) {
      for (const Shape& size : std::vector<Shape>{{11, 3}, {2, 12}}) {
        cases.push_back({"resize", randoms({{2, 4, 6}}),
                         [=](Operands t) { return made(gpu_tensor_resize, t[0], size[0], size[1], kind, aligned); },
                         [=](Given a) {
                           return interpolated(interpolated(a[0], 1, size[0], kind, aligned != 0), 2, size[1], kind,
                                               aligned != 0);
                         }});
      }
    }
  }
  return cases;
}

}  // namespace testing
