// The host methods, against enumeration and problems whose optimum is known by construction.
#include <algorithm>
#include <numeric>
#include <random>

#include "libgpu/ising/generate.hpp"
#include "libgpu/ising/memetic/memetic_search.hpp"
#include "libgpu/ising/memetic/renormalisation.hpp"
#include "libgpu/ising/solver.hpp"
#include "tests/ising/reference.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

Turn turn_for(unsigned seed, SimdLevel simd = detect_simd()) {
  return {RandomStream(seed, 0), simd, [] { return false; }};
}

Spins random_spins(Index size, unsigned seed) {
  std::mt19937 random(seed);
  Spins spins(size);
  for (std::int8_t& spin : spins) spin = random() % 2 == 0 ? -1 : 1;
  return spins;
}

double objective_of(const PlainProblem& plain, Spins spins) {
  if (plain.kind == Kind::qubo) std::ranges::replace(spins, -1, 0);
  return plain.objective(spins);
}

/// Choose `count` of the variables with the least sum of costs, under a penalty far above those. The optimum is the sum
/// of the cheapest.
std::pair<PlainProblem, double> choice(int size, int count, unsigned seed) {
  constexpr double penalty = 1e5;
  PlainProblem plain{
      .kind = Kind::qubo, .variables = size, .terms = {}, .linear = {}, .offset = penalty * count * count};
  std::vector<double> costs(size);
  std::iota(costs.begin(), costs.end(), 1);
  std::ranges::shuffle(costs, std::mt19937(seed));
  for (int i = 0; i < size; ++i) {
    plain.linear.push_back(costs[i] + (penalty * (1 - (2 * count))));
    for (int j = 0; j < i; ++j) plain.terms.push_back({i, j, 2 * penalty});
  }
  return {plain, count * (count + 1) / 2};
}

TEST(FlipSearch, EachWalkFindsTheOptimumOfEveryKindAndStorage) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    constexpr std::array weights{Weights::signs, Weights::small_integers, Weights::large_integers, Weights::reals};
    PlainProblem plain = random_problem(13, 7, weights[seed % 4], true, seed);
    plain.kind = std::array{Kind::maxcut, Kind::qubo, Kind::ising}[seed % 3];
    plain.sense = seed < 12 ? Sense::minimize : Sense::maximize;
    const double optimum = plain.brute_force()[0];
    // Spare variables make the rows sparse. Each is best at 0, where it adds nothing.
    if (plain.kind == Kind::qubo) plain.linear.resize(plain.variables = 50, seed < 12 ? 1e4 : -1e4);
    const Problem problem = plain.build();
    const IntegerModel model(problem, Hamiltonian(problem));
    for (const WalkKind kind : {WalkKind::tabu, WalkKind::swap, WalkKind::variable_depth}) {
      // Pairs of flips keep the parity of a start, so there are starts of both.
      std::vector<double> costs;
      Spins start(plain.variables, -1);
      for (int attempt = 0; attempt < 4; ++attempt) {
        Turn turn = turn_for(seed + attempt);
        start[attempt] = 1;
        costs.push_back(problem.cost_sign() *
                        objective_of(plain, run_walk(model, start, {kind, 3000, 2 + attempt}, turn)));
      }
      EXPECT_NEAR(std::ranges::min(costs), problem.cost_sign() * optimum, 1e-6) << seed;
    }
  }
}

TEST(FlipSearch, EachWalkCrossesACardinalityPenaltyAlikeAtEverySimdLevel) {
  const auto [plain, optimum] = choice(70, 9, 1);
  const Problem problem = plain.build();
  const IntegerModel model(problem, Hamiltonian(problem));
  Spins start(70, -1);
  std::fill_n(start.begin(), 9, 1);
  for (const WalkKind kind : {WalkKind::tabu, WalkKind::swap, WalkKind::variable_depth}) {
    Turn turn = turn_for(0);
    EXPECT_EQ(objective_of(plain, run_walk(model, start, {.kind = kind, .moves = 3000, .tenure = 2}, turn)), optimum);
    Turn widest = turn_for(1);
    Turn narrowest = turn_for(1, SimdLevel::baseline);
    EXPECT_EQ(run_walk(model, start, {kind, 9, 3}, widest), run_walk(model, start, {kind, 9, 3}, narrowest));
  }
}

