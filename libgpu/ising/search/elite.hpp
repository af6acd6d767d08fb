// The best distinct solutions found so far.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

struct Solution {
  double objective = 0;
  Assignment values;
};

/// From the original coefficients. Where flipping every spin changes nothing, a solution and its mirror are one, and
/// the first variable is made 1.
Solution evaluate(const Problem& problem, Assignment values, SimdLevel simd, int threads = 1);

class Elite {
 public:
  Elite(const Problem& problem, Index capacity, SimdLevel simd);

  /// Keeps a solution from evaluate() if it is new and among the best, and returns whether it did.
  bool offer(Solution solution);
  /// Offers the best single flips of each solution, until that changes nothing or `stop` says so. The second best
  /// solution is usually next to the best, where no descent would end.
  void add_neighbours(const std::function<bool()>& stop);

  [[nodiscard]] bool empty() const { return ranked_.empty(); }
  [[nodiscard]] double best_objective() const { return sign_ * ranked_.begin()->first; }
  /// Best first.
  [[nodiscard]] std::vector<Solution> solutions() const;

 private:
  [[nodiscard]] bool full() const { return std::ssize(ranked_) == capacity_; }

  const Problem& problem_;
  Index capacity_;
  SimdLevel simd_;
  double sign_;
  std::set<std::pair<double, Assignment>> ranked_;  ///< By cost.
};

}  // namespace libgpu::ising
