#include "libgpu/cipher/solve/islands.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace libgpu::cipher {
namespace {

/// Calls visit(ranked) with each island's costs and numbers, the cheapest first.
template <class Visit>
void for_each_island(std::span<const Index> costs, int island_size, const Visit& visit) {
  const auto chains = static_cast<int>(costs.size());
  std::vector<std::pair<Index, int>> ranked;
  for (int first = 0; first < chains; first += island_size) {
    ranked.clear();
    for (int chain = first; chain < std::min(first + island_size, chains); ++chain)
      ranked.emplace_back(costs[chain], chain);
    std::ranges::sort(ranked);
    visit(ranked);
  }
}

}  // namespace

int island_size_for(Index chains) { return static_cast<int>(std::clamp<Index>(chains / 64, 32, 256)); }

std::vector<CopyChains::Pair> selection_by(std::span<const Index> costs, int island_size) {
  std::vector<CopyChains::Pair> pairs;
  for_each_island(costs, island_size, [&](const auto& ranked) {
    for (std::size_t i = 0; i < ranked.size() / 4; ++i)
      pairs.push_back({.from = ranked[i].second, .to = ranked[ranked.size() - 1 - i].second});
  });
  return pairs;
}

std::vector<int> ranking_by(std::span<const Index> costs, int island_size) {
  std::vector<std::size_t> ranks(costs.size());
  for_each_island(costs, island_size, [&](const auto& ranked) {
    for (std::size_t i = 0; i < ranked.size(); ++i) ranks[ranked[i].second] = i;
  });
  std::vector<int> chains(costs.size());
  std::iota(chains.begin(), chains.end(), 0);
  std::ranges::sort(chains, {}, [&](int chain) { return std::tuple(ranks[chain], costs[chain], chain); });
  return chains;
}

void steer(std::span<int> heats, std::span<const Index> changes, double wanted, int island_size) {
  constexpr double gain = 0.4;
  for (std::size_t first = 0; first < heats.size(); first += island_size) {
    const std::size_t count = std::min<std::size_t>(island_size, heats.size() - first);
    const auto own = changes.subspan(first, count);
    const double mean = static_cast<double>(std::reduce(own.begin(), own.end())) / static_cast<double>(count);
    const double factor = 1 + (gain * (wanted - mean) / std::max({wanted, mean, 1.0}));
    for (int& heat : heats.subspan(first, count)) heat = static_cast<int>(heat * factor);
  }
}

}  // namespace libgpu::cipher
