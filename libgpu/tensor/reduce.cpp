#include "libgpu/tensor/reduce.hpp"

#include "libgpu/tensor/map.hpp"

namespace libgpu::tensor {
namespace {

Type result_type(Reduction reduction, Type type) {
  if (finds_positions(reduction)) return Type::int64;
  return reduction == Reduction::mean ? Type::float32 : type;
}

/// Reduces the adjacent axes from `first` up to `last` of a contiguous tensor.
Tensor reduce_run(Reduction reduction, const Tensor& a, int first, int last, float divisor) {
  Dims shape = a.shape();
  for (int axis = first; axis < last; ++axis) shape[axis] = 1;
  const bool positions = finds_positions(reduction);
  Tensor out = Tensor::empty(a.engine(), shape, result_type(reduction, a.type()));
  const Index length = a.shape().product(first, last);
  const ReduceCall call{.reduction = reduction,
                        .from = a.input<void>(),
                        .to = out.output<void>(),
                        .outer = shape.product(0, first),
                        .length = length,
                        .inner = shape.product(last),
                        .divisor = divisor,
                        .type = a.type(),
                        .fault = a.engine().fault()};
  if (is_integer(a.type()) && (reduction == Reduction::sum || reduction == Reduction::product)) {
    a.engine().run_checked(reduction == Reduction::sum ? "sum" : "prod", call);
  } else {
    a.engine().run(call);
  }
  if (positions) out.storage().bounds = {0, length - 1};
  return out;
}

/// A position counts row-major through the reduced axes, so this order puts them last and adjacent.
Dims kept_axes_first(int rank, AxisSet axes) {
  Dims order;
  for (const bool reduced : {false, true}) {
    for (int axis = 0; axis < rank; ++axis) {
      if (axes[axis] == reduced) order.push_back(axis);
    }
  }
  return order;
}

}  // namespace

Tensor reduce(Reduction reduction, const Tensor& a, AxisSet axes, float divisor) {
  if (a.size() == 0) {
    Dims shape = a.shape();
    for (int axis = 0; axis < a.rank(); ++axis) shape[axis] = axes[axis] ? 1 : shape[axis];
    if (finds_positions(reduction)) return Tensor::empty(a.engine(), shape, Type::int64);
    return filled(a.engine(), shape, reduction == Reduction::product ? 1 : 0 / divisor,
                  result_type(reduction, a.type()));
  }
  // Reducing in memory order spares a transposed tensor a copy. Positions and exact integers must take a single pass.
  const bool in_one_pass = finds_positions(reduction) || is_integer(a.type());
  const Dims order = in_one_pass && axes.count() > 1 ? kept_axes_first(a.rank(), axes) : a.layout().memory_order();
  Tensor result = packed(a.alias(a.layout().permuted(order)));
  const auto is_reduced = [&](int axis) { return axes[order[axis]] && result.shape()[axis] > 1; };
  const auto end_of_next_run = [&](int axis) {
    while (axis > 0 && !is_reduced(axis - 1)) --axis;
    return axis;
  };

  // One pass for each run of adjacent axes, and one even where nothing is left to reduce.
  int last = end_of_next_run(a.rank());
  do {
    int first = last;
    while (first > 0 && (is_reduced(first - 1) || result.shape()[first - 1] == 1)) --first;
    const int next = end_of_next_run(first);
    result = reduce_run(reduction, result, first, last, next == 0 ? divisor : 1);
    last = next;
  } while (last > 0);
  result = packed(result.alias(result.layout().permuted(inverse_of(order))));
  return result.alias(Layout::contiguous(result.shape()));
}

Tensor sum_to_shape(const Tensor& a, const Dims& shape) {
  if (a.shape() == shape) return a;
  AxisSet axes;
  for (int axis = 0, own = shape.size() - a.rank(); axis < a.rank(); ++axis, ++own) {
    axes[axis] = a.shape()[axis] != (own < 0 ? 1 : shape[own]);
  }
  return with_shape(axes.any() ? reduce(Reduction::sum, a, axes) : a, shape);
}

Tensor with_shape(const Tensor& a, const Dims& shape) {
  if (const auto layout = a.layout().reshaped(shape)) return a.alias(*layout);
  return copy_of(a).alias(Layout::contiguous(shape));
}

}  // namespace libgpu::tensor
