// Dithering in time. A dense step costs in proportion to the bits of J. So each step takes J in about 8 bits, rounded
// differently from step to step, and the momenta average the differences out.
#pragma once

#include "libgpu/ising/hamiltonian.hpp"
#include "libgpu/ising/rule.hpp"

namespace libgpu::ising {

/// Whether the weights are wider than a byte, and most differ from their row's mean by far more than the rounding. That
/// is not so for heavy tails, or for an objective beside a large penalty.
bool suits_dithering(const Hamiltonian& hamiltonian, Drive drive);

}  // namespace libgpu::ising
