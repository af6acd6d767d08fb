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
  return track(with_shape(reduce(reduction, as_number(a), plan.axes, divisor), plan.after), name, {a}, {},
               [=](const Tensor& gradient, int, auto) {
                 return plan.spread(divisor == 1 ? gradient : apply<formulas::Div>(gradient, divisor));
               });
}

Tensor extreme(const char* name, Reduction reduction, const Tensor& a, const Plan& plan) {
  if (plan.count == 0) fail(Status::bad_argument, "{}: an axis of the shape {} is empty", name, a.shape().text());
  return with_shape(reduce(reduction, as_number(a), plan.axes), plan.after);
}

/// Equal extremes share the gradient.
Tensor extreme_value(const char* name, Reduction reduction, const Tensor& a, const Plan& plan) {
  const Tensor out = convert(extreme(name, reduction, a, plan), a.type());
  return track(out, name, {a}, {a, out}, [=](const Tensor& gradient, int, std::span<const Tensor> saved) {
    const Tensor is_extreme = mapped<formulas::IsExtreme>(saved[0], plan.spread(saved[1]));
    const Tensor share =
        mapped<formulas::Div>(with_shape(gradient, plan.kept), reduce(Reduction::sum, is_extreme, plan.axes));
    return mapped<formulas::Mul>(is_extreme, share);
  });
}

Tensor has_any(const Tensor& a, const Plan& plan) {
  const Tensor ones = convert(convert(a, Type::boolean), Type::float32);
  return convert(with_shape(reduce(Reduction::sum, ones, plan.axes), plan.after), Type::boolean);
}

/// The means, and the sums of squared deviations from them over `divisor`. The reduced axes stay, with length 1.
std::pair<Tensor, Tensor> moments_of(const Tensor& a, const Plan& plan, float divisor) {
  Engine& engine = a.engine();
  // One thread takes each row of a norm on the CPU, so a very long row is better reduced.
  constexpr Index shortest_row = 16;
  const Index longest_row = lesser_of(engine.kernels().largest_norm_group(false), 1 << 15);
  const int first = a.rank() - static_cast<int>(plan.axes.count());
  const bool of_rows = (plan.axes >> first).count() == plan.axes.count() && a.layout().is_contiguous() && a.size() > 0;
  if (of_rows && engine.has(Routine::norm) && plan.count >= shortest_row && plan.count <= longest_row) {
    const Tensor means = Tensor::empty(engine, plan.kept);
    const Tensor variances = Tensor::empty(engine, plan.kept);
    engine.run(FusedCall(NormCall{1, means.size(), plan.count, false, true, 0, a.input(), nullptr, nullptr,
                                  means.output(), variances.output(), nullptr}));
    return {means, mapped<formulas::Mul>(variances, static_cast<float>(plan.count) / divisor)};
  }
  const Tensor means = reduce(Reduction::mean, a, plan.axes, static_cast<float>(plan.count));
  return {means, reduce(Reduction::sum, mapped<formulas::SquaredError>(a, means), plan.axes, divisor)};
}

}  // namespace

Tensor sum(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return total("sum", Reduction::sum, a, {"sum", a.shape(), axes, keep_axes}, 1);
}

Tensor mean(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  const Plan plan("mean", a.shape(), axes, keep_axes);
  return total("mean", Reduction::mean, a, plan, static_cast<float>(plan.count));
}

Tensor prod(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  const Plan plan("prod", a.shape(), axes, keep_axes);
  // An element's slope is the product of the others, which is 0 if any of those is.
  return track(with_shape(reduce(Reduction::product, as_number(a), plan.axes), plan.after), "prod", {a}, {a},
               [=](const Tensor& gradient, int, std::span<const Tensor> saved) {
                 const Tensor is_zero = mapped<formulas::IfEqual>(saved[0], 0.0F, 1.0F);
                 const Tensor factors = mapped<formulas::Add>(saved[0], is_zero);
                 const Tensor whole = mapped<formulas::Mul>(reduce(Reduction::product, factors, plan.axes),
                                                            with_shape(gradient, plan.kept));
                 return mapped<formulas::IfEqual>(is_zero, reduce(Reduction::sum, is_zero, plan.axes),
                                                  mapped<formulas::Div>(whole, factors));
               });
}

Tensor var(const Tensor& a, std::span<const Index> axes, bool keep_axes, Index correction) {
  const Plan plan("var", a.shape(), axes, keep_axes);
  require(correction >= 0, "var: the correction is {}; it must not be negative", correction);
  const auto divisor = static_cast<float>(greater_of(plan.count - correction, 0));
  const Tensor values = as_float("var", a);
  const auto [centre, out] = moments_of(values, plan, divisor);
  return track(with_shape(out, plan.after), "var", {a}, {values, centre},
               [=](const Tensor& gradient, int, std::span<const Tensor> saved) {
                 return mapped<formulas::ScaledDifference>(
                     saved[0], saved[1], mapped<formulas::Mul>(with_shape(gradient, plan.kept), 2 / divisor));
               });
}

Tensor max(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return extreme_value("max", Reduction::max, a, {"max", a.shape(), axes, keep_axes});
}

Tensor min(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return extreme_value("min", Reduction::min, a, {"min", a.shape(), axes, keep_axes});
}

Tensor argmax(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return extreme("argmax", Reduction::argmax, a, {"argmax", a.shape(), axes, keep_axes});
}

Tensor argmin(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return extreme("argmin", Reduction::argmin, a, {"argmin", a.shape(), axes, keep_axes});
}

Tensor any(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return has_any(a, {"any", a.shape(), axes, keep_axes});
}

Tensor all(const Tensor& a, std::span<const Index> axes, bool keep_axes) {
  return logical_not(has_any(logical_not(a), {"all", a.shape(), axes, keep_axes}));
}

}  // namespace libgpu::tensor
