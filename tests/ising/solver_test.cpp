#include "libgpu/ising/solver.hpp"

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "libgpu/ising/generate.hpp"
#include "libgpu/ising/replicas.hpp"
#include "tests/ising/reference.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

/// Small problems go to the kernels too.
Goal searching(Index top = 1) {
  Goal goal;
  goal.exact_up_to = 0;
  goal.top = top;
  return goal;
}

class Solver : public OnTarget {
 protected:
  [[nodiscard]] Result run(const Problem& problem, const Settings& settings = {}, const Goal& goal = {}) const {
    return solve(context(), problem, settings, goal, {});
  }
  [[nodiscard]] double best(const PlainProblem& plain, const Settings& settings = {}, const Goal& goal = {}) const {
    return run(plain.build(), settings, goal).solutions[0].objective;
  }
};
RUN_ON(Solver, backends());

TEST_P(Solver, MatchesBruteForceForEveryKindSenseAndAlgorithm) {
  std::uint64_t seed = 0;
  for (const Kind kind : {Kind::maxcut, Kind::qubo, Kind::ising}) {
    for (const Sense sense : {Sense::minimize, Sense::maximize}) {
      for (const Weights weights : {Weights::signs, Weights::large_integers, Weights::reals}) {
        PlainProblem plain = random_problem(14, seed % 2 == 0 ? 4 : 13, weights, seed % 4 != 0, seed);
        plain.kind = kind;
        plain.sense = sense;
        plain.offset = -2.5;
        const std::vector<double> exact = plain.brute_force();
        SCOPED_TRACE(seed++);
        for (const Algorithm algorithm : {Algorithm::automatic, Algorithm::discrete, Algorithm::ballistic,
                                          Algorithm::heated, Algorithm::generalized, Algorithm::annealing}) {
          // A long ballistic run forgets where it began, so that its replicas all try the same valley.
          const Index steps = algorithm == Algorithm::ballistic ? 6 : 100;
          const Solution found =
              run(plain.build(), {.algorithm = algorithm, .replicas = 128, .steps = steps}, searching()).solutions[0];
          EXPECT_NEAR(found.objective, exact[0], 1e-9) << static_cast<int>(algorithm);
          EXPECT_NEAR(found.objective, plain.objective(found.values), 1e-9);
        }
        Goal five;
        five.top = 5;
        const Result enumerated = run(plain.build(), {}, five);
        ASSERT_EQ(enumerated.solutions.size(), 5);
        EXPECT_EQ(enumerated.ending, Ending::optimal);
        for (int rank = 0; rank < 5; ++rank) EXPECT_NEAR(enumerated.solutions[rank].objective, exact[rank], 1e-9);
      }
    }
  }
}

TEST_P(Solver, TheBestFewAreDistinctOrderedAndTrue) {
  PlainProblem plain = random_problem(16, 8, Weights::small_integers, false, 11);
  const std::vector<double> exact = plain.brute_force();
  const Result result = run(plain.build(), {.replicas = 128, .steps = 100}, searching(6));
  std::set<Assignment> seen;
  ASSERT_EQ(result.solutions.size(), 6);
  for (std::size_t rank = 0; rank < 6; ++rank) {
    const auto& [objective, values] = result.solutions[rank];
    EXPECT_EQ(objective, exact[rank]);
    EXPECT_EQ(objective, plain.objective(values));
    EXPECT_EQ(values[0], 1);
    EXPECT_TRUE(seen.insert(values).second);
  }
}

TEST_P(Solver, ATriangleHasThreeBestCuts) {
  const Problem triangle = problem_from_terms(Kind::maxcut, Sense::maximize, 3, {{0, 1, 1}, {1, 2, 1}, {0, 2, 1}});
  for (const Index exact_up_to : {0, 20}) {
    Goal goal = searching(9);
    goal.exact_up_to = exact_up_to;
    std::vector<double> cuts;
    for (const Solution& solution : run(triangle, {.steps = 50}, goal).solutions) cuts.push_back(solution.objective);
    EXPECT_THAT(cuts, ElementsAre(2, 2, 2, 0));
  }
}

