// Lays a Hamiltonian out for the annealing kernels.
#pragma once

#include <vector>

#include "libgpu/ising/cuda/annealing_kernels.hpp"
#include "libgpu/ising/hamiltonian.hpp"

namespace libgpu::ising::annealing {

/// The host's side of Graph.
struct ColouredGraph {
  /// With `unit`, a coupling of k becomes k couplings of 1.
  ColouredGraph(const Hamiltonian& hamiltonian, bool unit);

  std::vector<std::int32_t> spin_at;
  std::vector<Place> places;
  std::vector<Slice> slices;
  std::vector<std::uint32_t> neighbours;
  std::vector<float> weights;
  std::vector<int> colour_turns{0};  ///< The first turn of each colour, and the end of the last.
  int warps = 1;
  double energy_offset = 0;  ///< What the kernels' energies lack.
};

}  // namespace libgpu::ising::annealing
