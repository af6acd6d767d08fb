// Convolution, and its transpose, which is the same three passes in another order.
#include <algorithm>
#include <array>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/windows.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

/// The input, the weights and the output. The one that a pass computes is an empty handle.
using Sides = std::array<Tensor, 3>;

/// The passes as matrix products with the unfolded input, for a convolution that the backend has no kernel for.
struct Unfolded {
  const Convolution& c;

  [[nodiscard]] Index pixels() const { return c.images * c.pixels_out(); }
  [[nodiscard]] Index depth() const { return Index{c.channels / c.groups} * c.taps(); }
  [[nodiscard]] Layout layout() const {
    return Layout::contiguous({c.channels, c.y.window, c.x.window, c.images, c.y.positions, c.x.positions});
  }

  [[nodiscard]] Tensor windows(const Tensor& input) const {
    const Tensor matrix = Tensor::empty(input.engine(), layout().shape);
    const std::array strides{matrix.strides(), Dims{c.pixels_in(), 0, 0, Index{c.channels} * c.pixels_in(), 0, 0},
                             Dims{0, c.y.dilation, 0, 0, c.y.stride, 0}, Dims{0, 0, c.x.dilation, 0, 0, c.x.stride}};
    input.engine().run(
        Task(Unfold{over(make_loop(matrix.shape(), strides)), c.y, c.x, input.input(), matrix.output()}));
    return with_shape(matrix, {c.groups, depth(), pixels()});
  }

  [[nodiscard]] Tensor folded(const Tensor& matrix) const {
    Tensor images = Tensor::empty(matrix.engine(), {c.images, c.channels, c.y.length, c.x.length});
    const Dims own = layout().strides;
    const std::array strides{images.strides(), Dims{own[3], own[0], 0, 0}, Dims{0, 0, 1, 0}, Dims{0, 0, 0, 1}};
    matrix.engine().run(Task(
        Fold{over(make_loop(images.shape(), strides), c.taps()), c.y, c.x, own[2], matrix.input(), images.output()}));
    return images;
  }

  [[nodiscard]] Tensor run(Pass pass, const Sides& sides, const Tensor& bias) const {
    const auto untracked = without_gradients(sides[pass == Pass::input_gradient ? 1 : 0].engine());
    const Index each = c.filters / c.groups;
    const auto weights = [&] { return with_shape(sides[1], {c.groups, each, depth()}); };
    if (pass == Pass::forward) {
      const Tensor planes =
          transpose(with_shape(matmul(weights(), windows(sides[0])), {c.filters, c.images, c.pixels_out()}), 0, 1);
      return bias ? mapped<formulas::Add>(planes, with_shape(bias, {c.filters, 1})) : copy_of(planes);
    }
    const Tensor outputs = with_shape(transpose(with_shape(sides[2], {c.images, c.filters, c.pixels_out()}), 0, 1),
                                      {c.groups, each, pixels()});
    return pass == Pass::weight_gradient ? matmul(outputs, transpose(windows(sides[0])))
                                         : folded(matmul(transpose(weights()), outputs));
  }
};

bool has_kernel(const Engine& engine, const Convolution& c) {
  // The CPU pads the images, which must not dwarf them.
  const auto is_moderate = [](const WindowAxis& axis) {
    return greater_of(axis.padding, Index{axis.window - 1} * axis.dilation) <= (Index{2} * axis.length) + 64;
  };
  return engine.has(Routine::any_convolution) && is_moderate(c.y) && is_moderate(c.x);
}

Tensor convolve(Pass pass, const Convolution& geometry, const Dims& shape, Sides sides, const Tensor& bias = {}) {
  Engine& engine = sides[pass == Pass::input_gradient ? 1 : 0].engine();
  if (geometry.images == 0) return filled(engine, shape, 0);
  for (Tensor& side : sides) side = side ? packed(side) : side;
  if (!has_kernel(engine, geometry)) return with_shape(Unfolded{geometry}.run(pass, sides, bias), shape);
  const auto data = [](const Tensor& array) { return source_of<float>(array).values; };
  const Tensor offsets = bias ? packed(bias) : bias;
  Tensor out = Tensor::empty(engine, shape);
  engine.run(ConvolveCall{pass, geometry, data(sides[0]), data(sides[1]), data(sides[2]), data(offsets), out.output()});
  return out;
}

void check_operands(const char* name, const Tensor& input, const Tensor& weights, Index groups, bool transposed) {
  check_same_context(name, input, weights);
  const Dims& filters = weights.shape();
  require(groups >= 1 && groups <= longest_side, "{}: groups is {}; it must be positive", name, groups);
  if (input.rank() < 3 || input.rank() > 4 || weights.rank() != 4 || weights.size() == 0 || filters[0] % groups != 0 ||
      Wide{transposed ? filters[0] : filters[1]} * (transposed ? 1 : groups) != input.shape()[input.rank() - 3]) {
    fail(Status::bad_argument,
         "{}: the input of shape {} and the weights of shape {} are not [images, channels, y, x] and {}{}", name,
         input.shape().text(), filters.text(), transposed ? "[channels, filters, y, x]" : "[filters, channels, y, x]",
         groups > 1 ? fmt::format(", with the second axis divided among {} groups", groups) : "");
  }
  check_image_size(name, filters);
  if (is_integer(input.type()) && is_integer(weights.type())) {
    const auto terms = static_cast<double>((transposed ? filters[0] / groups : filters[1]) * filters.product(2));
    require(magnitude_of(input) * magnitude_of(weights) * terms <= float32_integers,
            "{}: it computes in float32, which may not hold these integers' sums; convert them to float32 first", name);
  }
}

