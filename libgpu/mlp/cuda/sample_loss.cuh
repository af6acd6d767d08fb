// Either loss of one sample, by a group of lanes.
#pragma once

#include "libgpu/cuda/grid.cuh"
#include "libgpu/mlp/loss.hpp"
#include "libgpu/mlp/pick.hpp"

namespace libgpu::mlp {

/// A Row of loss.hpp in memory, which `Lanes` adjacent lanes share.
template <int Lanes>
struct SharedRow {
  const float* outputs;
  int count;
  int lane;

  [[nodiscard]] __device__ float max() const {
    float most = -INFINITY;
    for (int i = lane; i < count; i += Lanes) most = fmaxf(most, outputs[i]);
    return cuda::max_lanes(most, Lanes);
  }
  [[nodiscard]] __device__ float sum(const auto& f) const {
    float total = 0;
    for (int i = lane; i < count; i += Lanes) total += f(outputs[i]);
    return cuda::sum_lanes(total, Lanes);
  }
  [[nodiscard]] __device__ float term(int i, const auto& f) const { return f(outputs[i]); }
  __device__ static float divide(float a, float b) { return a / b; }
};

/// Writes a sample's weighted loss, and its part of the gradient of the mean over `batch` samples. The whole warp calls
/// it. A group of lanes that has no sample gives 0 `classes`.
template <int Lanes>
__device__ void sample_loss(const GoalsView& goals, Pick pick, const float* outputs, int classes, Index batch,
                            float* errors, float* loss) {
  const int lane = static_cast<int>(threadIdx.x) % Lanes;
  const float weight = goals.weights == nullptr ? 1 : goals.weights[pick.row];
  const float share = weight / static_cast<float>(batch);
  if (goals.targets == nullptr) {
    const SharedRow<Lanes> row{outputs, classes, lane};
    const CrossEntropy entropy(row);
    for (int c = lane; c < classes; c += Lanes) {
      errors[c] = share * entropy.gradient(c, c == pick.label ? 1.0F : 0.0F);
      if (c == pick.label) *loss = weight * entropy.value(outputs[c]);
    }
    return;
  }
  float value = 0;
  for (int c = lane; c < classes; c += Lanes) {
    const SquaredError term(outputs[c], goals.targets[(Index{pick.row} * classes) + c], classes);
    errors[c] = share * term.gradient;
    value += term.value;
  }
  value = cuda::sum_lanes(value, Lanes);
  if (lane == 0 && classes > 0) *loss = weight * value;
}

}  // namespace libgpu::mlp
