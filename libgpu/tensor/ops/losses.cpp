// The loss functions.
#include <array>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"
#include "libgpu/tensor/reduce.hpp"

namespace libgpu::tensor {
namespace {

using formulas::Add, formulas::Div, formulas::Mul;

Tensor reduced_loss(const Tensor& losses, LossReduction reduction) {
  if (reduction == LossReduction::none) return losses;
  return reduction == LossReduction::sum ? sum(losses) : mean(losses);
}

template <class Formula>
Tensor pointwise_loss(const Tensor& input, const Tensor& target, LossReduction reduction) {
  require(input.shape() == target.shape(), "{}: the input has shape {}, and the target has shape {}", Formula::name,
          input.shape().text(), target.shape().text());
  return reduced_loss(apply<Formula>(as_float(Formula::name, input), as_float(Formula::name, target)), reduction);
}

/// Each row's loss against targets that broadcast to the matrix of logits.
Tensor soft_losses(const Tensor& logits, const Operand& targets, const Tensor& class_weights) {
  const Tensor terms = apply<Mul>(log_softmax(logits, 1), targets);
  return apply<formulas::Neg>(sum(class_weights ? apply<Mul>(terms, class_weights) : terms, std::array{Index{1}}));
}

/// The loss of a matrix of logits against contiguous labels.
Tensor labelled_loss(const Tensor& logits, const Tensor& labels, const Tensor& class_weights, Index ignored,
                     float smoothing, LossReduction reduction) {
  Engine& engine = logits.engine();
  const Index rows = labels.size();
  const Index classes = logits.shape()[1];
  const auto labelled = [=](std::span<const Tensor> saved) {
    return Labelled{{saved[1].input<Index>(), 0, classes, saved[1].engine().fault()},
                    ignored,
                    source_of(saved[2], 1.0F),
                    saved[0].input()};
  };
  std::vector saved{log_softmax(logits.detached(), 1), labels, class_weights ? packed(class_weights) : Tensor(),
                    Tensor()};
  Tensor terms = Tensor::empty(engine, {2, rows});
  if (rows > 0) engine.run(Task(LabelLoss{{rows}, labelled(saved), terms.output()}));
  if (reduction != LossReduction::none) terms = reduce(Reduction::sum, terms, AxisSet(0b10));
  const Dims shape = reduction == LossReduction::none ? Dims{rows} : Dims();
  const Tensor total = with_shape(slice(terms, 0, 0, 1), shape);
  const Tensor divisor = saved[3] =
      reduction == LossReduction::mean ? with_shape(slice(terms, 0, 1, 2), shape) : Tensor();

  const auto derivative = [=](const Tensor& gradient, int, std::span<const Tensor> kept) {
    Tensor result = Tensor::empty(gradient.engine(), {rows, classes});
    if (result.size() == 0) return result;
    const std::array strides{result.strides(), Dims{1, 0}, Dims{0, 1},
                             Dims{gradient.rank() == 0 ? 0 : gradient.strides()[0], 0}};
    result.engine().run(Task(LabelLossGradient{over(make_loop(result.shape(), strides)), labelled(kept),
                                               gradient.input(), source_of(kept[3], 1.0F), result.output()}));
    return result;
  };
  Tensor loss =
      track(divisor ? mapped<Div>(total, divisor) : total, "cross_entropy", {logits}, std::move(saved), derivative);
  if (smoothing == 0) return loss;
  Tensor spread = masked_fill(soft_losses(logits, smoothing / static_cast<float>(classes), class_weights),
                              equal(labels, scalar_like(labels, ignored)), 0);
  if (reduction != LossReduction::none) spread = sum(spread);
  return apply<Add>(apply<Mul>(loss, 1 - smoothing), divisor ? apply<Div>(spread, divisor) : spread);
}

}  // namespace

Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const Tensor& class_weights, Index ignored_label,
                     float smoothing, LossReduction reduction) {
  constexpr auto name = "cross_entropy";
  check_same_context(name, logits, labels);
  require(smoothing >= 0 && smoothing <= 1, "cross_entropy: the smoothing is {}; it must be from 0 to 1", smoothing);
  const int class_axis = logits.rank() > 1 ? 1 : 0;
  Dims samples;
  Dims classes_last;
  for (int axis = 0; axis < logits.rank(); ++axis) {
    if (axis == class_axis) continue;
    samples.push_back(logits.shape()[axis]);
    classes_last.push_back(axis);
  }
  const bool is_soft = labels.type() == Type::float32 && labels.shape() == logits.shape();
  if (logits.rank() == 0 || (!is_soft && labels.shape() != samples)) {
    fail(Status::bad_argument,
         "cross_entropy: logits of shape {} need labels of that shape without the class axis, not {}; soft targets are "
         "float32 of the logits' shape",
         logits.shape().text(), labels.shape().text());
  }
  classes_last.push_back(class_axis);
  const Index classes = logits.shape()[class_axis];
  const Tensor checked = checked_parameter(name, "vector of class weights", class_weights, {classes}, "logits", logits);
  const Tensor weights = checked ? checked.detached() : checked;
  const auto as_matrix = [&](const Tensor& a) {
    return a.rank() == 2 ? a : reshape(permute(a, classes_last.span()), {samples.product(), classes});
  };

  Tensor loss;
  if (is_soft) {
    Tensor targets = as_matrix(labels);
    if (smoothing > 0)
      targets = apply<Add>(apply<Mul>(targets, 1 - smoothing), smoothing / static_cast<float>(classes));
    loss = reduced_loss(soft_losses(as_matrix(logits), targets, weights), reduction);
  } else {
    check_indices(name, labels, 0, classes, ignored_label);
    loss = labelled_loss(as_matrix(logits), packed(with_shape(labels, {labels.size()})), weights, ignored_label,
                         smoothing, reduction);
  }
  return reduction == LossReduction::none ? reshape(loss, samples) : loss;
}

Tensor mse_loss(const Tensor& input, const Tensor& target, LossReduction reduction) {
  return pointwise_loss<formulas::SquaredError>(input, target, reduction);
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, LossReduction reduction) {
  return pointwise_loss<formulas::BinaryCrossEntropy>(input, target, reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target, LossReduction reduction) {
  return pointwise_loss<formulas::BinaryCrossEntropyWithLogits>(logits, target, reduction);
}

}  // namespace libgpu::tensor
