// The ends of the coupling matrix's spectrum, which set the scale and the stable time step.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/ising/hamiltonian.hpp"

namespace libgpu::ising {

struct Spectrum {
  double lowest = 0;
  double highest = 0;
};

/// A few Lanczos iterations. Both estimates lie inside the true range, usually within two percent of its ends.
/// After `seconds` it settles for fewer.
Spectrum estimate_spectrum(const Hamiltonian& hamiltonian, const Context& context, double seconds);

}  // namespace libgpu::ising
