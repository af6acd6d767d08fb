// Describes each pass of a convolution as an implicit GEMM on the tensor cores.
#include <algorithm>

#include "libgpu/gemm/cuda/implicit/queue.hpp"
#include "libgpu/gemm/cuda/split/plan.hpp"
#include "libgpu/gemm/cuda/workspace.hpp"
#include "libgpu/tensor/cuda/convolution/convolution.hpp"

namespace libgpu::tensor::gpu {
namespace {

using gemm::implicit::Axis, gemm::implicit::Extent, gemm::implicit::Grid, gemm::implicit::Windows;

/// An axis of the input's gradient, in cells of one stride. Each place in a cell is a column of the product, and meets
/// every stride-th tap of the window. A strided pass is then one product without gaps.
struct Cells {
  WindowAxis axis;
  int first = axis.padding / axis.stride;
  int count = ((axis.length - 1 + axis.padding) / axis.stride) + 1 - first;
  int taps = static_cast<int>(ceil_div(axis.window, axis.stride));

  [[nodiscard]] Axis places() const { return {axis.stride, 1}; }
  [[nodiscard]] Extent of_input() const { return {(first * axis.stride) - axis.padding, axis.length}; }
};

/// The products of some images of a call.
class Products {
 public:
  Products(const ConvolveCall& call, Index first_image, Index images)
      : call_(call),
        c_(call.shape),
        first_image_(first_image),
        images_(static_cast<int>(images)),
        channels_(c_.channels / c_.groups),
        filters_(c_.filters / c_.groups) {}

  [[nodiscard]] gemm::implicit::Product product() const {
    if (call_.pass == Pass::input_gradient) return input_gradient();
    if (call_.pass == Pass::forward) {
      return {.a = inputs(call_.input),
              .b = weights(call_.weights),
              .c = outputs(call_.result),
              .groups = c_.groups,
              .bias = call_.bias};
    }
    return {.a = inputs(call_.input),
            .b = outputs(call_.output),
            .c = weights(call_.result),
            .transposes_a = true,
            .groups = c_.groups,
            .accumulates = first_image_ > 0};
  }

 private:
  template <class T>
  [[nodiscard]] Windows<T> inputs(T* data) const {
    const int image = c_.channels * c_.pixels_in();
    return {data + (first_image_ * image),
            channels_ * c_.pixels_in(),
            Grid(images_, image, {c_.y.positions, c_.y.stride}, {c_.x.positions, c_.x.stride}),
            Grid(channels_, c_.pixels_in(), {c_.y.window, c_.y.dilation}, {c_.x.window, c_.x.dilation}),
            {-c_.y.padding, c_.y.length},
            {-c_.x.padding, c_.x.length}};
  }

  template <class T>
  [[nodiscard]] Windows<T> weights(T* data) const {
    return {data,
            filters_ * channels_ * c_.taps(),
            Grid(channels_, c_.taps(), {c_.y.window}, {c_.x.window}),
            Grid(filters_, channels_ * c_.taps()),
            {0, c_.y.window},
            {0, c_.x.window}};
  }

  template <class T>
  [[nodiscard]] Windows<T> outputs(T* data) const {
    const int image = c_.filters * c_.pixels_out();
    return {data + (first_image_ * image),
            filters_ * c_.pixels_out(),
            Grid(images_, image, {c_.y.positions}, {c_.x.positions}),
            Grid(filters_, c_.pixels_out()),
            {0, c_.y.positions},
            {0, c_.x.positions}};
  }

  [[nodiscard]] gemm::implicit::Product input_gradient() const {
    const Cells y{c_.y};
    const Cells x{c_.x};
    gemm::implicit::Product p{outputs(call_.output), weights(call_.weights), inputs(call_.result), false, c_.groups};
    p.a.positions = Grid(images_, c_.filters * c_.pixels_out(), {y.count}, {x.count});
    p.a.taps = Grid(filters_, c_.pixels_out(), {y.taps, -c_.y.dilation}, {x.taps, -c_.x.dilation});
    p.a.y.origin = y.first;
    p.a.x.origin = x.first;
    p.b.positions = Grid(filters_, channels_ * c_.taps(), {y.taps, c_.y.stride}, {x.taps, c_.x.stride});
    p.b.taps = Grid(channels_, c_.taps(), y.places(), x.places());
    p.c.positions = Grid(images_, c_.channels * c_.pixels_in(), {y.count, c_.y.stride}, {x.count, c_.x.stride});
    p.c.taps = Grid(channels_, c_.pixels_in(), y.places(), x.places());
    p.c.y = y.of_input();
    p.c.x = x.of_input();
    return p;
  }

  const ConvolveCall& call_;
  const Convolution& c_;
  Index first_image_;
  int images_;
  int channels_;  ///< These two are of one group.
  int filters_;
};

/// How many images one product may have, which is 0 for a shape that it does not take.
Index most_images(const ConvolveCall& call) {
  const Convolution& c = call.shape;
  const auto is_too_wide = [](Index y, Index x) { return y + x > Windows<float>::most_sides; };
  const auto is_uneven = [](const WindowAxis& axis) { return axis.stride > 1 && axis.dilation > 1; };
  if (call.pass != Pass::input_gradient ? is_too_wide(c.y.window, c.x.window)
                                        : is_too_wide(c.y.stride, c.x.stride) || is_uneven(c.y) || is_uneven(c.x) ||
                                              is_too_wide(Cells{c.y}.taps, Cells{c.x}.taps))
    return 0;
  // Offsets are 32-bit numbers, also those into the padding.
  const auto reach = [](const WindowAxis& axis) {
    return gemm::real(axis.length) + (2 * gemm::real(axis.padding)) + (gemm::real(axis.window) * axis.dilation) + 32;
  };
  if (reach(c.y) * reach(c.x) > gemm::split::size_limit || c.weight_count() > gemm::split::size_limit) return 0;
  const Index of_output = Index{c.filters} * c.pixels_out();
  const Index fitting = gemm::split::size_limit / std::max(Index{c.channels} * c.pixels_in(), of_output);
  // The weights' gradient needs a split copy of the output's, so it takes a large batch in pieces.
  constexpr Index most_copied = Index{1} << 24;
  return call.pass == Pass::weight_gradient ? std::min(fitting, std::max<Index>(most_copied / of_output, 1)) : fitting;
}

}  // namespace

bool try_tensor_cores(cuda::Context& context, const ConvolveCall& call, const ConvolutionPlan& other) {
  // None ends this soon, so a small convolution never makes a GPU measure its rates.
  constexpr double soon = 9;
  const Index most = other.microseconds < soon ? 0 : most_images(call);
  const auto rates = most > 0 ? gemm::split::rates_of(context) : std::nullopt;
  if (!rates) return false;
  const Index images = call.shape.images;
  const Index pieces = ceil_div(images, most);
  const Index each = ceil_div(images, pieces);
  const double slowness = rates->plain / gemm::split::assumed_rates(context).plain;
  for (Index first = 0; first < images; first += each) {
    gemm::implicit::Product product = Products(call, first, std::min(each, images - first)).product();
    product.tf32 = context.allow_tf32();
    const gemm::implicit::Plan plan = gemm::implicit::plan_product(context, product, *rates);
    if (first == 0 && plan.microseconds * gemm::real(pieces) >= other.microseconds * slowness) return false;
    if (!gemm::fits([&] { gemm::implicit::queue(context, product, plan.cut); })) return false;
  }
  return true;
}

}  // namespace libgpu::tensor::gpu
