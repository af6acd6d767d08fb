// Which method runs next, and for how long.
//
// The right length of a run is not known, so each method's runs double, which wastes at most half. Each method gets a
// share of the cost, and one that does worse than another at equal cost has its share halved.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "libgpu/ising/search/costs.hpp"
#include "libgpu/ising/search/method.hpp"

namespace libgpu::ising {

struct Entrant {
  struct Outcome {
    double cost;
    double score;
  };

  Approach approach = Approach::bifurcation;
  Plan plan;
  Index steps = plan.first_steps;  ///< Of its next run.
  double share = 1;
  double spent = 0;
  std::vector<Outcome> outcomes{};

  [[nodiscard]] double next_cost() const {
    return (outcomes.empty() ? plan.setup_cost : 0) + (static_cast<double>(steps) * plan.step_cost);
  }
};

class Contest {
 public:
  /// `most_cost` is what a time limit leaves.
  Contest(const Model& model, const Settings& settings, const Machine& machine, double most_cost = HUGE_VAL);

  [[nodiscard]] std::vector<Entrant>& entrants() { return entrants_; }
  /// The entrant whose turn it is, given the cost that is left. The end of a search belongs to the leader.
  [[nodiscard]] std::size_t next(double left) const;
  [[nodiscard]] std::size_t leader() const;
  /// After a whole run. A lower score is better.
  void record(std::size_t entrant, Index steps, double score);

 private:
  std::vector<Entrant> entrants_;
  bool fixed_steps_;
};

}  // namespace libgpu::ising
