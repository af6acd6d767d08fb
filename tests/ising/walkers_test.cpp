// The GPU's walks, against plain energies, enumeration and the host's walks.
#include "libgpu/ising/walkers.hpp"

#include <algorithm>

#include "libgpu/ising/memetic/flip_search.hpp"
#include "tests/ising/reference.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

/// Two walks of each kind, from two parents.
struct Party {
  Party(Context& context, PlainProblem given)
      : plain(std::move(given)), walkers(make_cuda_walkers(context, hamiltonian, model, 8)) {
    Turn turn(RandomStream(1, 0), SimdLevel::baseline, {});
    for (Index i = 0; i < 2 * plain.variables; ++i) parents.push_back(turn.below(2) == 0 ? -1 : 1);
    for (int walk = 0; walk < 8; ++walk) {
      orders.push_back({{.kind = static_cast<WalkKind>(walk / 2), .tenure = 2 + (walk % 2)},
                        {.first = walk % 2, .second = 1, .sign = -1, .mutated = 0.3F, .seed = turn.bits()}});
    }
    walkers->restart(orders, parents, exponential_draws(plain.variables, turn));
  }

  [[nodiscard]] Spins on_host(Index replica, std::int32_t moves) const {
    const auto& [walk, start] = orders[replica];
    const auto size = static_cast<std::int32_t>(plain.variables);
    Spins spins;
    for (std::int32_t i = 0; i < size; ++i)
      spins.push_back(
          static_cast<std::int8_t>(start.spin(&parents[start.first * model.size()], &parents[size], size, i)));
    FlipState state(model, spins);
    Walker(state, walk, {.random = RandomStream(start.seed, 1)}, nullptr).run(moves);
    return spins;
  }

  PlainProblem plain;
  Problem problem = plain.build();
  Hamiltonian hamiltonian{problem};
  IntegerModel model{problem, hamiltonian, true};
  std::unique_ptr<Walkers> walkers;
  std::vector<Walkers::Order> orders;
  Spins parents;
};

class Walks : public OnTarget {
 protected:
  void check(Index spins, Weights weights) const {
    const Party party(context(), random_problem(spins, 40, weights, true, spins));
    const std::vector<double> starts = party.walkers->energies();
    party.walkers->advance({.first = 0, .count = 1, .total = 4});
    party.walkers->advance({.first = 1, .count = 3, .total = 4});
    const std::vector<double> energies = party.walkers->energies();
    for (Index replica = 0; replica < 8; ++replica) {
      const Spins found = party.walkers->spins(replica);
      EXPECT_NEAR(energies[replica] * party.hamiltonian.unit(), party.plain.objective(found),
                  weights == Weights::reals ? 1e-2 : 0);
      EXPECT_LT(energies[replica], starts[replica]);
      // The two count the moves of reheating differently.
      if (party.orders[replica].walk.kind == WalkKind::reheating) continue;
      EXPECT_EQ(found, party.on_host(replica, 4 * Walkers::moves_per_step)) << spins << " spins, replica " << replica;
    }
  }
};
RUN_ON(Walks, (std::vector<std::string>{"cuda"}));

TEST_P(Walks, HaveTrueEnergiesAndTheHostsPathsAtEverySizeAndWidth) {
  for (const Index spins : {Index{41}, Index{1025}, Walkers::most_spins}) {
    for (const Weights weights : {Weights::signs, Weights::large_integers, Weights::reals}) check(spins, weights);
  }
}

TEST_P(Walks, HaveThemWithTwoWarps) { check(520, Weights::small_integers); }

TEST_P(Walks, StopAtTheOptimumOfASmallProblem) {
  const Party party(context(), random_problem(14, 9, Weights::small_integers, true, 2));
  const double optimum = party.plain.brute_force()[0] / party.hamiltonian.unit();
  EXPECT_EQ(party.walkers->advance_until({.first = 0, .count = 30, .total = 60}, optimum - 0.5), std::nullopt);
  EXPECT_EQ(party.walkers->advance_until({.first = 30, .count = 30, .total = 60}, optimum), 30);
}

}  // namespace
}  // namespace libgpu::ising