Convolution geometry_of(const char* name, const Dims& input, const Dims& filters, Pair stride, Pair padding,
                        Pair dilation, Index groups) {
  const WindowAxis y = window_axis(name, input, -2, filters[2], stride.y, padding.y, dilation.y);
  const WindowAxis x = window_axis(name, input, -1, filters[3], stride.x, padding.x, dilation.x);
  check_image_size(name, {filters[1] * groups, y.length, x.length});
  check_image_size(name, {filters[0], y.positions, x.positions});
  return {input.product(0, input.size() - 3),
          static_cast<int>(filters[1] * groups),
          static_cast<int>(filters[0]),
          y,
          x,
          static_cast<int>(groups)};
}

/// The length whose convolution has `positions` values.
Index transposed_length(Index positions, Index window, Index stride, Index padding, Index extra, Index dilation) {
  require(extra >= 0 && extra < std::max(stride, dilation),
          "conv_transpose2d: the output padding is {}; it must be under the stride or the dilation, and not negative",
          extra);
  const Wide length = (Wide{positions - 1} * stride) - (Wide{padding} * 2) + (Wide{window - 1} * dilation) + extra + 1;
  require(positions > 0 && length > 0 && length <= longest_side,
          "conv_transpose2d: a side of {} with a window of {}, a stride of {} and a padding of {} gives no valid side",
          positions, window, stride, padding);
  return static_cast<Index>(length);
}

}  // namespace

Tensor conv2d(const Tensor& input, const Tensor& weights, const Tensor& bias, Pair stride, Pair padding, Pair dilation,
              Index groups) {
  constexpr auto name = "conv2d";
  check_operands(name, input, weights, groups, false);
  const Tensor offsets = checked_parameter(name, "bias", bias, {weights.shape()[0]}, "weights", weights);
  const Convolution geometry = geometry_of(name, input.shape(), weights.shape(), stride, padding, dilation, groups);
  const Tensor images = as_float(name, input);
  const Tensor filters = as_float(name, weights);
  const Dims shape = with_last(input.shape(), {geometry.filters, geometry.y.positions, geometry.x.positions});
  const auto derivative = [geometry, input_shape = input.shape(), weights_shape = weights.shape()](
                              const Tensor& gradient, int which, std::span<const Tensor> saved) {
    if (which == 0) return convolve(Pass::input_gradient, geometry, input_shape, {Tensor(), saved[1], gradient});
    if (which == 1) return convolve(Pass::weight_gradient, geometry, weights_shape, {saved[0], Tensor(), gradient});
    return with_shape(sum_to_shape(gradient, {geometry.filters, 1, 1}), {geometry.filters});
  };
  return track_product(convolve(Pass::forward, geometry, shape, {images, filters, Tensor()}, offsets), name,
                       {input, weights, bias}, images, filters, derivative);
}

Tensor conv_transpose2d(const Tensor& input, const Tensor& weights, const Tensor& bias, Pair stride, Pair padding,
                        Pair output_padding, Pair dilation, Index groups) {
  constexpr auto name = "conv_transpose2d";
  check_operands(name, input, weights, groups, true);
  const Dims& window = weights.shape();
  const Index made = window[1] * groups;
  const Tensor offsets = checked_parameter(name, "bias", bias, {made}, "weights", weights);
  const Pair given{input.shape()[input.rank() - 2], input.shape()[input.rank() - 1]};
  const Dims shape = with_last(
      input.shape(), {made, transposed_length(given.y, window[2], stride.y, padding.y, output_padding.y, dilation.y),
                      transposed_length(given.x, window[3], stride.x, padding.x, output_padding.x, dilation.x)});
  Convolution geometry = geometry_of(name, shape, window, stride, padding, dilation, groups);
  // An output padding of a stride or more leaves room for positions that the input lacks.
  geometry.y.positions = static_cast<int>(given.y);
  geometry.x.positions = static_cast<int>(given.x);
  const Tensor images = as_float(name, input);
  const Tensor filters = as_float(name, weights);
  const auto derivative = [geometry, input_shape = input.shape(), window](const Tensor& gradient, int which,
                                                                          std::span<const Tensor> saved) {
    return which == 0 ? convolve(Pass::forward, geometry, input_shape, {gradient, saved[1], Tensor()})
                      : convolve(Pass::weight_gradient, geometry, window, {gradient, Tensor(), saved[0]});
  };
  const Tensor out = track_product(convolve(Pass::input_gradient, geometry, shape, {Tensor(), filters, images}), name,
                                   {input, weights}, images, filters, derivative);
  return bias ? apply<formulas::Add>(out, reshape(offsets, {made, 1, 1})) : out;
}

}  // namespace libgpu::tensor
