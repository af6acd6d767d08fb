#include "libgpu/search/tuner.hpp"

#include <algorithm>
#include <numeric>

namespace libgpu::search {
namespace {

/// One in so many is drawn afresh, in case the short runs have removed the parameters that suit longer ones.
constexpr Index fresh_interval = 6;

/// The first positions of the stream are for the parameters, and the next one picks the parent.
RandomStream draws_for(std::uint64_t seed, Index generation, Index place) {
  return {RandomStream(~seed, generation).bits(0), static_cast<std::uint64_t>(place)};
}

}  // namespace

Tuner::Tuner(ParameterSpace space, Index count, std::uint64_t seed) : space_(std::move(space)), seed_(seed) {
  for (Index place = 0; place < count; ++place) parameters_.push_back(draw_fresh(place, place));
}

Parameters Tuner::draw_fresh(Index place, Index prior) const {
  const auto& [low, high] = space_.priors[prior % std::ssize(space_.priors)];
  const RandomStream random = draws_for(seed_, generation_, place);
  Parameters parameters{};
  for (std::size_t i = 0; i < parameters.size(); ++i)
    parameters[i] = low[i] + ((high[i] - low[i]) * static_cast<float>(random.uniform(i)));
  return parameters;
}

Parameters Tuner::median() const {
  std::vector<Parameters> all = parameters_;
  Parameters median{};
  const auto middle = all.begin() + (std::ssize(all) / 2);
  for (std::size_t i = 0; i < median.size(); ++i) {
    std::ranges::nth_element(all, middle, {}, [i](const Parameters& each) { return each[i]; });
    median[i] = (*middle)[i];
  }
  return median;
}

Parameters Tuner::mutated(Parameters parent, const RandomStream& random) const {
  for (std::size_t i = 0; i < parent.size(); ++i) {
    parent[i] =
        std::clamp(parent[i] + (space_.mutation[i] * random.centered(i)), space_.bounds.low[i], space_.bounds.high[i]);
  }
  return parent;
}

void Tuner::update(std::span<const double> scores) {
  ++generation_;
  const Index count = std::ssize(parameters_);
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  // The search wants the rare best and not the mean, so there are few parents.
  const Index parents = std::min(count, std::max(space_.least_parents, count / 12));
  std::ranges::partial_sort(order, order.begin() + parents, {}, [&](Index at) { return std::pair(scores[at], at); });

  std::vector<Parameters> children(count);
  for (Index place = 0; place < count; ++place) {
    if (place % fresh_interval == fresh_interval - 1) {
      children[place] = draw_fresh(place, place / fresh_interval);
      continue;
    }
    const RandomStream random = draws_for(seed_, generation_, place);
    children[place] = mutated(parameters_[order[random.below(Parameters().size(), parents)]], random);
  }
  parameters_ = std::move(children);
}

}  // namespace libgpu::search
