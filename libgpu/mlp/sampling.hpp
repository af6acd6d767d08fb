// Everything that a training run draws from its seed.
#pragma once

#include "libgpu/mlp/data/dataset.hpp"
#include "libgpu/mlp/network.hpp"

namespace libgpu::mlp {

/// A stratified split: moves a share of each class out of `rows`, and returns those. Every class keeps a row.
/// Without `labels`, all rows are of one class.
Rows hold_back(Rows& rows, const Column* labels, double share, std::uint64_t seed);

/// Stratified folds of `size` rows each, one fold after another. Each is in random order.
std::vector<std::int32_t> deal_folds(std::vector<Pick> picks, Index folds, Index size, std::uint64_t seed);
/// `count` different numbers below `bound`, in random order.
std::vector<std::int32_t> draw_places(Index count, Index bound, std::uint64_t seed);

/// Weights that are uniform within sqrt(2 / fan-in) of zero, and biases of zero.
std::vector<float> random_weights(const Topology& topology, std::uint64_t seed);

/// The samples in the epoch's order, followed by its first `batch` again. Those fill up the last batch, since a few
/// samples alone would take a whole step on their noisy gradient. Without a seed they are not shuffled.
std::vector<Pick> epoch_order(std::vector<Pick> picks, std::optional<std::uint64_t> seed, Index epoch, Index batch);

}  // namespace libgpu::mlp