TEST(FlipSearch, ReheatingLeavesALocalMinimum) {
  // Pairs of spins are weakly tied to a ferromagnet, and their own strong couplings hold them the wrong way up.
  constexpr int clique = 20;
  constexpr int pairs = 10;
  PlainProblem plain{.variables = clique + (2 * pairs), .terms = {}, .linear = {}};
  double optimum = 0;
  for (int i = 0; i < clique; ++i) {
    for (int j = 0; j < i; ++j) plain.terms.push_back({i, j, 10});
  }
  for (int first = clique; first < plain.variables; first += 2) {
    plain.terms.insert(plain.terms.end(), {{first, first + 1, 30}, {0, first, 10}, {1, first + 1, 10}});
  }
  for (const Term& term : plain.terms) optimum -= term.weight;
  const Problem problem = plain.build();
  Spins start(plain.variables, -1);
  std::fill_n(start.begin(), clique, 1);
  Turn turn = turn_for(0);
  EXPECT_EQ(
      plain.objective(run_walk(IntegerModel(problem, Hamiltonian(problem)), start, {WalkKind::reheating, 3000}, turn)),
      optimum);
}

TEST(Contraction, KeepsItsParentsAndEveryDifferenceOfEnergy) {
  const PlainProblem plain = random_problem(200, 3, Weights::signs, false, 3);
  const Problem problem = plain.build();
  const SpinGraph graph((Hamiltonian(problem)));
  std::vector<Spins> parents(6);
  for (unsigned seed = 0; seed < 6; ++seed) parents[seed] = random_spins(graph.size(), seed);
  for (const Index wanted : {1, 150, 201}) {
    const Contraction contraction(graph, parents, wanted);
    const SpinGraph& coarse = contraction.graph();
    // Two parents always count, and all do where that leaves few enough clusters.
    EXPECT_EQ(contraction.parents().size() == 2, wanted == 1);
    EXPECT_EQ(contraction.parents().size() == 6, wanted == 201);
    EXPECT_EQ(coarse.size() <= wanted, wanted > 1);
    for (std::size_t at = 0; at < contraction.parents().size(); ++at) {
      EXPECT_EQ(contraction.lift(contraction.parents()[at]), parents[at]);
    }
    const Spins one = random_spins(coarse.size(), 10);
    const Spins other = random_spins(coarse.size(), 11);
    const auto fine_energy = [&](const Spins& spins) {
      const Spins lifted = contraction.lift(spins);
      return plain.objective({lifted.begin(), lifted.end() - 1});
    };
    EXPECT_EQ(coarse.energy(one) - coarse.energy(other), fine_energy(one) - fine_energy(other));
  }
}

/// Parts that share no coupling, so that enumerating each gives the optimum of all.
std::pair<PlainProblem, double> separate_parts(int parts) {
  constexpr int size = 10;
  PlainProblem whole{.variables = Index{parts} * size, .terms = {}, .linear = {}};
  double optimum = 0;
  for (int part = 0; part < parts; ++part) {
    const PlainProblem one = random_problem(size, 6, Weights::reals, true, part);
    for (const auto& [i, j, weight] : one.terms) whole.terms.push_back({i + (size * part), j + (size * part), weight});
    whole.linear.insert(whole.linear.end(), one.linear.begin(), one.linear.end());
    optimum += one.brute_force()[0];
  }
  return {whole, optimum};
}

TEST(Renormalisation, MultilevelSearchMendsAllDomainsOfAFerromagnet) {
  // No single flip moves a straight wall.
  constexpr int side = 24;
  PlainProblem plain{.variables = Index{side} * side, .terms = {}, .linear = {}};
  Spins spins;
  for (int i = 0; i < side * side; ++i) {
    plain.terms.push_back({i, (i + side) % (side * side), 1});
    plain.terms.push_back({i, (i / side * side) + ((i + 1) % side), 1});
    spins.push_back(i / side % 12 < 6 ? 1 : -1);
  }
  spins.push_back(1);
  const Problem problem = plain.build();
  Turn turn = turn_for(0);
  spins = search_levels(SpinGraph(Hamiltonian(problem)), {&spins, 1}, turn);
  spins.pop_back();
  EXPECT_EQ(plain.objective(spins), -2 * side * side);
}

