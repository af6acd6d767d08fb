// The interface between the solver and each backend's annealing kernels.
#pragma once

#include <memory>
#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/ising/cooling.hpp"
#include "libgpu/ising/hamiltonian.hpp"
#include "libgpu/ising/population.hpp"

namespace libgpu::ising {

/// Simulated annealing of many replicas. It keeps each replica's best recorded spins, and reports those and their
/// energies. energies() first records the present state.
class Annealer : public Population {
 public:
  /// The number of consecutive replicas that share a Cooling.
  [[nodiscard]] virtual Index group_size() const = 0;
  /// One Cooling for each group. `centre` is empty for random spins, or else the spins to start from.
  virtual void restart(const Noise& noise, std::span<const Cooling> coolings, std::span<const std::int8_t> centre) = 0;
};

/// Whether the couplings are few and small enough for multi-spin coding, which a GPU does with 32 replicas to a word.
bool has_unit_couplings(const Hamiltonian& hamiltonian);

/// Where a GPU keeps the spins. Anything but `automatic` is for tests.
enum class Residence : std::uint8_t { automatic, memory };

// The Hamiltonian has at least one coupling. Only a GPU has islands, each of two whole groups or more with one Cooling.
std::unique_ptr<Annealer> make_annealer(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                        Residence residence = Residence::automatic, Islands islands = {});
std::unique_ptr<Annealer> make_cpu_annealer(Context& context, const Hamiltonian& hamiltonian, Index replicas);
std::unique_ptr<Annealer> make_cuda_annealer(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                             Residence residence, Islands islands);

}  // namespace libgpu::ising
