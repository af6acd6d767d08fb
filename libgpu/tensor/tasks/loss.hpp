// The cross-entropy of the rows of a contiguous matrix against their labels.
#pragma once

#include "libgpu/core/elementary.hpp"
#include "libgpu/tensor/tasks/selection.hpp"

namespace libgpu::tensor {

struct Labelled {
  struct Row {
    Index label;  ///< -1 for a row that does not count.
    float weight;
  };

  Indices labels;
  Index ignored;
  Source<float> class_weights;
  const float* log_probabilities;

  [[nodiscard]] GPU_HOST_DEVICE Row row(Index number) const {
    const Index label = labels.values[number] == ignored ? -1 : labels.at(number);
    return {label, label < 0 ? 0.0F : class_weights[label]};
  }
};

/// Writes each row's weighted loss, and after them each row's weight.
struct LabelLoss : Positions {
  Labelled rows;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const auto [label, weight] = rows.row(position);
    to[position] = label < 0 ? 0.0F : -weight * rows.log_probabilities[(position * rows.labels.limit) + label];
    to[count + position] = weight;
  }
};

/// The gradient with respect to the logits. The loop's operands are the matrix, the row, the column and the gradient
/// of the row's loss.
struct LabelLossGradient : Strided {
  Labelled rows;
  const float* loss_gradient;
  Source<float> divisor;
  float* to;

  [[nodiscard]] GPU_HOST_DEVICE Labelled::Row row_at(const Offsets& at) const {
    const auto [label, weight] = rows.row(at.of[1]);
    return {label, weight * loss_gradient[at.of[3]] / divisor[0]};
  }
  GPU_HOST_DEVICE void write(const Offsets& at, const Labelled::Row& row) const {
    write(at, row, rows.log_probabilities[at.of[0]]);
  }
  GPU_HOST_DEVICE void write(const Offsets& at, const Labelled::Row& row, float log_probability) const {
    const float error = exponential(log_probability) - (at.of[2] == row.label ? 1.0F : 0.0F);
    to[at.of[0]] = row.label < 0 ? 0.0F : error * row.weight;
  }
  GPU_HOST_DEVICE void operator()(const Offsets& at) const { write(at, row_at(at)); }
};

}  // namespace libgpu::tensor
