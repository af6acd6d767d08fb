#include "libgpu/ising/settings.hpp"

#include <cmath>

#include "libgpu/core/fail.hpp"

namespace libgpu::ising {

void Settings::check() const {
  require(replicas >= 0, "replicas is {}; it must be positive", replicas);
  require(steps >= 0 && steps <= Index{1} << 40, "steps is {}; it must be from 1 to 2^40", steps);
  for (const auto& [name, value] : {std::pair{"dt", dt}, {"delta", delta}, {"heat", heat}}) {
    require(value >= 0 && value <= largest, "{} is {}; it must be positive and at most {}", name, value, largest);
  }
  require(xi >= 0 && std::isfinite(xi), "xi is {}; it must be positive and finite", xi);
  require(control >= 0 && control <= 1, "control is {}; it must be from 0 to 1", control);
  require(heat == 0 || algorithm == Algorithm::heated, "heat is set, but the algorithm is not the heated one");
  require(control == 0 || algorithm == Algorithm::generalized,
          "control is set, but the algorithm is not the generalized one");
  require(algorithm != Algorithm::annealing || !shape_bifurcation(), "annealing has no dt, xi or delta");
}

}  // namespace libgpu::ising
