// One rank's part of a search: the Hamiltonian, and its share of each method's replicas.
#pragma once

#include <map>

#include "libgpu/core/distributed.hpp"
#include "libgpu/ising/search/method.hpp"

namespace libgpu::ising {

/// The calls are those of Method and Population, for the replicas of all ranks.
class Methods {
 public:
  static constexpr Task task = Task::ising_search;
  using Inputs = std::tuple<Problem>;
  static constexpr auto calls() {
    return std::tuple(&Methods::make, &Methods::drop, &Methods::begin, &Methods::learn, &Methods::advance,
                      &Methods::energies, &Methods::spins);
  }

  Methods(Context& context, const Problem& problem) : context_(context), problem_(problem), hamiltonian_(problem) {}

  [[nodiscard]] const Hamiltonian& hamiltonian() const { return hamiltonian_; }
  /// Rank 0 always has replicas, and so a method.
  [[nodiscard]] Method& method(Approach approach) const { return *made_.at(approach).method; }

  void make(Approach approach, const Settings& settings, double seconds);
  void drop(Approach approach) { of(approach) = {}; }
  Schedule begin(Approach approach, Index round, Index steps, const Assignment& centre);
  void learn(Approach approach, const std::vector<double>& energies);
  std::optional<Index> advance(Approach approach, const Schedule& schedule, std::optional<double> target);
  std::vector<double> energies(Approach approach);
  Assignment spins(Approach approach, Index replica);

 private:
  struct Made {
    std::unique_ptr<Method> method;
    Index replicas = 0;
    Index granule = 1;
  };

  [[nodiscard]] Made& of(Approach approach) { return made_[approach]; }

  Context& context_;
  const Problem& problem_;
  Hamiltonian hamiltonian_;
  std::map<Approach, Made> made_;
};

}  // namespace libgpu::ising
