// An optimiser's step, with PyTorch's formulas, once for both backends.
#pragma once

#include <cmath>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::tensor {

/// On the device, so that a replay moves on too.
struct StepCount {
  Index steps;
  float first_correction;  ///< Of Adam's bias towards its start at zero.
  float second_correction;
};

struct Parameter {
  Index size;
  float* values;
  const float* gradient;
  float* first;   ///< The velocity, or Adam's mean gradient; null for plain SGD.
  float* second;  ///< Adam's mean square; null for SGD.
  StepCount* count;
};

struct UpdateRule {
  bool adam;
  double momentum;  ///< Adam's beta1.
  double beta2;
  float epsilon;
  float gradient_decay;  ///< Weight decay as a term of the gradient.
  float decoupled_decay;
  const float* learning_rate;  ///< On the device, so that a replay follows a schedule.

  GPU_HOST_DEVICE void advance(StepCount& count) const {
    const auto steps = static_cast<double>(++count.steps);
    count.first_correction = static_cast<float>(1 / (1 - pow(momentum, steps)));
    count.second_correction = static_cast<float>(1 / sqrt(1 - pow(beta2, steps)));
  }

  /// Calls each(update), where update(i) steps element i. What is the same for all is read once, before.
  template <class Each>
  GPU_HOST_DEVICE void step(const Parameter& parameter, const Each& each) const {
    const Parameter p = parameter;
    const float rate = *learning_rate;
    const float kept = 1 - (rate * decoupled_decay);
    const float decay = gradient_decay;
    const auto gradient = [=](Index i) { return decay == 0 ? p.gradient[i] : p.gradient[i] + (decay * p.values[i]); };
    if (adam) {
      const auto first_share = static_cast<float>(1 - momentum);
      const auto second_share = static_cast<float>(1 - beta2);
      const float size = rate * p.count->first_correction;
      const float correction = p.count->second_correction;
      each([=, least = epsilon](Index i) {
        const float g = gradient(i);
        const float first = p.first[i] += first_share * (g - p.first[i]);
        const float second = p.second[i] += second_share * ((g * g) - p.second[i]);
        p.values[i] = (kept * p.values[i]) - (size * first / ((sqrtf(second) * correction) + least));
      });
    } else if (p.first != nullptr) {
      each([=, inertia = static_cast<float>(momentum)](Index i) {
        const float velocity = p.first[i] = (inertia * p.first[i]) + gradient(i);
        p.values[i] = (kept * p.values[i]) - (rate * velocity);
      });
    } else {
      each([=](Index i) { p.values[i] = (kept * p.values[i]) - (rate * gradient(i)); });
    }
  }
};

/// Several parameters share a launch.
struct UpdateCall {
  static constexpr int most = 32;
  UpdateRule rule;
  int count;
  Parameter parameters[most];
};

}  // namespace libgpu::tensor
