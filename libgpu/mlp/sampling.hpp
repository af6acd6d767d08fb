// Everything that a training run draws from its seed.
#pragma once

#include "libgpu/mlp/model.hpp"

namespace libgpu::mlp {

/// A stratified split: moves a share of each class out of `rows`, and returns those. Every class keeps a row.
Rows hold_back(Rows& rows, const Column& labels, double share, std::uint64_t seed);

/// Weights that are uniform within sqrt(2 / fan-in) of zero, and biases of zero.
std::vector<float> random_weights(const Topology& topology, std::uint64_t seed);

/// The samples in the epoch's order, followed by its first `batch` again. Those fill up the last batch, since a few
/// samples alone would take a whole step on their noisy gradient.
std::vector<Pick> epoch_order(std::vector<Pick> picks, const Settings& settings, Index epoch, Index batch);

}  // namespace libgpu::mlp
