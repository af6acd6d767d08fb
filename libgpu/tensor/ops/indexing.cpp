// Picking and setting elements by a tensor of indices.
#include <algorithm>
#include <array>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

/// The axis along which indices pick.
struct Picking {
  int axis;
  bool from_end = true;  ///< Negative indices are allowed.

  [[nodiscard]] Dims shape_of(const Tensor& whole, const Tensor& indices) const {
    return whole.shape().with(axis, indices.shape()[axis]);
  }

  void check(const char* name, const Tensor& whole, const Tensor& indices) const {
    check_same_context(name, whole, indices);
    if (indices.rank() != whole.rank() ||
        try_broadcast(shape_of(whole, indices), indices.shape()) != shape_of(whole, indices)) {
      fail(Status::bad_argument,
           "{}: indices of shape {} do not fit the shape {}; they need its rank, and its length or 1 on every axis but "
           "{}",
           name, indices.shape().text(), whole.shape().text(), axis);
    }
    check_indices(name, indices, from_end ? -whole.shape()[axis] : 0, whole.shape()[axis]);
  }

  [[nodiscard]] Selection selection(const Tensor& whole, const Tensor& indices, const Tensor& values) const {
    const Dims shape = shape_of(whole, indices);
    const Index length = whole.shape()[axis];
    const std::array strides{Layout::contiguous(shape).strides, whole.strides().with(axis, 0),
                             indices.layout().broadcast_strides(shape),
                             values ? values.layout().broadcast_strides(shape) : Dims()};
    return {over(make_loop(shape, strides)),
            {indices.input<Index>(), from_end ? -length : 0, length, whole.engine().fault()},
            whole.strides()[axis]};
  }

  [[nodiscard]] Tensor gather(const Tensor& whole, const Tensor& indices) const {
    Tensor out = Tensor::empty(whole.engine(), shape_of(whole, indices), whole.type());
    if (out.size() == 0) return out;
    with_type(whole.type(), [&]<class T>(T /*element*/) {
      whole.engine().run(Task(Gather<T>{selection(whole, indices, {}), whole.input<T>(), out.output<T>()}));
    });
    return out;
  }

  void scatter(const Tensor& whole, const Tensor& indices, Combine combine, const Operand& values) const {
    if (shape_of(whole, indices).product() == 0) return;
    const auto apart = [&](const Tensor& input) { return input && input.overlaps(whole) ? copy_of(input) : input; };
    const std::array inputs{apart(indices), apart(values.tensor)};
    Selection where = selection(whole, inputs[0], inputs[1]);
    where.grain = where.count;  // An index may come twice.
    with_type(whole.type(), [&]<class T>(T /*element*/) {
      const Task task(Scatter<T>{where, whole.output<T>(),
                                 source_of(inputs[1], element_of<T>("select_set", values.constant)), combine});
      const bool may_overflow = is_integer(whole.type()) && combine == Combine::add;
      may_overflow ? whole.engine().run_checked("scatter_add", task) : whole.engine().run(task);
    });
  }

  /// The gradient of the values that a write through the indices has replaced.
  [[nodiscard]] Tensor with_zeros(const Tensor& gradient, const Tensor& indices) const {
    Tensor result = copy_of(gradient);
    scatter(result, indices, Combine::store, 0.0F);
    return result;
  }
};

Tensor pick(const char* name, const Tensor& a, Picking picking, const Tensor& indices) {
  picking.check(name, a, indices);
  const Tensor out = picking.gather(a, indices);
  if (!a.storage().exposed) out.storage().bounds = a.storage().bounds;
  const auto accumulate = [picking](const Tensor& total, const Tensor& gradient, std::span<const Tensor> saved) {
    picking.scatter(total, saved[0], Combine::add, gradient);
  };
  return accumulating(track(out, name, {a}, {indices}, from_zeros(a.shape(), accumulate)), accumulate);
}

/// The indices' axes take the place of the picked one.
Tensor pick_slices(const char* name, const Tensor& a, Picking picking, const Tensor& indices) {
  Dims shape;
  for (int axis = 0; axis < a.rank(); ++axis) {
    for (const Index length : axis == picking.axis ? indices.shape() : Dims{a.shape()[axis]}) shape.push_back(length);
  }
  return reshape(pick(name, a, picking, with_shape(indices, a.shape().all(1).with(picking.axis, indices.size()))),
                 shape);
}

void check_values(const char* name, const Tensor& a, const Dims& selected, const Tensor& values) {
  check_same_context(name, a, values);
  require(try_broadcast(values.shape(), selected) == selected,
          "{}: the values have shape {}, and the indices select the shape {}", name, values.shape().text(),
          selected.text());
}

}  // namespace

