#include "libgpu/ising/search/breeder.hpp"

#include <algorithm>
#include <numeric>

#include "libgpu/core/random.hpp"

namespace libgpu::ising {
namespace {

/// One child in so many has no parent, in case what suits longer runs was bred out by the short ones.
constexpr Index newcomer_interval = 6;

/// Positions below 5 are for the traits.
RandomStream draws_for(std::uint64_t seed, Index generation, Index place) {
  return {RandomStream(~seed, generation).bits(0), static_cast<std::uint64_t>(place)};
}

}  // namespace

Breeder::Breeder(Heredity heredity, Index count, std::uint64_t seed) : heredity_(std::move(heredity)), seed_(seed) {
  for (Index place = 0; place < count; ++place) traits_.push_back(newcomer(place, place));
}

Traits Breeder::newcomer(Index place, Index family) const {
  const auto& [low, high] = heredity_.families[family % std::ssize(heredity_.families)];
  const RandomStream random = draws_for(seed_, generation_, place);
  Traits traits{};
  for (std::size_t i = 0; i < traits.size(); ++i)
    traits[i] = low[i] + ((high[i] - low[i]) * static_cast<float>(random.uniform(i)));
  return traits;
}

void Breeder::breed(std::span<const double> scores) {
  ++generation_;
  const Index count = std::ssize(traits_);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  // The search wants the rare best and not the mean, so few are parents. Yet each score is mostly luck.
  const Index parents = std::min(count, std::max<Index>(12, count / 12));
  std::ranges::partial_sort(order, order.begin() + parents, {}, [&](Index at) { return std::pair(scores[at], at); });

  std::vector<Traits> children(count);
  for (Index place = 0; place < count; ++place) {
    if (place % newcomer_interval == newcomer_interval - 1) {
      children[place] = newcomer(place, place / newcomer_interval);
      continue;
    }
    const RandomStream random = draws_for(seed_, generation_, place);
    const Traits& parent = traits_[order[random.below(Traits().size(), parents)]];
    for (std::size_t i = 0; i < parent.size(); ++i) {
      children[place][i] = std::clamp(parent[i] + (heredity_.mutation[i] * random.centered(i)), heredity_.bounds.low[i],
                                      heredity_.bounds.high[i]);
    }
  }
  traits_ = std::move(children);
}

}  // namespace libgpu::ising
