#include "libgpu/ising/settings.hpp"

#include "libgpu/core/fail.hpp"

namespace libgpu::ising {

void Settings::check() const {
  require(heat == 0 || algorithm == Algorithm::heated, "heat is set, but the algorithm is not the heated one");
  require(control == 0 || algorithm == Algorithm::generalized,
          "control is set, but the algorithm is not the generalized one");
  require(algorithm != Algorithm::annealing || !shape_bifurcation(), "annealing has no dt, xi or delta");
}

}  // namespace libgpu::ising
