// Operations that slide a window over images.
#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

/// Kernels count within one image in 32 bits, with room to spare for a window's reach.
constexpr Index largest_image = (Index{1} << 31) - (1 << 16);
constexpr Index longest_side = Index{1} << 28;

WindowAxis window_axis(const char* name, const Tensor& input, int axis, Index window, Index stride, Index padding) {
  const Index length = input.shape()[input.rank() + axis];
  require(window >= 1 && stride >= 1 && padding >= 0,
          "{}: the window is {}, the stride {} and the padding {}; the first two must be positive, and the last not "
          "negative",
          name, window, stride, padding);
  require(length <= longest_side && stride <= longest_side && padding <= longest_side,
          "{}: a side, a stride and the padding may each be {} at most", name, longest_side);
  if (length == 0 || window > length + (2 * padding)) {
    fail(Status::bad_argument, "{}: a window of {} does not fit axis {} of the shape {} with padding {}", name, window,
         input.rank() + axis, input.shape().text(), padding);
  }
  return {static_cast<int>(length), static_cast<int>(window), static_cast<int>(stride), static_cast<int>(padding),
          static_cast<int>(((length + (2 * padding) - window) / stride) + 1)};
}

void check_size(const char* name, const Dims& shape) {
  if (Layout::contiguous(shape).shape.product() > largest_image) {
    fail(Status::bad_argument, "{}: one image or set of weights of shape {} has too many elements; the limit is {}",
         name, shape.text(), largest_image);
  }
}

Dims with_last(Dims shape, std::initializer_list<Index> lengths) {
  int axis = shape.size() - static_cast<int>(lengths.size());
  for (const Index length : lengths) shape[axis++] = length;
  return shape;
}

/// `arrays` holds the input, the weights and the output. The one that the pass computes is an empty handle.
Tensor convolve(Pass pass, const Convolution& geometry, const Dims& shape, std::array<Tensor, 3> arrays,
                const Tensor& bias = {}) {
  Engine& engine = arrays[pass == Pass::input_gradient ? 1 : 0].engine();
  if (geometry.images == 0) return filled(engine, shape, 0);
  const auto data = [](Tensor& array) { return array ? (array = packed(array)).input() : nullptr; };
  Tensor offsets = bias;
  Tensor out = Tensor::empty(engine, shape);
  engine.run(
      ConvolveCall{pass, geometry, data(arrays[0]), data(arrays[1]), data(arrays[2]), data(offsets), out.output()});
  return out;
}

Convolution check_convolution(const Tensor& input, const Tensor& weights, const Tensor& bias, Pair stride,
                              Pair padding) {
  check_same_context("conv2d", input, weights);
  const Dims& filters = weights.shape();
  if (input.rank() < 3 || input.rank() > 4 || weights.rank() != 4 || weights.size() == 0 ||
      filters[1] != input.shape()[input.rank() - 3]) {
    fail(Status::bad_argument,
         "conv2d: the input of shape {} and the weights of shape {} are not [images, channels, y, x] and "
         "[filters, channels, y, x]",
         input.shape().text(), filters.text());
  }
  if (bias) check_same_context("conv2d", input, bias);
  if (bias && bias.shape() != Dims{filters[0]}) {
    fail(Status::bad_argument, "conv2d: the bias of shape {} does not fit the weights of shape {}", bias.shape().text(),
         filters.text());
  }
  const WindowAxis y = window_axis("conv2d", input, -2, filters[2], stride.y, padding.y);
  const WindowAxis x = window_axis("conv2d", input, -1, filters[3], stride.x, padding.x);
  for (const Dims& shape : {filters, {filters[1], y.length, x.length}, {filters[0], y.positions, x.positions}}) {
    check_size("conv2d", shape);
  }
  return {input.shape().product(0, input.rank() - 3), static_cast<int>(filters[1]), static_cast<int>(filters[0]), y, x};
}

}  // namespace

Tensor conv2d(const Tensor& input, const Tensor& weights, const Tensor& bias, Pair stride, Pair padding) {
  const Convolution geometry = check_convolution(input, weights, bias, stride, padding);
  if (is_integer(input.type()) && is_integer(weights.type())) {
    const double terms = static_cast<double>(geometry.channels) * geometry.taps();
    require(magnitude_of(input) * magnitude_of(weights) * terms <= float32_integers,
            "conv2d: it computes in float32, which may not hold these integers' sums; convert them to float32 first");
  }
  const Tensor images = as_float("conv2d", input);
  const Tensor filters = as_float("conv2d", weights);
  const Dims shape = with_last(input.shape(), {geometry.filters, geometry.y.positions, geometry.x.positions});
  const auto derivative = [geometry, input_shape = input.shape(), weights_shape = weights.shape()](
                              const Tensor& gradient, int which, std::span<const Tensor> saved) {
    if (which == 0) return convolve(Pass::input_gradient, geometry, input_shape, {Tensor(), saved[1], gradient});
    if (which == 1) return convolve(Pass::weight_gradient, geometry, weights_shape, {saved[0], Tensor(), gradient});
    return with_shape(sum_to_shape(gradient, {geometry.filters, 1, 1}), {geometry.filters});
  };
  return track(
      convolve(Pass::forward, geometry, shape, {images, filters, Tensor()}, bias ? as_float("conv2d", bias) : bias),
      "conv2d", {input, weights, bias},
      {is_tracked(weights) ? images : Tensor(), is_tracked(input) ? filters : Tensor()}, derivative);
}

Tensor max_pool2d(const Tensor& input, Pair window, Pair stride, Pair padding) {
  if (input.rank() < 2)
    fail(Status::bad_argument, "max_pool2d: the shape {} has no two axes to pool", input.shape().text());
  const WindowAxis y = window_axis("max_pool2d", input, -2, window.y, stride.y, padding.y);
  const WindowAxis x = window_axis("max_pool2d", input, -1, window.x, stride.x, padding.x);
  require(2 * y.padding <= y.window && 2 * x.padding <= x.window,
          "max_pool2d: the padding of {} by {} is more than half the window of {} by {}", y.padding, x.padding,
          y.window, x.window);
  check_size("max_pool2d", {y.length, x.length});

  Engine& engine = input.engine();
  const Tensor images = packed(as_float("max_pool2d", input));
  const Tensor out = Tensor::empty(engine, with_last(input.shape(), {y.positions, x.positions}));
  // This float32 tensor is storage for 32-bit positions.
  const Tensor max_indices = is_tracked(input) ? Tensor::empty(engine, out.shape()) : Tensor();
  if (out.size() > 0) {
    engine.run(Task(MaxPool{{out.size()},
                            y,
                            x,
                            FastDivisor(y.positions),
                            FastDivisor(x.positions),
                            images.input(),
                            out.output(),
                            max_indices ? max_indices.output<int>() : nullptr}));
  }
  return track(out, "max_pool2d", {input}, {max_indices},
               [=, shape = input.shape()](const Tensor& gradient, int, std::span<const Tensor> saved) {
                 Tensor result = filled(gradient.engine(), shape, 0);
                 if (result.size() == 0) return result;
                 const Tensor from = packed(gradient);
                 const Index plane = Index{y.positions} * x.positions;
                 result.engine().run(Task(MaxPoolGradient{{from.size(), plane},
                                                          FastDivisor(plane),
                                                          Index{y.length} * x.length,
                                                          saved[0].input<int>(),
                                                          from.input(),
                                                          result.output()}));
                 return result;
               });
}

}  // namespace libgpu::tensor
