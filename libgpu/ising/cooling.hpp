// The Metropolis rule of simulated annealing, written once for the kernels of both backends.
//
// A step is a sweep: each spin in turn flips if that costs less than the temperature times an exponential draw.
#pragma once

#include "libgpu/ising/rule.hpp"

namespace libgpu::ising {

/// The temperature falls geometrically, and is 0 in the last sweep.
struct Cooling {
  float hot = 1;
  float octaves = 0;  ///< log2(cold / hot).

  [[nodiscard]] GPU_HOST_DEVICE float temperature(const Schedule& schedule, Index step) const {
    return step + 1 >= schedule.total ? 0 : hot * std::exp2(octaves * schedule.fraction(step));
  }
};

constexpr Index record_interval = 16;

/// Whether each replica's energy is taken after this sweep, and its spins kept if they are its best so far. That costs
/// about a sweep, and the first half of a run is too warm to repay it.
GPU_HOST_DEVICE inline bool is_recorded(const Schedule& schedule, Index step) {
  return step + 1 == schedule.total || (2 * step >= schedule.total && (step + 1) % record_interval == 0);
}

/// The random numbers of one run.
struct Noise {
  std::uint64_t seed = 0;
  Index first_stream = 0;
  Index first_replica = 0;  ///< The number of this annealer's first replica among those of all ranks.

  /// Position 0 seeds the start, and position 1 + step each sweep.
  [[nodiscard]] GPU_HOST_DEVICE RandomStream of(Index replica) const {
    return {seed, static_cast<std::uint64_t>(first_stream + first_replica + replica)};
  }
};

}  // namespace libgpu::ising
