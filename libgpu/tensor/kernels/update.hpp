// An optimiser's step, with PyTorch's formulas, once for both backends.
#pragma once

#include <cmath>
#include <type_traits>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::tensor {

/// Adam's step counter. It lives on the device, so that each replay of a recording advances it.
struct StepCount {
  Index steps;
  float first_correction;  ///< Adam's bias corrections of the first and second moments.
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

enum class UpdateForm : std::uint8_t { plain, momentum, adam };

/// Calls body with the form as a compile-time constant.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class Body>
GPU_HOST_DEVICE void with_form(UpdateForm form, const Body& body) {
  if (form == UpdateForm::plain) return body(std::integral_constant<UpdateForm, UpdateForm::plain>());
  if (form == UpdateForm::momentum) return body(std::integral_constant<UpdateForm, UpdateForm::momentum>());
  body(std::integral_constant<UpdateForm, UpdateForm::adam>());
}

/// The coefficients that all elements share in one step.
struct Stepper {
  float size;   ///< The learning rate, with Adam's first correction.
  float kept;   ///< The factor that decoupled weight decay leaves of a weight.
  float decay;  ///< Weight decay as a term of the gradient.
  float beta1;  ///< Or the momentum of SGD.
  float one_minus_beta1;
  float beta2;
  float one_minus_beta2;
  float correction;
  float epsilon;

  [[nodiscard]] GPU_HOST_DEVICE float normalised(float first, float second) const {
#ifdef __CUDA_ARCH__
    // These approximations are within two units in the last place. Exact ones would take most of a fused MLP step.
    float root = 0;
    asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(second));
    return __fdividef(first, (root * correction) + epsilon);
#else
    return first / ((sqrtf(second) * correction) + epsilon);
#endif
  }

  /// Updates element i. A form never reads or writes the arrays that it does not use, so they may be null.
  template <UpdateForm Form>
  GPU_HOST_DEVICE void apply(float* values, float gradient, float* first, float* second, Index i) const {
    float move = decay == 0 ? gradient : gradient + (decay * values[i]);
    if constexpr (Form == UpdateForm::momentum) move = first[i] = (beta1 * first[i]) + move;
    if constexpr (Form == UpdateForm::adam) {
      first[i] += one_minus_beta1 * (move - first[i]);
      second[i] = (beta2 * second[i]) + (one_minus_beta2 * move * move);
      move = normalised(first[i], second[i]);
    }
    values[i] = (kept * values[i]) - (size * move);
  }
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

  [[nodiscard]] GPU_HOST_DEVICE Stepper stepper(float rate, const StepCount& count) const {
    return {.size = adam ? rate * count.first_correction : rate,
            .kept = 1 - (rate * decoupled_decay),
            .decay = gradient_decay,
            .beta1 = static_cast<float>(momentum),
            .one_minus_beta1 = static_cast<float>(1 - momentum),
            .beta2 = static_cast<float>(beta2),
            .one_minus_beta2 = static_cast<float>(1 - beta2),
            .correction = count.second_correction,
            .epsilon = epsilon};
  }

  [[nodiscard]] GPU_HOST_DEVICE Stepper stepper_for(const Parameter& parameter) const {
    return stepper(*learning_rate, adam ? *parameter.count : StepCount{});
  }
  [[nodiscard]] GPU_HOST_DEVICE UpdateForm form_of(const Parameter& parameter) const {
    return adam ? UpdateForm::adam : (parameter.first == nullptr ? UpdateForm::plain : UpdateForm::momentum);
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
