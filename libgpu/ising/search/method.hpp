// A way of searching, as the solver sees it: runs of any length, whose settings improve from one to the next.
#pragma once

#include <algorithm>
#include <array>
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

enum class Approach : std::uint8_t { bifurcation, annealing, walking };

inline const char* name_of(Approach approach) {
  return std::array{"bifurcation", "annealing", "walking"}.at(static_cast<std::size_t>(approach));
}

/// Replicas draw from the streams of their round.
constexpr Index streams_per_round = Index{1} << 32;

inline Schedule schedule_for(Index steps, bool warm) {
  return {.first = warm ? steps : 0, .total = warm ? 2 * steps : steps};
}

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
  /// spins and half way through its schedule, where they can still move but are not forgotten. Walking always needs
  /// one, which may hold several solutions, and takes its parents from them.
  virtual Schedule begin(Index round, Index steps, std::span<const std::int8_t> centre) = 0;
  /// From the energies that a whole run ended with.
  virtual void learn(std::span<const double> energies) = 0;

  /// Of the replicas of all ranks.
  [[nodiscard]] virtual Islands islands() const = 0;
  /// What this replica does in the present run.
  [[nodiscard]] virtual std::string describe(Index replica) const = 0;
  [[nodiscard]] virtual std::vector<std::string> warnings() const { return {}; }
};

/// How the replicas of all ranks are arranged, and which of them one rank has. It has whole islands.
struct Arrangement {
  Index count = 0;
  Islands islands{};
  Share share{};

  [[nodiscard]] Index independent() const { return count - islands.replicas(); }
  [[nodiscard]] Islands own_islands() const {
    if (islands.count == 0) return {};
    return {.count = std::clamp<Index>(islands.replicas() - share.first, 0, share.count) / islands.size,
            .size = islands.size};
  }
};

// Each spends no more than about `seconds` on measuring the problem.
std::unique_ptr<Method> make_bifurcation(Context& context, const Hamiltonian& hamiltonian, const Settings& settings,
                                         const Arrangement& replicas, double seconds);
std::unique_ptr<Method> make_annealing(Context& context, const Problem& problem, const Hamiltonian& hamiltonian,
                                       const Settings& settings, const Arrangement& replicas, double seconds);
/// For a GPU.
std::unique_ptr<Method> make_walking(Context& context, const Problem& problem, const Hamiltonian& hamiltonian,
                                     const Settings& settings, const Arrangement& replicas);

}  // namespace libgpu::ising
