// Backpropagation in float64, a sample at a time, as a textbook gives it.
#pragma once

#include <span>
#include <vector>

#include "gpu/mlp.h"

namespace reference {

struct Layer {
  std::vector<double> weights;  ///< [units, inputs]
  std::vector<double> bias;
};
using Network = std::vector<Layer>;

std::vector<double> probabilities(const Network& network, std::span<const float> input);

/// Through the rows in their order; the first ones fill up the last batch. Returns each epoch's mean loss.
std::vector<double> train(Network& network, std::span<const float> inputs, std::span<const int64_t> labels,
                          const gpu_mlp_options& options);

}  // namespace reference