TEST(Memetic, RecombinesRandomSolutionsIntoTheOptimumWithAnyThreads) {
  const auto [plain, optimum] = separate_parts(30);
  const Problem problem = plain.build();
  const Hamiltonian hamiltonian(problem);
  std::vector<std::vector<double>> histories;
  for (const int threads : {1, 3}) {
    MemeticSearch search(problem, hamiltonian, {.slots = 3, .threads = threads, .simd = detect_simd()}, 5);
    search.offer(random_spins(300, 0));
    search.enqueue({random_spins(300, 1), random_spins(300, 2), random_spins(300, 3), random_spins(300, 4)});
    std::vector<double>& history = histories.emplace_back();
    for (int batch = 0; batch < 10; ++batch) history.push_back(search.run_batch([] { return false; }));
    const Elite best = search.record().value_or(MemeticSearch::Record()).elite;
    ASSERT_THAT(best.spins, SizeIs(300));
    EXPECT_NEAR(plain.objective(best.spins), optimum, 1e-9);
    EXPECT_NEAR(best.cost, optimum, 1e-9);
    EXPECT_EQ(search.waiting(), 0);
  }
  EXPECT_EQ(histories[0], histories[1]);
}

TEST(Memetic, AConvergedPoolStartsAgainAndTheBestIsKept) {
  const auto [plain, optimum] = separate_parts(30);
  const Problem problem = plain.build();
  const Hamiltonian hamiltonian(problem);
  MemeticSearch search(problem, hamiltonian, {.slots = 4, .threads = 1, .simd = detect_simd()}, 5);
  search.offer(random_spins(300, 0));
  int starts = 0;
  for (int batch = 0; batch < 2000 && starts < 4; ++batch) {
    search.run_batch([] { return false; });
    // Only a pool of one random solution has a cost near 0.
    starts += search.pool().members().front().cost > optimum / 2 ? 1 : 0;
  }
  EXPECT_EQ(starts, 4);
  const Elite best = search.record().value_or(MemeticSearch::Record()).elite;
  EXPECT_NEAR(plain.objective(best.spins), optimum, 1e-9);
}

TEST(ElitePool, ANearSolutionCompetesWithItsNeighbourAndAnyOtherWithTheWorst) {
  ElitePool pool(3, true);
  const auto costs = [&] {
    std::vector<double> all;
    for (const Elite& member : pool.members()) all.push_back(member.cost);
    return all;
  };
  for (const unsigned seed : {1U, 2U, 3U}) EXPECT_TRUE(pool.offer({10.0 * seed, random_spins(1000, seed)}));
  Spins mirrored = random_spins(1000, 1);
  for (std::int8_t& spin : std::span(mirrored).subspan(1)) spin = static_cast<std::int8_t>(-spin);
  EXPECT_FALSE(pool.offer({11, mirrored}));
  EXPECT_TRUE(pool.offer({9, mirrored}));
  EXPECT_THAT(costs(), ElementsAre(9, 20, 30));
  EXPECT_FALSE(pool.offer({31, random_spins(1000, 4)}));
  EXPECT_TRUE(pool.offer({11, random_spins(1000, 4)}));
  EXPECT_THAT(costs(), ElementsAre(9, 11, 20));
}

class WithHostMethods : public OnTarget {};
RUN_ON(WithHostMethods, backends());

TEST_P(WithHostMethods, ASearchStopsAtATargetThatOnlyTheyReach) {
  const auto [plain, optimum] = choice(200, 30, 2);
  Goal goal;
  goal.target = optimum;
  const Result result = solve(context(), plain.build(), {}, goal, {});
  EXPECT_EQ(result.ending, Ending::target);
  EXPECT_EQ(plain.objective(result.solutions[0].values), optimum);
  EXPECT_THAT(result.method, HasSubstr(" search"));
}

TEST_P(WithHostMethods, ASeedGivesOneHistoryWithAnyThreads) {
  const Problem problem = generate_problem("ising", 3000, 10, 1);
  const std::size_t improvements = GetParam() == "cpu" ? 3 : 4;
  std::vector<std::vector<double>> histories;
  for (const int threads : {1, 3}) {
    // The search is stopped once it has improved several times, and the histories are compared that far.
    std::vector<double> seen;
    const Result result = solve(*open_target(GetParam(), threads), problem, {.seed = 7}, {}, [&](const Progress& now) {
      if (!std::isnan(now.value) && (seen.empty() || seen.back() != now.value)) seen.push_back(now.value);
      return seen.size() >= improvements;
    });
    ASSERT_GE(result.history.size(), improvements);
    EXPECT_EQ(result.solutions[0].objective, problem.objective(result.solutions[0].values));
    std::vector<double>& history = histories.emplace_back();
    for (const Improvement& each : std::span(result.history).first(improvements)) history.push_back(each.objective);
  }
  EXPECT_EQ(histories[0], histories[1]);
}

}  // namespace
}  // namespace libgpu::ising
