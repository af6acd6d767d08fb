#include "libgpu/ising/search/elite.hpp"

#include <algorithm>
#include <numeric>

#include "libgpu/ising/search/local_search.hpp"

namespace libgpu::ising {

Elite::Elite(const Problem& problem, Index capacity, SimdLevel simd)
    : problem_(problem), capacity_(capacity), simd_(simd), sign_(problem.cost_sign()) {}

Solution evaluate(const Problem& problem, Assignment values, SimdLevel simd, int threads) {
  if (!values.empty() && values[0] < 0 && problem.mirror_symmetric()) {
    for (std::int8_t& value : values) value = static_cast<std::int8_t>(-value);
  }
  const double objective = problem.objective(values, simd, threads);
  return {.objective = objective, .values = std::move(values)};
}

bool Elite::offer(Solution solution) {
  const double cost = sign_ * solution.objective;
  // Of equals the earlier stays, so that a plateau cannot keep add_neighbours busy.
  if (full() && cost >= ranked_.rbegin()->first) return false;
  const bool is_new = ranked_.emplace(cost, std::move(solution.values)).second;
  if (std::ssize(ranked_) > capacity_) ranked_.erase(std::prev(ranked_.end()));
  return is_new;
}

void Elite::add_neighbours(const std::function<bool()>& stop) {
  auto unvisited = ranked_;
  while (!unvisited.empty() && !(full() && stop())) {
    const auto [cost, values] = std::move(unvisited.extract(unvisited.begin()).value());

    const Neighbourhood around(problem_, values, simd_);
    std::vector<Index> flips(values.size());
    std::iota(flips.begin(), flips.end(), 0);
    const auto last = flips.begin() + std::min(capacity_, std::ssize(flips));
    std::ranges::partial_sort(flips, last, {}, [&](Index i) { return std::pair(around.change(i), i); });
    for (auto flip = flips.begin(); flip != last; ++flip) {
      if (full() && cost + around.change(*flip) >= ranked_.rbegin()->first) break;
      Assignment neighbour = values;
      neighbour[*flip] = around.flipped(*flip);
      Solution found = evaluate(problem_, std::move(neighbour), simd_);
      if (offer(found)) unvisited.emplace(sign_ * found.objective, std::move(found.values));
      while (!unvisited.empty() && *unvisited.rbegin() > *ranked_.rbegin()) unvisited.erase(std::prev(unvisited.end()));
    }
  }
}

std::vector<Solution> Elite::solutions() const {
  std::vector<Solution> solutions;
  solutions.reserve(ranked_.size());
  // Adding zero turns -0 into 0.
  for (const auto& [cost, values] : ranked_) solutions.push_back({.objective = (sign_ * cost) + 0.0, .values = values});
  return solutions;
}

}  // namespace libgpu::ising