TEST_P(Solver, TrivialProblemsHaveExactAnswers) {
  for (const Goal& goal : {Goal(), searching()}) {
    EXPECT_EQ(best({.variables = 1, .terms = {}, .linear = {1}}, {}, goal), -1);
    EXPECT_EQ(best({.variables = 50, .terms = {}, .linear = {}, .offset = 3}, {}, goal), 3);
    EXPECT_EQ(best({.variables = 0, .terms = {}, .linear = {}, .offset = 4}, {}, goal), 4);
  }
  const PlainProblem penalties{
      .kind = Kind::qubo,
      .sense = Sense::maximize,
      .variables = 6,
      .terms = {{0, 1, -15.5}, {0, 2, -15.5}, {1, 2, -15.5}, {1, 3, -15.5}, {3, 4, -15.5}, {4, 5, -15.5}, {2, 3, -31}},
      .linear = {2, 2, 2, 2, 4.5, 3}};
  for (const Index replicas : {1, 2, 100}) EXPECT_EQ(best(penalties, {.replicas = replicas}), 7);
}

TEST_P(Solver, ScaleDoesNotChangeTheAnswer) {
  for (const Weights weights : {Weights::small_integers, Weights::reals}) {
    const PlainProblem unit = random_problem(100, 6, weights, true, 8);
    const Settings settings{.replicas = 32, .steps = 200};
    const Assignment expected = run(unit.build(), settings).solutions[0].values;
    for (const double scale : {0x1p-10, 0x1p23, 0x1p-900}) {
      PlainProblem scaled = unit;
      for (Term& term : scaled.terms) term.weight *= scale;
      for (double& term : scaled.linear) term *= scale;
      EXPECT_EQ(run(scaled.build(), settings).solutions[0].values, expected) << scale;
    }
  }
}

TEST_P(Solver, TinyTermsBesideLargeOnesStillCount) {
  PlainProblem plain{.variables = 100, .terms = {{0, 1, 1}, {2, 3, 1e-40}}, .linear = {}};
  for (int i = 0; i < 100; ++i) plain.linear.push_back(i < 4 ? 0 : (i % 2 == 0 ? 1 : -1) * (i < 50 ? 1e-3 : 1e-40));
  const Assignment values = run(plain.build(), {.steps = 50}).solutions[0].values;
  EXPECT_EQ(values[0], values[1]);
  EXPECT_EQ(values[2], values[3]);
  for (int i = 4; i < 100; ++i) EXPECT_EQ(values[i], i % 2 == 0 ? 1 : -1);
}

TEST_P(Solver, FindsTheShortestTourOfFourCities) {
  constexpr int cities = 4;
  constexpr double penalty = 100;
  const std::array<std::array<double, cities>, cities> distance{
      {{0, 10, 15, 20}, {10, 0, 35, 25}, {15, 35, 0, 30}, {20, 25, 30, 0}}};
  PlainProblem tour{
      .kind = Kind::qubo, .variables = 16, .terms = {}, .linear = std::vector(16, -2 * penalty), .offset = 8 * penalty};
  for (int a = 0; a < 16; ++a) {
    for (int b = a + 1; b < 16; ++b) {
      const bool clash = a / cities == b / cities || a % cities == b % cities;
      if (clash || (a - b) % 2 != 0)
        tour.terms.push_back({a, b, clash ? 2 * penalty : distance[a / cities][b / cities]});
    }
  }
  EXPECT_EQ(best(tour), 80);
  EXPECT_EQ(best(tour, {}, searching()), 80);
}

TEST_P(Solver, TheOrderOfTermsAndTheThreadsDoNotChangeTheAnswer) {
  PlainProblem plain = random_problem(400, 8, Weights::reals, true, 6);
  const Settings settings{.replicas = 70, .steps = 3, .seed = 3};  // Too short to reach the optimum.
  const Assignment first = run(plain.build(), settings).solutions[0].values;
  std::ranges::shuffle(plain.terms, std::mt19937(1));
  for (Term& term : plain.terms) std::swap(term.row, term.column);
  for (const int threads : {1, 5}) {
    EXPECT_EQ(solve(*open_target(GetParam(), threads), plain.build(), settings, {}, {}).solutions[0].values, first);
  }
  EXPECT_NE(run(plain.build(), {.replicas = 70, .steps = 3, .seed = 4}).solutions[0].values, first);
}

