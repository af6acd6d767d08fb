// Either loss of one sample, by a group of adjacent lanes. Beside what loss.hpp asks of a Row, these have:
//
//   for_each(visit)   Calls visit(i, output's number, output) for this lane's outputs.
//   total(value)      The sum of a value over the group.
#pragma once

#include "libgpu/cuda/grid.cuh"
#include "libgpu/mlp/loss.hpp"
#include "libgpu/mlp/pick.hpp"

namespace libgpu::mlp {

/// Outputs in memory, which a warp shares.
struct WarpRow {
  const float* outputs;
  int count;

  __device__ void for_each(const auto& visit) const {
    for (int i = static_cast<int>(threadIdx.x) % cuda::warp_size; i < count; i += cuda::warp_size)
      visit(i, i, outputs[i]);
  }
  [[nodiscard]] __device__ float max() const {
    float most = -INFINITY;
    for_each([&](int, int, float output) { most = fmaxf(most, output); });
    return cuda::max_lanes(most);
  }
  [[nodiscard]] __device__ float sum(const auto& f) const {
    float own = 0;
    for_each([&](int, int, float output) { own += f(output); });
    return total(own);
  }
  [[nodiscard]] __device__ float term(int i, const auto& f) const { return f(outputs[i]); }
  __device__ static float total(float value) { return cuda::sum_lanes(value); }
  __device__ static float divide(float a, float b) { return a / b; }
};

/// Outputs in registers, four for each of `Lanes` lanes.
template <int Lanes>
struct QuadRow {
  float outputs[4];
  int count;
  float terms[4] = {};  ///< Set by sum().

  __device__ void for_each(const auto& visit) const {
    const int first = static_cast<int>(threadIdx.x) % Lanes * 4;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (first + i < count) visit(i, first + i, outputs[i]);
    }
  }
  [[nodiscard]] __device__ float max() const {
    float most = -INFINITY;
    for_each([&](int, int, float output) { most = fmaxf(most, output); });
    return cuda::max_lanes(most, Lanes);
  }
  __device__ float sum(const auto& f) {
    for_each([&](int i, int, float output) { terms[i] = f(output); });
    return total((terms[0] + terms[1]) + (terms[2] + terms[3]));
  }
  [[nodiscard]] __device__ float term(int i, const auto& /*f*/) const { return terms[i]; }
  __device__ static float total(float value) { return cuda::sum_lanes(value, Lanes); }
  __device__ static float divide(float a, float b) { return __fdividef(a, b); }
};

/// Writes a sample's weighted loss, and its part of the gradient of the mean over `batch` samples. The whole warp calls
/// it. A group of lanes that has no sample gives a row with no outputs.
template <class Row>
__device__ void sample_loss(const GoalsView& goals, Pick pick, Row row, int batch, float* errors, float* loss) {
  const float weight = goals.weights == nullptr ? 1 : goals.weights[pick.row];
  const float share = Row::divide(weight, static_cast<float>(batch));
  if (goals.targets == nullptr) {
    const CrossEntropy entropy(row);
    float logit = 0;
    bool has_label = false;
    row.for_each([&](int i, int c, float output) {
      errors[c] = share * entropy.gradient(i, c == pick.label ? 1.0F : 0.0F);
      logit = c == pick.label ? output : logit;
      has_label = has_label || c == pick.label;
    });
    if (has_label) *loss = weight * entropy.value(logit);
    return;
  }
  float value = 0;
  bool has_first = false;
  row.for_each([&](int, int c, float output) {
    const SquaredError term(output, goals.targets[(Index{pick.row} * row.count) + c], row.count);
    errors[c] = share * term.gradient;
    value += term.value;
    has_first = has_first || c == 0;
  });
  value = Row::total(value);
  if (has_first) *loss = weight * value;
}

}  // namespace libgpu::mlp
