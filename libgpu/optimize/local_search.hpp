// Local search and enumeration in a model's own variables, where a constraint needs no penalty and no slack.
#pragma once

#include <functional>
#include <vector>

#include "libgpu/optimize/model.hpp"

namespace libgpu::optimize {

/// Of two, the one that misses the constraints by less is better, and then the cheaper.
struct Merit {
  double miss = 0;
  double cost = 0;
  auto operator<=>(const Merit&) const = default;
};

/// It borrows the model, and may be shared between threads.
class LocalSearch {
 public:
  explicit LocalSearch(const Model& model);

  /// Each constraint's miss counts in units of its largest weight.
  [[nodiscard]] Merit merit_of(const Answer& answer) const;
  /// Repairs violated constraints as cheaply as it can, then changes one or two variables for as long as that helps.
  [[nodiscard]] std::vector<Index> improve(std::vector<Index> values) const;
  /// Goes through every choice of values, and calls `offer` with those whose merit is not worse than what it last
  /// returned.
  void enumerate(const std::function<Merit(const std::vector<Index>&)>& offer) const;

 private:
  class Walker;

  const Model& model_;
  ising::Couplings pairs_;
  std::vector<double> squares_;
  std::vector<std::vector<Coefficient>> memberships_;  ///< For each variable, its constraints and weights in them.
  std::vector<double> units_;                          ///< The largest weight of each constraint.
};

}  // namespace libgpu::optimize
