// Operations that rearrange elements, and share their operand's memory where they can.
#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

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
  const std::optional<Layout> layout = a.layout().reshaped(shape);
  return track_view(layout ? a : clone(a), layout ? *layout : Layout::contiguous(shape), "reshape",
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
  const auto part_of = [=](const Tensor& tensor) { return tensor.layout().sliced(along, start, length, step); };
  const Tensor view = track_view(a, part_of(a), "slice", [=, shape = a.shape()](const Tensor& gradient, int, auto) {
    Tensor result = filled(gradient.engine(), shape, 0);
    store(result.alias(part_of(result)), gradient);
    return result;
  });
  if (const auto& node = view.history().node; node && step == 1 && length > 0)
    node->part = {along, start, start + length};
  return accumulating(view, [=](const Tensor& total, const Tensor& gradient, auto) {
    const Tensor part = total.alias(part_of(total));
    map_into(part, operation<formulas::Add>.value, part, gradient);
  });
}

Tensor slice_at(const Tensor& a, Index axis, Index position) {
  const int along = axis_of("slice_at", axis, a.shape());
  const Index length = a.shape()[along];
  require(position >= -length && position < length, "slice_at: the index {} is out of range for an axis of length {}",
          position, length);
  const Index start = position < 0 ? position + length : position;
  Layout layout{.shape = {}, .strides = {}, .offset = a.layout().sliced(along, start, 1).offset};
  for (int other = 0; other < a.rank(); ++other) {
    if (other == along) continue;
    layout.shape.push_back(a.shape()[other]);
    layout.strides.push_back(a.strides()[other]);
  }
  return is_tracked(a) ? reshape(slice(a, along, start, start + 1), layout.shape)
                       : track_view(a, layout, "slice_at", {});
}

Tensor split_part(const Tensor& a, Index axis, Index parts, Index part) {
  const int along = axis_of("split", axis, a.shape());
  require(parts > 0 && a.shape()[along] % parts == 0,
          "split: axis {} of the shape {} does not divide into {} equal parts", along, a.shape().text(), parts);
  require(part >= 0 && part < parts, "split: there is no part {} among {}", part, parts);
  const Index length = a.shape()[along] / parts;
  return slice(a, along, part * length, (part + 1) * length);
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

}  // namespace libgpu::tensor
