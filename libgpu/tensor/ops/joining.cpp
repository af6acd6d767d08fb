// Operations that copy tensors into a larger one.
#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

/// Single columns would each pass over the whole result, so they are joined as rows and transposed.
void store_columns(const Tensor& out, std::span<const Tensor> columns) {
  const Index count = std::ssize(columns);
  const Tensor rows = Tensor::empty(out.engine(), {count, out.size() / count}, out.type());
  for (Index i = 0; i < count; ++i)
    store_exactly("concatenate", with_shape(rows.alias(rows.layout().sliced(0, i, 1)), columns[i].shape()), columns[i]);
  store(with_shape(out, {out.size() / count, count}), transpose(rows));
}

/// The place within an axis from which a place beyond its ends takes its value.
Index padded_from(Padding mode, Index place, Index length) {
  if (mode == Padding::replicate) return std::clamp<Index>(place, 0, length - 1);
  if (mode == Padding::circular) return (place + length) % length;
  return std::min(std::abs(place), (2 * (length - 1)) - place);
}

Tensor pad_from_itself(const Tensor& a, int axis, Index before, Index after, Padding mode) {
  if (before == 0 && after == 0) return a;
  const Index length = a.shape()[axis];
  const Index most =
      mode == Padding::reflect ? length - 1 : (mode == Padding::circular || length == 0 ? length : INT64_MAX);
  require(std::max(before, after) <= most, "pad: axis {} of the shape {} is too short to give {} values in this mode",
          axis, a.shape().text(), std::max(before, after));
  const Tensor places = from_pieces(a.engine(), {before + length + after}, Type::int64, [&](const TakePiece& take) {
    std::vector<Index> sources;
    for (Index place = -before; place < length + after; ++place) sources.push_back(padded_from(mode, place, length));
    take(0, std::ssize(sources), sources.data());
  });
  return take(a, axis, places);
}

}  // namespace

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
  Type type = first.type();
  for (const Tensor& tensor : tensors) {
    check_same_context("concatenate", first, tensor);
    Dims expected = first.shape();
    if (tensor.rank() == first.rank()) expected[along] = tensor.shape()[along];
    if (tensor.shape() != expected) {
      fail(Status::bad_argument, "concatenate: the shapes {} and {} differ in more than axis {}", first.shape().text(),
           tensor.shape().text(), along);
    }
    starts.push_back(std::min(starts.back() + expected[along], Index{1} << 60));
    type = common_type(type, tensor.type());
  }

  Dims shape = first.shape();
  shape[along] = starts.back();
  const auto part = [along, starts](const Tensor& whole, int i, std::span<const Tensor> /*saved*/ = {}) {
    return whole.alias(whole.layout().sliced(along, starts[i], starts[i + 1] - starts[i]));
  };
  Tensor out = Tensor::empty(first.engine(), shape, type);
  const auto is_column = [&](const Tensor& tensor) { return tensor.shape().product(along) == 1; };
  if (tensors.size() > 1 && out.size() > SmallMap::most_elements && std::ranges::all_of(tensors, is_column)) {
    store_columns(out, tensors);
  } else {
    for (int i = 0; i < std::ssize(tensors); ++i) store_exactly("concatenate", part(out, i), tensors[i]);
  }
  out.history().node = make_node("concatenate", tensors, {}, part);
  return out;
}

Tensor stack(std::span<const Tensor> tensors, Index axis) {
  require(!tensors.empty(), "stack: there are no tensors");
  const Dims& common = tensors[0].shape();
  Dims shape = common;
  shape.push_back(1);
  require(axis >= -shape.size() && axis < shape.size(), "stack: a new axis {} does not fit the shape {}", axis,
          common.text());
  const int along = axis_of("stack", axis, shape);
  for (int later = common.size(); later > along; --later) std::swap(shape[later], shape[later - 1]);
  std::vector<Tensor> layers;
  for (const Tensor& tensor : tensors) {
    require(tensor.shape() == common, "stack: the shapes {} and {} differ", common.text(), tensor.shape().text());
    layers.push_back(reshape(tensor, shape));
  }
  return concatenate(layers, along);
}

Tensor pad(const Tensor& a, std::span<const Index> amounts, Padding mode, double value) {
  require(amounts.size() % 2 == 0 && std::ssize(amounts) / 2 <= a.rank(),
          "pad: {} amounts do not make a pair for each of the last axes of the shape {}", amounts.size(),
          a.shape().text());
  Dims shape = a.shape();
  Dims before = shape.all(0);
  for (int i = 0; i < std::ssize(amounts); ++i) {
    require(amounts[i] >= 0 && amounts[i] < Index{1} << 56, "pad: an amount is {}; to crop, use slice", amounts[i]);
    shape[a.rank() - 1 - (i / 2)] += amounts[i];
    if (i % 2 == 0) before[a.rank() - 1 - (i / 2)] = amounts[i];
  }
  if (mode != Padding::constant && shape != a.shape()) {
    Tensor result = a;
    for (int axis = a.rank() - 1; axis >= 0; --axis)
      result = pad_from_itself(result, axis, before[axis], shape[axis] - a.shape()[axis] - before[axis], mode);
    return result;
  }
  const auto inside = [before, inner = a.shape()](const Tensor& whole, int /*input*/ = 0,
                                                  std::span<const Tensor> /*saved*/ = {}) {
    Layout layout = whole.layout();
    for (int axis = 0; axis < inner.size(); ++axis) layout = layout.sliced(axis, before[axis], inner[axis]);
    return whole.alias(layout);
  };
  const Tensor out = filled(a.engine(), shape, value, a.type());
  store(inside(out), a);
  return track(out, "pad", {a}, {}, inside);
}

}  // namespace libgpu::tensor
