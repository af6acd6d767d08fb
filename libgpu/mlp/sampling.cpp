#include "libgpu/mlp/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "libgpu/core/random.hpp"

namespace libgpu::mlp {
namespace {

/// The random streams of a seed. Each epoch has one of its own.
enum Stream : std::uint8_t { weights_stream, holdout_stream, first_epoch_stream };

/// The Fisher-Yates shuffle.
template <class T>
void shuffle(std::vector<T>& items, const RandomStream& random) {
  for (Index i = 1; i < std::ssize(items); ++i) std::swap(items[i], items[random.below(i, i + 1)]);
}

}  // namespace

Rows hold_back(Rows& rows, const Column* labels, double share, std::uint64_t seed) {
  if (share == 0) return {};
  shuffle(rows, {seed, holdout_stream});
  std::map<std::string, Rows> by_class;
  for (const Index row : rows) by_class[labels == nullptr ? "" : labels->key(row)].push_back(row);
  Rows held;
  rows.clear();
  for (const auto& [name, members] : by_class) {
    const Index count =
        std::min<Index>(std::llround(share * static_cast<double>(members.size())), std::ssize(members) - 1);
    held.insert(held.end(), members.begin(), members.begin() + count);
    rows.insert(rows.end(), members.begin() + count, members.end());
  }
  std::ranges::sort(rows);
  std::ranges::sort(held);
  return held;
}

std::vector<std::int32_t> deal_folds(std::vector<Pick> picks, Index folds, Index size, std::uint64_t seed) {
  shuffle(picks, {seed, holdout_stream});
  std::ranges::stable_sort(picks, {}, &Pick::label);
  std::vector<std::int32_t> held;
  const std::vector<std::int32_t> places = draw_places(size, size, seed);
  for (Index fold = 0; fold < folds; ++fold) {
    for (const Index place : places)
      held.push_back(picks[((place * folds) + fold) * std::ssize(picks) / (folds * size)].row);
  }
  return held;
}

std::vector<std::int32_t> draw_places(Index count, Index bound, std::uint64_t seed) {
  std::vector<std::int32_t> places(bound);
  std::iota(places.begin(), places.end(), 0);
  shuffle(places, {seed, holdout_stream});
  places.resize(count);
  return places;
}

std::vector<float> random_weights(const Topology& topology, std::uint64_t seed) {
  const RandomStream random(seed, weights_stream);
  std::vector<float> weights(topology.size());
  std::uint64_t draws = 0;
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const Index inputs = topology.widths[layer];
    const float bound = std::sqrt(2 / static_cast<float>(inputs));
    float* row = weights.data() + topology.offset(layer);
    for (Index unit = 0; unit < topology.widths[layer + 1]; ++unit, row += padded(inputs)) {
      std::generate_n(row, inputs, [&] { return bound * random.centered(draws++); });
    }
  }
  return weights;
}

std::vector<Pick> epoch_order(std::vector<Pick> picks, std::optional<std::uint64_t> seed, Index epoch, Index batch) {
  if (seed) shuffle(picks, {*seed, static_cast<std::uint64_t>(first_epoch_stream + epoch)});
  picks.resize(picks.size() + batch);
  std::copy_n(picks.begin(), batch, picks.end() - batch);
  return picks;
}

}  // namespace libgpu::mlp