TEST_P(Solver, DefaultsAreStableWhereALargeStepIsNotAndThatStepIsWarnedOf) {
  // A dense graph of positive weights has one very stiff mode.
  for (const double degree : {10, 40, 100, 270}) {
    const Problem graph = generate_problem("maxcut", 300, degree, 1);
    Replicas replicas(context(), graph, {.replicas = 16, .steps = 300});
    replicas.run({});
    std::vector<double> cuts(16);
    replicas.objectives(cuts);
    std::ranges::sort(cuts);
    // A random cut takes half of the edges, give or take the root of their number over two.
    const auto edges = static_cast<double>(graph.couplings.pairs());
    EXPECT_GT(cuts[4], (edges / 2) + (2 * std::sqrt(edges))) << degree;
    EXPECT_THAT(replicas.tuning().warnings(), IsEmpty());
    EXPECT_THAT(run(graph, {.replicas = 8, .steps = 10, .dt = 1.4}).warnings,
                ElementsAre(HasSubstr("stability limit")));
  }
}

TEST_P(Solver, StopsAtATargetATimeLimitOrACancel) {
  const PlainProblem plain = random_problem(500, 10, Weights::signs, false, 2);
  const Problem problem = plain.build();
  const Settings endless{.replicas = 16, .steps = Index{1} << 40};

  Goal reachable;
  reachable.target = -500;
  const Result reached = run(problem, {.replicas = 16}, reachable);
  EXPECT_EQ(reached.ending, Ending::target);
  EXPECT_LE(reached.solutions[0].objective, -500);

  Goal brief;
  brief.time_limit = 0.05;
  EXPECT_EQ(run(problem, endless, brief).ending, Ending::time_limit);

  int calls = 0;
  const Result cancelled = solve(context(), problem, endless, {}, [&](const Progress&) { return ++calls == 3; });
  EXPECT_EQ(cancelled.ending, Ending::cancelled);
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(cancelled.solutions[0].objective, plain.objective(cancelled.solutions[0].values));
}

TEST_P(Solver, AWarmStartIsNeverMadeWorse) {
  const Problem problem = generate_problem("qubo", 300, 20, 5);
  const Solution good = run(problem, {.replicas = 32, .steps = 500}).solutions[0];
  Goal warm;
  warm.start = good.values;
  EXPECT_LE(run(problem, {.replicas = 1, .steps = 2}, warm).solutions[0].objective, good.objective);
  (*warm.start)[7] = 10;
  EXPECT_THAT(error_of(Status::bad_argument, [&] { (void)run(problem, {}, warm); }), HasSubstr("holds 10 at index 7"));
}

TEST_P(Solver, APathOfAMillionVerticesStaysSparse) {
  constexpr int vertices = 1'000'000;
  std::vector<Term> edges;
  for (int i = 1; i < vertices; ++i) edges.push_back({i - 1, i, 1});
  const Problem path = problem_from_terms(Kind::maxcut, Sense::maximize, vertices, std::move(edges));
  EXPECT_GT(run(path, {.replicas = 1, .steps = 20}).solutions[0].objective, 0.8 * vertices);
}

TEST_P(Solver, RefusesMoreThanFits) {
  const Problem problem = generate_problem("maxcut", 1000, 4, 1);
  EXPECT_THAT(error_of(Status::out_of_memory, [&] { (void)run(problem, {.replicas = Index{1} << 60}); }),
              HasSubstr("replicas"));
  const auto capped = open_target(GetParam(), 0, 1 << 20);
  EXPECT_THAT(error_of(Status::out_of_memory, [&] { solve(*capped, problem, {.replicas = 10'000}, {}, {}); }),
              HasSubstr("memory limit"));
  EXPECT_EQ(capped->pool().usage().in_use, 0);
}

}  // namespace
}  // namespace libgpu::ising
