// Many replicas of one Hamiltonian that a backend moves together, by bifurcation or by annealing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "libgpu/ising/islands.hpp"
#include "libgpu/ising/rule.hpp"

namespace libgpu::ising {

/// Borrows its context and Hamiltonian. Every call returns when its work is done.
class Population {
 public:
  Population() = default;
  Population(const Population&) = delete;
  Population& operator=(const Population&) = delete;
  virtual ~Population() = default;

  [[nodiscard]] virtual std::string_view kernel() const = 0;

  /// The result does not depend on how a run is cut into calls.
  virtual void advance(const Schedule& schedule) = 0;
  /// The same, but it looks at the energies now and then, on the device, and stops once one is as low as `energy`. It
  /// then returns the number of steps that it took.
  virtual std::optional<Index> advance_until(const Schedule& schedule, double energy) = 0;

  /// The Hamiltonian's energy of each replica's spins, in the kernel's own precision: for ranking, never for reporting.
  virtual std::vector<double> energies() = 0;
  virtual std::vector<std::int8_t> spins(Index replica) = 0;
};

}  // namespace libgpu::ising
