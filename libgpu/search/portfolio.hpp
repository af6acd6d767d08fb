// An algorithm portfolio: it decides which method runs next, and for how long.
//
// The right length of a run is not known, so each method's runs double, which wastes at most half of its time. Each
// method, or arm, gets a share of the cost. An arm that scores worse than another at equal cost has its share halved.
// An arm that refines starts from the best solutions so far, so its scores cannot be compared with theirs.
#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::search {

constexpr double least_share = 1.0 / 32;

/// What a checkpoint keeps of an arm.
struct ArmState {
  std::string name;
  Index steps = 0;   ///< Of its next run.
  double share = 1;  ///< Of the cost, relative to the leader's.
};

/// Costs are in any one unit.
struct Arm : ArmState {
  struct Outcome {
    double cost;
    double score;
  };

  double setup_cost = 0;
  double step_cost = 0;
  Index most_steps = Index{1} << 36;
  /// Its share doubles after each run that scores better than any of the others has, and otherwise halves.
  bool refines = false;
  double spent = 0;
  std::vector<Outcome> outcomes{};  ///< By rising cost.

  [[nodiscard]] double next_cost() const {
    return (outcomes.empty() ? setup_cost : 0) + (static_cast<double>(steps) * step_cost);
  }
};

class Portfolio {
 public:
  /// With `fixed_steps`, runs do not double.
  Portfolio(std::vector<Arm> arms, bool fixed_steps) : arms_(std::move(arms)), fixed_steps_(fixed_steps) {}

  [[nodiscard]] Arm& arm(std::size_t index) { return arms_[index]; }
  /// The arm with the largest share, of those that do not refine.
  [[nodiscard]] std::size_t leader() const;
  /// The arm that runs next, given the cost that is left. The end of a search goes to the leader, or to an arm that
  /// refines with a whole share.
  [[nodiscard]] std::size_t next(double cost_left) const;
  /// Call it after a whole run. A lower score is better.
  void record(std::size_t index, Index steps, double score);
  /// The arm never runs again.
  void withdraw(std::size_t index);

  [[nodiscard]] std::vector<ArmState> states() const;
  /// Takes the shares of an earlier search, and runs somewhat shorter than its last, which tune the methods again.
  void resume(std::span<const ArmState> states);

 private:
  std::vector<Arm> arms_;
  bool fixed_steps_;
  double best_score_ = HUGE_VAL;  ///< Of the arms that do not refine.
};

}  // namespace libgpu::search
