// What each method is expected to cost, and how many replicas it gets.
//
// Costs are microseconds of an H100 or of a few cores, by formula. A search that is steered by them alone gives one
// answer for one seed. One with a time limit or a target corrects them by the clock.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/ising/model.hpp"

namespace libgpu::ising {

struct Plan {
  Index replicas = 0;
  double setup_cost = 0;
  double step_cost = 0;
  Index first_steps = 0;  ///< Of the shortest run that is worth its overhead.
};

/// The device that costs are reckoned for.
struct Machine {
  /// Without `exact_threads`, there is one rank and a CPU has two threads, whatever the truth.
  Machine(const Context& context, bool exact_threads);

  bool card;
  Index processors;  ///< Multiprocessors or threads, of one rank.
  Index ranks;
  bool exact;

  /// The cost of a search that was given no limit.
  [[nodiscard]] double default_cost() const { return card ? 0.5e6 : 1.5e6; }
};

/// `replicas` is 0 to have them chosen.
Plan plan_bifurcation(const Model& model, const Machine& machine, Index replicas);
Plan plan_annealing(const Model& model, const Machine& machine, Index replicas);
/// Of one pass over the couplings on the host.
double pass_cost(const Couplings& couplings);

}  // namespace libgpu::ising
