#include "libgpu/ising/search/methods.hpp"

#include <algorithm>

namespace libgpu::ising {
namespace {

/// A GPU anneals replicas in groups that share their random numbers.
constexpr Index largest_group = 32;

/// A quarter of the replicas stay independent. They tune the parameters, and give recombination its variety.
Islands islands_for(Index replicas) {
  constexpr Index least_size = 128;
  constexpr Index most_size = 4096;
  const Index size = std::min(replicas / 4 / largest_group * largest_group, most_size);
  if (size < least_size) return {};
  return {.count = 3 * replicas / 4 / size, .size = size};
}

}  // namespace

void Methods::make(Approach approach, const Settings& settings, double seconds) {
  const bool gpu = context_.backend() == Backend::cuda;
  const bool anneals = approach == Approach::annealing;
  const Islands islands =
      gpu && settings.allow_all_methods() && approach != Approach::walking ? islands_for(settings.replicas) : Islands();
  Made& made = of(approach);
  made.replicas = settings.replicas;
  made.granule = std::max(islands.size, anneals && gpu ? largest_group : 1);
  const Arrangement replicas{made.replicas, islands, context_.communicator().share_of(made.replicas, made.granule)};
  if (replicas.share.count == 0) return;
  switch (approach) {
    case Approach::bifurcation:
      made.method = make_bifurcation(context_, hamiltonian_, settings, replicas, seconds);
      break;
    case Approach::annealing:
      made.method = make_annealing(context_, problem_, hamiltonian_, settings, replicas, seconds);
      break;
    case Approach::walking: made.method = make_walking(context_, problem_, hamiltonian_, settings, replicas); break;
  }
}

Schedule Methods::begin(Approach approach, Index round, Index steps, const Assignment& centre) {
  return of(approach).method ? method(approach).begin(round, steps, centre) : Schedule();
}

void Methods::learn(Approach approach, const std::vector<double>& energies) {
  if (of(approach).method) method(approach).learn(energies);
}

std::optional<Index> Methods::advance(Approach approach, const Schedule& schedule, std::optional<double> target) {
  std::vector<Index> taken;
  if (of(approach).method && !target) {
    method(approach).population().advance(schedule);
  } else if (of(approach).method) {
    if (const auto steps = method(approach).population().advance_until(schedule, *target)) taken.push_back(*steps);
  }
  if (target) taken = context_.communicator().join(std::move(taken));
  return taken.empty() ? std::nullopt : std::optional(std::ranges::min(taken));
}

std::vector<double> Methods::energies(Approach approach) {
  return context_.communicator().join(of(approach).method ? method(approach).population().energies()
                                                          : std::vector<double>());
}

Assignment Methods::spins(Approach approach, Index replica) {
  Communicator& communicator = context_.communicator();
  const auto share_of = [&](int rank) {
    return communicator.share_of(of(approach).replicas, of(approach).granule, rank);
  };
  int owner = communicator.ranks() - 1;
  while (share_of(owner).first > replica) --owner;
  Assignment spins;
  if (owner == communicator.rank()) spins = method(approach).population().spins(replica - share_of(owner).first);
  broadcast(communicator, spins, owner);
  return spins;
}

}  // namespace libgpu::ising
