// The settings of a search that a user may choose. gpu_ising_options documents them.
#pragma once

#include <cstdint>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/ising/options.g.hpp"

namespace libgpu::ising {

enum class Algorithm : std::uint8_t { automatic, discrete, ballistic, heated, generalized, annealing };

/// Zero leaves a setting automatic.
struct Settings {
  Algorithm algorithm = Algorithm::automatic;
  Index replicas = 0;
  Index steps = 0;
  double dt = 0;
  double xi = 0;  ///< Multiplies the problem's own weights.
  double delta = 0;
  double heat = 0;
  double control = 0;
  std::uint64_t seed = 0;

  static constexpr double largest = 1e6;  ///< The cap on xi after it is scaled to the problem.

  /// Refuses settings that contradict each other. The C interface has checked the range of each.
  void check() const;
  /// Whether any setting is given that only bifurcation uses.
  [[nodiscard]] bool shape_bifurcation() const { return dt > 0 || xi > 0 || delta > 0; }
  /// Whether they ask for no more work than a CPU's own choice.
  [[nodiscard]] bool are_modest() const { return replicas <= 256 && steps <= 4000; }
  /// Whether the choice of methods is left to the search.
  [[nodiscard]] bool allow_all_methods() const { return algorithm == Algorithm::automatic && !shape_bifurcation(); }
};

}  // namespace libgpu::ising
