// Operations that rearrange elements. All but repeat and concatenate share their operand's memory where they can.
#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

Layout sliced(Layout layout, int axis, Index start, Index length, Index step) {
  layout.offset += start * layout.strides[axis];
  layout.shape[axis] = length;
  if (length > 1) layout.strides[axis] *= step;
  return layout;
}

Tensor pass_on(const Tensor& gradient, int /*input*/, std::span<const Tensor> /*saved*/) { return gradient; }

}  // namespace

Tensor reshape(const Tensor& a, Dims shape) {
  const Dims given = shape;
  if (std::ranges::count(shape, -1) == 1) {
    Index& open = shape[static_cast<int>(std::ranges::find(shape, -1) - shape.begin())];
    open = 1;
    const Index others = Layout::contiguous(shape).shape.product();
    require(others > 0, "reshape: -1 could be any length beside a length of 0");
    open = a.size() / others;
  }
  if (Layout::contiguous(shape).shape.product() != a.size()) {
    fail(Status::bad_argument, "reshape: the shape {} has {} elements, which do not make the shape {}",
         a.shape().text(), a.size(), given.text());
  }
  const Tensor source = a.layout().reshaped(shape) ? a : clone(a);
  return track_view(source, *source.layout().reshaped(shape), "reshape",
                    [before = a.shape()](const Tensor& gradient, int, auto) { return with_shape(gradient, before); });
}

Tensor permute(const Tensor& a, std::span<const Index> order) {
  if (std::ssize(order) != a.rank()) {
    fail(Status::bad_argument, "permute: {} axes were given for the shape {}", order.size(), a.shape().text());
  }
  axes_of("permute", order, a.shape());
  Dims axes;
  for (const Index axis : order) axes.push_back(axis_of("permute", axis, a.shape()));
  return track_view(a, a.layout().permuted(axes), "permute",
                    [back = inverse_of(axes)](const Tensor& gradient, int, auto) {
                      return gradient.alias(gradient.layout().permuted(back));
                    });
}

Tensor transpose(const Tensor& a, Index first, Index second) {
  Dims order;
  while (order.size() < a.rank()) order.push_back(order.size());
  std::swap(order[axis_of("transpose", first, a.shape())], order[axis_of("transpose", second, a.shape())]);
  return permute(a, order.span());
}

Tensor slice(const Tensor& a, Index axis, Index start, Index stop, Index step) {
  const int along = axis_of("slice", axis, a.shape());
  require(step > 0, "slice: step is {}; it must be positive", step);
  const Index whole = a.shape()[along];
  for (Index* end : {&start, &stop}) *end = std::clamp<Index>(*end < 0 ? *end + whole : *end, 0, whole);
  const Index length = stop > start ? ((stop - start - 1) / step) + 1 : 0;
  return track_view(a, sliced(a.layout(), along, start, length, step), "slice",
                    [=, shape = a.shape()](const Tensor& gradient, int, auto) {
                      Tensor result = filled(gradient.engine(), shape, 0);
                      store(result.alias(sliced(result.layout(), along, start, length, step)), gradient);
                      return result;
                    });
}

Tensor expand(const Tensor& a, Dims shape) {
  for (int back = 1; back <= std::min(a.rank(), shape.size()); ++back) {
    if (shape[shape.size() - back] == -1) shape[shape.size() - back] = a.shape()[a.rank() - back];
  }
  if (try_broadcast(a.shape(), Layout::contiguous(shape).shape) != shape) {
    fail(Status::bad_argument, "expand: the shape {} does not broadcast to {}", a.shape().text(), shape.text());
  }
  return track_view(a, {shape, a.layout().broadcast_strides(shape), a.layout().offset}, "expand", pass_on);
}

Tensor repeat(const Tensor& a, Index axis, Index count) {
  const int along = axis_of("repeat", axis, a.shape());
  require(count >= 0, "repeat: count is {}; it must not be negative", count);
  Dims shape = a.shape();
  const Index outer = shape.product(0, along);
  const Index inner = shape.product(along);
  const Tensor copies = clone(expand(reshape(a, {outer, 1, inner}), {outer, count, inner}));
  shape[along] *= count;
  return reshape(copies, shape);
}

Tensor concatenate(std::span<const Tensor> tensors, Index axis) {
  require(!tensors.empty(), "concatenate: there are no tensors");
  const Tensor& first = tensors[0];
  const int along = axis_of("concatenate", axis, first.shape());
  std::vector<Index> starts{0};
  Type type = Type::int64;
  for (const Tensor& tensor : tensors) {
    check_same_context("concatenate", first, tensor);
    Dims expected = first.shape();
    if (tensor.rank() == first.rank()) expected[along] = tensor.shape()[along];
    if (tensor.shape() != expected) {
      fail(Status::bad_argument, "concatenate: the shapes {} and {} differ in more than axis {}", first.shape().text(),
           tensor.shape().text(), along);
    }
    starts.push_back(std::min(starts.back() + expected[along], Index{1} << 60));
    if (!is_integer(tensor.type())) type = tensor.type();
  }

  Dims shape = first.shape();
  shape[along] = starts.back();
  const auto part = [along, starts](const Tensor& whole, int i, std::span<const Tensor> /*saved*/ = {}) {
    return whole.alias(sliced(whole.layout(), along, starts[i], starts[i + 1] - starts[i], 1));
  };
  Tensor out = Tensor::empty(first.engine(), shape, type);
  for (int i = 0; i < std::ssize(tensors); ++i) store_exactly("concatenate", part(out, i), tensors[i]);
  out.history().node = make_node("concatenate", tensors, {}, part);
  return out;
}

}  // namespace libgpu::tensor
