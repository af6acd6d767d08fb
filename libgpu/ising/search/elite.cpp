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

void Elite::offer(Solution solution) {
  const double cost = sign_ * solution.objective;
  // Of equals the earlier stays, so that a plateau cannot keep add_neighbours busy.
  if (full() && cost >= ranked_.rbegin()->first) return;
  ranked_.emplace(cost, std::move(solution.values));
  if (std::ssize(ranked_) > capacity_) ranked_.erase(std::prev(ranked_.end()));
}

void Elite::add_neighbours(const std::function<bool()>& stop) {
  std::set<Assignment> visited;
  while (!(full() && stop())) {
    const auto next = std::ranges::find_if(ranked_, [&](const auto& entry) { return !visited.contains(entry.second); });
    if (next == ranked_.end()) return;
    const auto [cost, values] = *next;
    visited.insert(values);

    const Neighbourhood around(problem_, values, simd_);
    std::vector<Index> flips(values.size());
    std::iota(flips.begin(), flips.end(), 0);
    const auto last = flips.begin() + std::min(capacity_, std::ssize(flips));
    std::ranges::partial_sort(flips, last, {}, [&](Index i) { return std::pair(around.change(i), i); });
    for (auto flip = flips.begin(); flip != last; ++flip) {
      if (full() && cost + around.change(*flip) >= ranked_.rbegin()->first) break;
      Assignment neighbour = values;
      neighbour[*flip] = around.flipped(*flip);
      offer(evaluate(problem_, std::move(neighbour), simd_));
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
