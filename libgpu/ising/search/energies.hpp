// What the energies of a run's replicas say.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "libgpu/ising/islands.hpp"

namespace libgpu::ising {

/// From the lowest energy up, without those whose energy is infinite.
std::vector<Index> best_replicas(std::span<const double> energies, Index most);

/// How well a run did: the mean of its few lowest energies.
double score_of(std::span<const double> energies);

/// An island's replicas are close relatives. All but its few best distinct ones get an infinite energy, so that they
/// are neither taken for independent hits nor crowd out other replicas.
void hide_relatives(std::span<double> energies, Islands islands);

/// Without a limit, a search ends early once many replicas, in several runs, have ended on the best energy.
class Agreement {
 public:
  void note(std::span<const double> energies, double tolerance);
  [[nodiscard]] bool reached() const { return hits_ >= replicas_needed && runs_ >= runs_needed; }

 private:
  static constexpr Index replicas_needed = 24;
  static constexpr Index runs_needed = 3;

  double lowest_ = HUGE_VAL;
  Index hits_ = 0;
  Index runs_ = 0;  ///< In which more than 1% of the replicas were hits.
};

}  // namespace libgpu::ising
