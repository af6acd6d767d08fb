// The best distinct solutions found so far.
#pragma once

#include <functional>
#include <vector>

#include "libgpu/ising/problem.hpp"
#include "libgpu/search/solution_pool.hpp"

namespace libgpu::ising {

struct Solution {
  double objective = 0;
  Assignment values;
};

/// From the original coefficients. Where flipping every spin changes nothing, a solution and its mirror are one, and
/// the first variable is made 1.
Solution evaluate(const Problem& problem, Assignment values, SimdLevel simd, int threads = 1);

class BestSolutions {
 public:
  BestSolutions(const Problem& problem, Index capacity, SimdLevel simd);

  /// Keeps a solution from evaluate() if it is new and among the best, and returns whether it did.
  bool offer(Solution solution);
  /// Offers the best single flips of each solution, until that changes nothing or `stop` says so. The second best
  /// solution is usually next to the best, where no descent would end.
  void add_neighbours(const std::function<bool()>& stop);

  [[nodiscard]] bool empty() const { return pool_.empty(); }
  [[nodiscard]] double best_objective() const { return sign_ * pool_.best().first; }
  /// Best first.
  [[nodiscard]] std::vector<Solution> solutions() const;

 private:
  const Problem& problem_;
  SimdLevel simd_;
  double sign_;
  search::SolutionPool<double, Assignment> pool_;
};

}  // namespace libgpu::ising
