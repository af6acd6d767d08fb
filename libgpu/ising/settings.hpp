// What a user may fix of the search.
#pragma once

#include <cstdint>

#include "libgpu/core/arithmetic.hpp"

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

  static constexpr double largest = 1e6;

  void check() const;
  /// Whether one is set that only bifurcation has.
  [[nodiscard]] bool shape_bifurcation() const { return dt > 0 || xi > 0 || delta > 0; }
};

}  // namespace libgpu::ising
