// Softmax and its logarithm.
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

using formulas::Mul;

Tensor sum_along(const Tensor& a, int axis) { return reduce(Reduction::sum, a, AxisSet().set(axis)); }

/// The softmax or its logarithm, without autograd.
Tensor normalise(const Tensor& a, int axis, bool logarithm) {
  Tensor out = Tensor::empty(a.engine(), a.shape());
  if (a.size() == 0) return out;
  const Tensor values = packed(as_float("softmax", a));
  a.engine().run(SoftmaxCall{values.input(), out.output(), a.shape().product(0, axis), a.shape()[axis], logarithm,
                             a.shape().product(axis + 1)});
  return out;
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
