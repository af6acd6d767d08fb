// Softmax, its logarithm and the loss built on it.
#include "libgpu/core/fail.hpp"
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

/// The mean cross-entropy of a matrix of logits, whose labels are contiguous.
Tensor mean_loss(const Tensor& logits, const Tensor& labels) {
  const auto rows = static_cast<float>(labels.size());
  const Tensor log_probabilities = normalise(logits, 1, true);
  const Tensor picked = select(log_probabilities, 1, with_shape(labels, {labels.size(), 1}));
  return track(with_shape(reduce(Reduction::sum, picked, AxisSet(0b11), -rows), {}), "cross_entropy", {logits},
               {log_probabilities, labels}, [rows](const Tensor& gradient, int, std::span<const Tensor> saved) {
                 Engine& engine = gradient.engine();
                 Tensor result = Tensor::empty(engine, saved[0].shape());
                 const Index classes = result.shape()[1];
                 if (result.size() == 0) return result;
                 engine.run(Task(CrossEntropyGradient{{result.size()},
                                                      FastDivisor(classes),
                                                      rows,
                                                      {saved[1].input<Index>(), classes, engine.fault()},
                                                      saved[0].input(),
                                                      gradient.input(),
                                                      result.output()}));
                 return result;
               });
}

}  // namespace

Tensor softmax(const Tensor& a, Index axis) {
  const int along = axis_of("softmax", axis, a.shape());
  const Tensor out = normalise(a, along, false);
  return track(out, "softmax", {a}, {out}, [along](const Tensor& gradient, int, std::span<const Tensor> saved) {
    return apply<Mul>(saved[0], apply<Sub>(gradient, sum_along(apply<Mul>(gradient, saved[0]), along)));
  });
}

Tensor log_softmax(const Tensor& a, Index axis) {
  const int along = axis_of("log_softmax", axis, a.shape());
  const Tensor out = normalise(a, along, true);
  return track(out, "log_softmax", {a}, {out}, [along](const Tensor& gradient, int, std::span<const Tensor> saved) {
    return apply<Sub>(gradient, apply<Mul>(apply<Exp>(saved[0]), sum_along(gradient, along)));
  });
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels) {
  check_same_context("cross_entropy", logits, labels);
  const int class_axis = logits.rank() > 1 ? 1 : 0;
  Dims expected;
  Dims classes_last;
  for (int axis = 0; axis < logits.rank(); ++axis) {
    if (axis == class_axis) continue;
    expected.push_back(logits.shape()[axis]);
    classes_last.push_back(axis);
  }
  if (logits.rank() == 0 || labels.shape() != expected) {
    fail(Status::bad_argument,
         "cross_entropy: logits of shape {} need labels of that shape without the class axis, not {}",
         logits.shape().text(), labels.shape().text());
  }
  classes_last.push_back(class_axis);
  const Index classes = logits.shape()[class_axis];
  check_indices("cross_entropy", labels, classes);
  return mean_loss(
      logits.rank() == 2 ? logits : reshape(permute(logits, classes_last.span()), {labels.size(), classes}),
      packed(labels));
}

}  // namespace libgpu::tensor
