#include "libgpu/ising/memetic/flip_search.hpp"

#include <cmath>

namespace libgpu::ising {

Spins run_walk(const IntegerModel& model, Spins start, const Walk& walk, Turn& turn) {
  constexpr std::int32_t moves_between_questions = 64;
  const std::vector<float> draws =
      walk.kind == WalkKind::reheating ? exponential_draws(model.size(), turn) : std::vector<float>();
  with_simd(turn.simd(), [&](auto /*bytes*/) {
    FlipState state(model, start);
    Walker walker(state, walk, {.random = RandomStream(turn.bits(), 0)}, draws.data());
    const std::int32_t& now = walker.progress().now;
    while (now < walk.moves && !turn.stopped()) walker.run(std::min(walk.moves, now + moves_between_questions));
    turn.charge(model.move_cost() * (now + (static_cast<double>(model.size()) / 2)));
  });
  return start;
}

const char* name_of(WalkKind kind) {
  return std::array{"tabu search", "variable-depth search", "swap search", "reheating search"}.at(
      static_cast<std::size_t>(kind));
}

bool looks_penalised(const Hamiltonian& hamiltonian) {
  double sum = 0;
  double magnitudes = 0;
  for (const Couplings::Row& row : hamiltonian.couplings().summary().rows) {
    sum += row.sum / hamiltonian.divisor();
    magnitudes += row.magnitudes / hamiltonian.unit();
  }
  return -sum > magnitudes / 2;
}

std::array<double, 4> walk_priors(const Hamiltonian& hamiltonian) {
  // Replicas anneal a small problem better than reheating does, and a penalty stops both.
  constexpr Index least_spins_to_reheat = 512;
  const bool penalised = looks_penalised(hamiltonian);
  return {1, 0.5, penalised ? 0.5 : 0, !penalised && hamiltonian.spins() >= least_spins_to_reheat ? 1.0 : 0};
}

std::pair<double, double> tenures_for(Index spins) {
  constexpr double least_share = 1.0 / 400;
  constexpr double most_share = 1.0 / 16;
  constexpr double least = 2;
  constexpr double most = 8;
  return {std::max(least, least_share * static_cast<double>(spins)), most + (most_share * static_cast<double>(spins))};
}

std::vector<float> exponential_draws(Index spins, Turn& turn) {
  std::vector<float> draws(spins + spare_draws);
  for (float& draw : draws) draw = static_cast<float>(-std::log1p(-turn.uniform()));
  return draws;
}

Crossover choose_crossover(const ElitePool& pool, Turn& turn) {
  const std::vector<Elite>& members = pool.members();
  const auto first = static_cast<std::int32_t>(turn.below(std::ssize(members)));
  const auto second = static_cast<std::int32_t>(turn.below(std::ssize(members)));
  // A lone parent gets a random change to part of it. An unfilled pool also gets random starts.
  const double mutated = !pool.full() && turn.below(2) == 0 ? 1 : first == second ? turn.uniform() / 2 : 0;
  return {.first = first,
          .second = second,
          .sign = pool.opposed(members[first].spins, members[second].spins) ? -1 : 1,
          .mutated = static_cast<float>(mutated),
          .seed = turn.bits()};
}

}  // namespace libgpu::ising
