// Picking and setting elements by a tensor of indices.
#include <algorithm>
#include <array>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

/// The shape of what `indices` pick from `a`.
Dims check_selection(const char* name, const Tensor& a, int axis, const Tensor& indices) {
  check_same_context(name, a, indices);
  Dims shape = a.shape();
  if (indices.rank() == a.rank()) shape[axis] = indices.shape()[axis];
  if (indices.rank() != a.rank() || try_broadcast(shape, indices.shape()) != shape) {
    fail(
        Status::bad_argument,
        "{}: indices of shape {} do not fit the shape {}; they need its rank, and its length or 1 on every axis but {}",
        name, indices.shape().text(), a.shape().text(), axis);
  }
  check_indices(name, indices, a.shape()[axis]);
  return shape;
}

Selection selection_of(const Tensor& whole, int axis, const Tensor& indices, const Layout& selected) {
  std::array strides{selected.strides, whole.strides(), indices.layout().broadcast_strides(selected.shape)};
  strides[1][axis] = 0;
  return {{selected.shape.product()},
          make_loop(selected.shape, strides),
          {indices.input<Index>(), whole.shape()[axis], whole.engine().fault()},
          whole.strides()[axis]};
}

/// Adds `addends`, or without them stores `constant`.
void scatter(const Tensor& whole, int axis, const Tensor& indices, const Layout& selected, const Tensor& addends,
             float constant) {
  if (selected.shape.product() == 0) return;
  Selection selection = selection_of(whole, axis, indices, selected);
  selection.grain = selection.count;  // An index may come twice.
  with_type(whole.type(), [&]<class T>(T /*element*/) {
    whole.engine().run(Task(
        Scatter<T>{selection, whole.output<T>(), addends ? addends.input<T>() : nullptr, static_cast<T>(constant)}));
  });
}

void gather(const Tensor& out, const Tensor& a, int axis, const Tensor& indices) {
  if (out.size() == 0) return;
  with_type(a.type(), [&]<class T>(T /*element*/) {
    a.engine().run(Task(Gather<T>{selection_of(a, axis, indices, out.layout()), a.input<T>(), out.output<T>()}));
  });
}

}  // namespace

void check_indices(const char* name, const Tensor& indices, Index limit) {
  require(indices.type() == Type::int64, "{}: indices and labels must be int64, and these are {}", name,
          name_of(indices.type()));
  if (indices.is_within(0, limit - 1)) return;
  const std::vector<Index> values = integers_of(indices);
  const auto bad = std::ranges::find_if(values, [&](Index value) { return value < 0 || value >= limit; });
  if (bad != values.end()) {
    fail(Status::bad_argument, "{}: the index {} at position {} is out of range for an axis of length {}", name, *bad,
         bad - values.begin(), limit);
  }
}

Tensor select(const Tensor& a, Index axis, const Tensor& indices) {
  const int along = axis_of("select", axis, a.shape());
  Tensor out = Tensor::empty(a.engine(), check_selection("select", a, along, indices), a.type());
  gather(out, a, along, indices);
  if (!a.storage().exposed) out.storage().bounds = a.storage().bounds;
  return track(out, "select", {a}, {indices},
               [along, shape = a.shape()](const Tensor& gradient, int, std::span<const Tensor> saved) {
                 Tensor result = filled(gradient.engine(), shape, 0);
                 scatter(result, along, saved[0], gradient.layout(), gradient, 0);
                 return result;
               });
}

void select_set(const Tensor& a, Index axis, const Tensor& indices, float value) {
  const int along = axis_of("select_set", axis, a.shape());
  // From 2^24 on, the float may itself be a rounded integer.
  require(!is_integer(a.type()) || (value == std::trunc(value) && std::abs(value) < float32_integers),
          "select_set: the value is {}; for an int64 tensor it must be a whole number under 2^24", value);
  const Layout selected = Layout::contiguous(check_selection("select_set", a, along, indices));
  check_writable("select_set", a, false);
  auto node = make_node("select_set", std::span(&a, 1), {indices},
                        [=](const Tensor& gradient, int, std::span<const Tensor> saved) {
                          Tensor result = copy_of(gradient);
                          scatter(result, along, saved[0], selected, {}, 0);
                          return result;
                        });
  scatter(a, along, indices, selected, {}, value);
  note_overwritten(a, std::move(node));
}

}  // namespace libgpu::tensor
