// Softmax and its logarithm.
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

using formulas::Div, formulas::Exp, formulas::Log, formulas::Mul, formulas::Sub;

Tensor sum_along(const Tensor& a, int axis) { return reduce(Reduction::sum, a, AxisSet().set(axis)); }

/// The softmax or its logarithm, without autograd.
Tensor normalise(const Tensor& a, int axis, bool logarithm) {
  const auto untracked = without_gradients(a.engine());
  const Index length = a.shape()[axis];
  if (a.size() == 0) return Tensor::empty(a.engine(), a.shape());
  if (a.engine().has(Routine::any_softmax) && length <= INT32_MAX) {
    const Tensor values = packed(as_float("softmax", a));
    Tensor out = Tensor::empty(a.engine(), a.shape());
    a.engine().run(SoftmaxCall{values.input(), out.output(), a.shape().product(0, axis), static_cast<int>(length),
                               logarithm, a.shape().product(axis + 1)});
    return out;
  }
  if (length > SoftmaxCall::longest) {
    // Too long to stay in registers, and long enough to spread over the whole device.
    const Tensor shifted = apply<Sub>(a, reduce(Reduction::max, as_float("softmax", a), AxisSet().set(axis)));
    const Tensor powers = apply<Exp>(shifted);
    const Tensor total = sum_along(powers, axis);
    return logarithm ? apply<Sub>(shifted, apply<Log>(total)) : apply<Div>(powers, total);
  }
  const Tensor rows = packed(transpose(as_float("softmax", a), axis, -1));
  const Tensor out = Tensor::empty(a.engine(), rows.shape());
  a.engine().run(SoftmaxCall{rows.input(), out.output(), a.size() / length, static_cast<int>(length), logarithm});
  return packed(transpose(out, axis, -1)).alias(Layout::contiguous(a.shape()));
}

}  // namespace

Tensor softmax(const Tensor& a, Index axis) {
  const int along = axis_of("softmax", axis, a.shape());
  const Tensor out = normalise(a, along, false);
  return track(out, "softmax", {a}, {out}, [along](const Tensor& gradient, int, std::span<const Tensor> saved) {
    return mapped<formulas::ScaledDifference>(gradient, sum_along(mapped<Mul>(gradient, saved[0]), along), saved[0]);
  });
}

Tensor log_softmax(const Tensor& a, Index axis) {
  const int along = axis_of("log_softmax", axis, a.shape());
  const Tensor out = normalise(a, along, true);
  return track(out, "log_softmax", {a}, {out}, [along](const Tensor& gradient, int, std::span<const Tensor> saved) {
    return mapped<formulas::LogSoftmaxGradient>(saved[0], sum_along(gradient, along), gradient);
  });
}

}  // namespace libgpu::tensor
