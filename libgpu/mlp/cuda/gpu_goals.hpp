// The samples' weights and targets on a GPU.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/mlp/examples.hpp"

namespace libgpu::mlp {

struct GpuGoals {
  GpuGoals(Context& context, const Goals& goals)
      : weights(context.upload(goals.weights, "the samples' weights")),
        targets(context.upload(goals.targets, "the targets")) {}

  [[nodiscard]] GoalsView view() const {
    return {weights.size() == 0 ? nullptr : weights.data(), targets.size() == 0 ? nullptr : targets.data()};
  }

  Buffer<float> weights;
  Buffer<float> targets;
};

}  // namespace libgpu::mlp
