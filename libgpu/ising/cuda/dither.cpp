#include "libgpu/ising/cuda/dither.hpp"

#include <algorithm>
#include <cmath>

namespace libgpu::ising {

bool suits_dithering(const Hamiltonian& hamiltonian, Drive drive) {
  constexpr Index sampled_rows = 64;
  constexpr double least_deviation = 1.0 / 16;  // Of the row's largest weight.
  if (drive == Drive::positions || (hamiltonian.integral() && hamiltonian.largest() < 256)) return false;
  Index entries = 0;
  Index distinct = 0;
  for (Index row = 0; row < hamiltonian.spins(); row += ceil_div(hamiltonian.spins(), sampled_rows)) {
    const Couplings::Row& own = hamiltonian.couplings().summary().rows[row];
    const double mean = own.sum / static_cast<double>(std::max<Index>(own.entries, 1));
    const double least = least_deviation * std::max(-own.lowest, own.highest);
    entries += own.entries;
    hamiltonian.couplings().for_each_in_row(
        row, [&](Index /*column*/, double weight) { distinct += std::abs(weight - mean) >= least ? 1 : 0; });
  }
  return 2 * distinct > entries;
}

}  // namespace libgpu::ising
