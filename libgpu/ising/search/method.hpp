// A way of searching, as the solver sees it: runs of any length, whose settings improve from one to the next.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "libgpu/core/context.hpp"
#include "libgpu/ising/hamiltonian.hpp"
#include "libgpu/ising/population.hpp"
#include "libgpu/ising/search/local_search.hpp"
#include "libgpu/ising/settings.hpp"

namespace libgpu::ising {

enum class Approach : std::uint8_t { bifurcation, annealing };

inline const char* name_of(Approach approach) { return approach == Approach::annealing ? "annealing" : "bifurcation"; }

/// Its population is one rank's share of the replicas, but it learns from and describes those of all ranks. It borrows
/// its context and Hamiltonian.
class Method {
 public:
  Method() = default;
  Method(const Method&) = delete;
  Method& operator=(const Method&) = delete;
  virtual ~Method() = default;

  [[nodiscard]] virtual Population& population() = 0;
  /// Prepares a run of `steps`, whose random numbers follow from `round`. With a `centre`, the run sets out from those
  /// spins and half way through its schedule, where they can still move but are not forgotten.
  virtual Schedule begin(Index round, Index steps, std::span<const std::int8_t> centre) = 0;
  /// From the energies that a whole run ended with.
  virtual void learn(std::span<const double> energies) = 0;

  /// What this replica does in the present run.
  [[nodiscard]] virtual std::string describe(Index replica) const = 0;
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

// `settings.replicas` is set. Each spends no more than about `seconds` on measuring the problem.
std::unique_ptr<Method> make_bifurcation(Context& context, const Hamiltonian& hamiltonian, const Settings& settings,
                                         Share share, double seconds);
std::unique_ptr<Method> make_annealing(Context& context, const Problem& problem, const Hamiltonian& hamiltonian,
                                       const Settings& settings, Share share, double seconds);

}  // namespace libgpu::ising
