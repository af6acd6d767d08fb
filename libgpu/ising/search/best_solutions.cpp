#include "libgpu/ising/search/best_solutions.hpp"

#include <algorithm>
#include <numeric>

#include "libgpu/ising/search/local_search.hpp"

namespace libgpu::ising {

BestSolutions::BestSolutions(const Problem& problem, Index capacity, SimdLevel simd)
    : problem_(problem), simd_(simd), sign_(problem.cost_sign()), pool_(capacity) {}

Solution evaluate(const Problem& problem, Assignment values, SimdLevel simd, int threads) {
  if (!values.empty() && values[0] < 0 && problem.mirror_symmetric()) {
    for (std::int8_t& value : values) value = static_cast<std::int8_t>(-value);
  }
  const double objective = problem.objective(values, simd, threads);
  return {.objective = objective, .values = std::move(values)};
}

bool BestSolutions::offer(Solution solution) {
  return pool_.offer(sign_ * solution.objective, std::move(solution.values));
}

void BestSolutions::add_neighbours(const std::function<bool()>& stop) {
  std::set unvisited(pool_.begin(), pool_.end());
  while (!unvisited.empty() && !(pool_.full() && stop())) {
    const auto [cost, values] = std::move(unvisited.extract(unvisited.begin()).value());

    const Neighbourhood around(problem_, values, simd_);
    std::vector<Index> flips(values.size());
    std::iota(flips.begin(), flips.end(), 0);
    const auto last = flips.begin() + std::min(pool_.capacity(), std::ssize(flips));
    std::ranges::partial_sort(flips, last, {}, [&](Index i) { return std::pair(around.change(i), i); });
    for (auto flip = flips.begin(); flip != last; ++flip) {
      if (!pool_.admits(cost + around.change(*flip))) break;
      Assignment neighbour = values;
      neighbour[*flip] = around.flipped(*flip);
      Solution found = evaluate(problem_, std::move(neighbour), simd_);
      if (offer(found)) unvisited.emplace(sign_ * found.objective, std::move(found.values));
      while (!unvisited.empty() && *unvisited.rbegin() > pool_.worst()) unvisited.erase(std::prev(unvisited.end()));
    }
  }
}

std::vector<Solution> BestSolutions::solutions() const {
  std::vector<Solution> solutions;
  // Adding zero turns -0 into 0.
  for (const auto& [cost, values] : pool_) solutions.push_back({.objective = (sign_ * cost) + 0.0, .values = values});
  return solutions;
}

}  // namespace libgpu::ising
