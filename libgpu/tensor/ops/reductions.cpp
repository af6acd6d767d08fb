#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

struct Plan {
  Plan(const char* name, const Dims& shape, std::span<const Index> given, bool keep_axes)
      : axes(axes_of(name, given, shape)), before(shape) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      kept.push_back(axes[axis] ? 1 : shape[axis]);
      if (keep_axes || !axes[axis]) after.push_back(kept[axis]);
      if (axes[axis]) count *= shape[axis];
    }
  }

  /// A result or its gradient, repeated over the reduced axes.
  [[nodiscard]] Tensor spread(const Tensor& result) const {
    const Tensor full = with_shape(result, kept);
    return full.alias({before, full.layout().broadcast_strides(before), full.layout().offset});
  }

  AxisSet axes;
  Dims before;
  Dims kept;  ///< With the reduced axes at length 1.
  Dims after;
  Index count = 1;  ///< How many values are reduced into each result.
};

Tensor total(const char* name, Reduction reduction, const Tensor& a, const Plan& plan, float divisor) {
  return track(with_shape(reduce(reduction, a, plan.axes, divisor), plan.after), name, {a}, {},
               [=](const Tensor& gradient, int, auto) {
                 return plan.spread(divisor == 1 ? gradient : apply<formulas::Div>(gradient, divisor));
               });
}

Tensor extreme(const char* name, Reduction reduction, const Tensor& a, const Plan& plan) {
  if (plan.count == 0) fail(Status::bad_argument, "{}: an axis of the shape {} is empty", name, a.shape().text());
  return with_shape(reduce(reduction, a, plan.axes), plan.after);
}

}  // namespace

Tensor sum(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return total("sum", Reduction::sum, a, {"sum", a.shape(), axes, keep_axes}, 1);
}

Tensor mean(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  const Plan plan("mean", a.shape(), axes, keep_axes);
  return total("mean", Reduction::mean, a, plan, static_cast<float>(plan.count));
}

Tensor max(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  const Plan plan("max", a.shape(), axes, keep_axes);
  const Tensor out = extreme("max", Reduction::max, a, plan);
  // Equal maxima share the gradient.
  return track(out, "max", {a}, {a, out}, [=](const Tensor& gradient, int, std::span<const Tensor> saved) {
    const Tensor is_maximum = apply<formulas::IsMaximum>(saved[0], plan.spread(saved[1]));
    const Tensor share =
        apply<formulas::Div>(with_shape(gradient, plan.kept), reduce(Reduction::sum, is_maximum, plan.axes));
    return apply<formulas::Mul>(is_maximum, share);
  });
}

Tensor argmax(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return extreme("argmax", Reduction::argmax, a, {"argmax", a.shape(), axes, keep_axes});
}

}  // namespace libgpu::tensor
