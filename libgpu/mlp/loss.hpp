// The loss of one sample and its gradient, written once for the CPU, both GPU kernels and prediction.
//
// Cross-entropy sees the network's outputs for the sample through a Row, which hides how they are stored and which
// threads share them. Where several threads do, all of them construct the loss together. A Row has these members:
//
//   max()         The largest output.
//   sum(f)        The sum of f(output) over all outputs. The row may keep the terms.
//   term(i, f)    f of this thread's output i, which the last sum() may have kept.
//   divide(a, b)  A static a / b, which may be a fast approximation.
#pragma once

#include <cmath>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::mlp {

/// Softmax cross-entropy. The largest logit is subtracted first (the log-sum-exp trick), so no exponential overflows.
/// Total is the type in which the row sums.
template <class Row, class Total = float>
class CrossEntropy {
 public:
  GPU_HOST_DEVICE explicit CrossEntropy(Row& logits)
      : logits_(logits), power_{logits.max()}, total_(logits.sum(power_)) {}

  /// The loss, given the logit of the sample's true class.
  [[nodiscard]] GPU_HOST_DEVICE float value(float label_logit) const {
    return logf(total_) - (label_logit - power_.most);
  }

  /// The derivative of the loss by this thread's logit i. `target` is 1 for the true class and 0 for the others.
  template <class Position>
  [[nodiscard]] GPU_HOST_DEVICE float gradient(Position i, float target) const {
    return Row::divide(logits_.term(i, power_), total_) - target;
  }

  /// A logit minus this is the logarithm of its class's probability.
  [[nodiscard]] Total log_sum_exp() const { return power_.most + std::log(total_); }

 private:
  struct Power {
    float most;
    GPU_HOST_DEVICE float operator()(float logit) const { return expf(logit - most); }
  };

  Row& logits_;
  Power power_;
  Total total_;
};

/// One output's term of half the mean squared error over `outputs` of them, and its derivative.
struct SquaredError {
  GPU_HOST_DEVICE SquaredError(float output, float target, Index outputs)
      : gradient((output - target) / static_cast<float>(outputs)), value(gradient * (output - target) / 2) {}

  float gradient;
  float value;
};

}  // namespace libgpu::mlp
