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
/// After `seconds` the host settles for fewer.
Spectrum estimate_spectrum(const Hamiltonian& hamiltonian, Context& context, double seconds);

/// The iterations on a GPU, from a unit vector. The result is 0, and then each one's diagonal entry and the one beside
/// it.
std::vector<double> cuda_lanczos(Context& context, const Hamiltonian& hamiltonian, std::vector<float> start,
                                 int iterations);

}  // namespace libgpu::ising