void check_indices(const char* name, const Tensor& indices, Index lowest, Index limit, std::optional<Index> spared) {
  require(indices.type() == Type::int64, "{}: indices and labels must be int64, and these are {}", name,
          name_of(indices.type()));
  if (indices.is_within(lowest, limit - 1)) return;
  const std::vector<Index> values = integers_of(indices);
  const auto bad =
      std::ranges::find_if(values, [&](Index value) { return (value < lowest || value >= limit) && value != spared; });
  if (bad != values.end()) {
    fail(Status::bad_argument, "{}: the index {} at position {} is out of range for an axis of length {}", name, *bad,
         bad - values.begin(), limit);
  }
}

Tensor select(const Tensor& a, Index axis, const Tensor& indices) {
  return pick("select", a, {axis_of("select", axis, a.shape())}, indices);
}

Tensor take(const Tensor& a, Index axis, const Tensor& indices) {
  return pick_slices("take", a, {axis_of("take", axis, a.shape())}, indices);
}

Tensor embedding(const Tensor& weights, const Tensor& indices) {
  require(weights.rank() == 2, "embedding: the weights have shape {}; they must be a matrix", weights.shape().text());
  return pick_slices("embedding", weights, {.axis = 0, .from_end = false}, indices);
}

Tensor scatter_add(const Tensor& a, Index axis, const Tensor& indices, const Tensor& values) {
  const Picking picking{axis_of("scatter_add", axis, a.shape())};
  picking.check("scatter_add", a, indices);
  check_values("scatter_add", a, picking.shape_of(a, indices), values);
  const Type type = common_type(common_type(a.type(), values.type()), Type::int64);
  const Tensor out = copy_of(as_type("scatter_add", a, type));
  picking.scatter(out, indices, Combine::add, as_type("scatter_add", values, type));
  return track(out, "scatter_add", {a, values}, {indices},
               [picking](const Tensor& gradient, int input, std::span<const Tensor> saved) {
                 return input == 0 ? gradient : picking.gather(gradient, saved[0]);
               });
}

void select_set(const Tensor& a, Index axis, const Tensor& indices, float value) {
  const Picking picking{axis_of("select_set", axis, a.shape())};
  // From 2^24 on, the float may itself be a rounded integer.
  require(!is_integer(a.type()) || (value == std::trunc(value) && std::abs(value) < float32_integers),
          "select_set: the value is {}; for an int64 tensor it must be a whole number under 2^24", value);
  picking.check("select_set", a, indices);
  check_writable("select_set", a, false);
  auto node = make_node("select_set", std::span(&a, 1), {indices},
                        [=](const Tensor& gradient, int, std::span<const Tensor> saved) {
                          return picking.with_zeros(gradient, saved[0]);
                        });
  picking.scatter(a, indices, Combine::store, value);
  note_overwritten(a, std::move(node));
}

void select_assign(const Tensor& a, Index axis, const Tensor& indices, const Tensor& values) {
  Engine& engine = a.engine();
  const Picking picking{axis_of("select_assign", axis, a.shape())};
  picking.check("select_assign", a, indices);
  const Dims selected = picking.shape_of(a, indices);
  check_values("select_assign", a, selected, values);
  const Tensor tracked = a.type() == Type::float32 && is_tracked(values) ? values : Tensor();
  check_writable("select_assign", a, static_cast<bool>(tracked));
  Tensor source = as_type("select_assign", values, a.type()).detached();

  // Of an index that comes twice, the last value stays, and only it gets a gradient.
  Tensor stays;
  if (tracked || !engine.has(Routine::ordered_scatter)) {
    const Index count = selected[picking.axis];
    const Tensor order = with_shape(arange(engine, Type::int64, 0, static_cast<double>(count), 1),
                                    selected.all(1).with(picking.axis, count));
    const Tensor writers = filled(engine, indices.shape().with(picking.axis, a.shape()[picking.axis]), 0, Type::int64);
    picking.scatter(writers, indices, Combine::greatest, order);
    const Tensor last = picking.gather(writers, indices);
    if (tracked) stays = equal(last, order);
    if (!engine.has(Routine::ordered_scatter)) source = picking.gather(expand(source, selected), last);
  }
  auto node = make_node("select_assign", std::array{a, tracked}, {indices, stays},
                        [=](const Tensor& gradient, int input, std::span<const Tensor> saved) {
                          if (input == 0) return picking.with_zeros(gradient, saved[0]);
                          return masked_fill(picking.gather(gradient, saved[0]), logical_not(saved[1]), 0);
                        });
  picking.scatter(a, indices, Combine::store, source);
  note_overwritten(a, std::move(node));
}

}  // namespace libgpu::tensor
