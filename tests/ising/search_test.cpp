// The parts of the search that run on the host.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "libgpu/ising/generate.hpp"
#include "libgpu/ising/search/checkpoint.hpp"
#include "libgpu/ising/search/local_search.hpp"
#include "libgpu/ising/search/reduction.hpp"
#include "libgpu/ising/solver.hpp"
#include "tests/ising/reference.hpp"
#include "tests/support/files.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::ising {
namespace {

using namespace testing;

Assignment random_values(const Problem& problem, unsigned seed) {
  std::mt19937 random(seed);
  Assignment values(problem.variables());
  for (std::int8_t& value : values) value = random() % 2 == 0 ? problem.low() : std::int8_t{1};
  return values;
}

TEST(Reduction, KeepsTheOptimumOfEveryKind) {
  int reduced = 0;
  for (unsigned seed = 0; seed < 90; ++seed) {
    PlainProblem plain = random_problem(
        13, 2 + (seed % 5), std::array{Weights::signs, Weights::small_integers, Weights::reals}[seed / 3 % 3],
        seed % 4 != 0, seed);
    plain.kind = std::array{Kind::maxcut, Kind::qubo, Kind::ising}[seed % 3];
    plain.sense = seed % 2 == 0 ? Sense::minimize : Sense::maximize;
    plain.offset = 1.5;
    const Problem problem = plain.build();
    const std::optional<Reduction> reduction = Reduction::of(problem);
    if (!reduction) continue;
    ++reduced;
    const Problem& core = reduction->core();
    EXPECT_LT(core.variables(), 13);
    const Assignment best = enumerate_best(core, 1)[0];
    EXPECT_NEAR(plain.objective(reduction->expand(best)), plain.brute_force()[0], 1e-9) << seed;
    const Assignment any = random_values(core, seed);
    EXPECT_NEAR(problem.cost_sign() * plain.objective(reduction->expand(any)), core.objective(any), 1e-9) << seed;
    EXPECT_EQ(reduction->project(reduction->expand(any)), any);
  }
  EXPECT_GT(reduced, 60);
}

TEST(Reduction, ContractsHeavyCouplingsAndPinsAHub) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    // A complete graph has no spin with two couplings or fewer.
    const bool hub = seed % 2 == 0;
    PlainProblem plain = random_problem(12, 12, Weights::small_integers, !hub && seed % 3 == 0, seed);
    plain.kind = seed % 4 < 2 ? Kind::maxcut : Kind::ising;
    plain.sense = seed % 8 < 4 ? Sense::minimize : Sense::maximize;
    std::mt19937 random(seed);
    for (Term& term : plain.terms) {
      const bool at_hub = term.row == 5 || term.column == 5;
      term.weight =
          hub ? std::copysign(at_hub ? 9 : 1, term.weight) : std::ldexp(term.weight, static_cast<int>(random() % 24));
    }
    const Problem problem = plain.build();
    const std::optional<Reduction> reduction = Reduction::of(problem);
    if (!reduction) FAIL() << seed;
    const Problem& core = reduction->core();
    EXPECT_EQ(plain.objective(reduction->expand(enumerate_best(core, 1)[0])), plain.brute_force()[0]) << seed;
    const Assignment any = random_values(core, seed);
    Assignment expanded = reduction->expand(any);
    EXPECT_EQ(problem.cost_sign() * plain.objective(expanded), core.objective(any)) << seed;
    if (hub) std::ranges::transform(expanded, expanded.begin(), std::negate());
    EXPECT_EQ(reduction->project(expanded), any);
  }
}

TEST(Reduction, SolvesWhatHasNoFrustrationAndNothingElse) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    // Each coupling and field agrees with hidden spins. In a complete graph, no other rule applies.
    PlainProblem plain = random_problem(12, 12, Weights::signs, seed % 2 == 0, seed);
    plain.kind = Kind::ising;
    plain.sense = seed % 4 < 2 ? Sense::minimize : Sense::maximize;
    const Assignment hidden = random_values(plain.build(), seed);
    const double before = plain.objective(hidden);
    const auto agree = [&](double& weight) {
      const double old = plain.objective(hidden);
      weight = -weight;
      if ((plain.objective(hidden) > old) == (plain.sense == Sense::minimize)) weight = -weight;
    };
    for (Term& term : plain.terms) agree(term.weight);
    std::ranges::for_each(plain.linear, agree);
    ASSERT_NE(plain.objective(hidden), before);
    const bool frustrated = seed % 3 == 0;
    if (frustrated) plain.terms[seed].weight *= -1;

    const Problem problem = plain.build();
    const std::optional<Reduction> reduction = Reduction::of(problem);
    ASSERT_EQ(reduction && reduction->core().variables() == 0, !frustrated) << seed;
    if (!reduction || frustrated) continue;
    EXPECT_EQ(plain.objective(reduction->expand({})), plain.brute_force()[0]) << seed;
    EXPECT_EQ(problem.cost_sign() * reduction->core().objective({}), plain.brute_force()[0]) << seed;
  }
}

TEST(Borrowing, TakesTheBetterSideOfEachPart) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    // Three parts that share no coupling, each a complete graph, so that its differences are one cluster.
    PlainProblem whole{.kind = seed % 2 == 0 ? Kind::qubo : Kind::ising, .variables = 15, .terms = {}, .linear = {}};
    for (int part = 0; part < 3; ++part) {
      const PlainProblem one = random_problem(5, 5, Weights::reals, true, (3 * seed) + part);
      for (const auto& [i, j, weight] : one.terms) whole.terms.push_back({i + (5 * part), j + (5 * part), weight});
      whole.linear.insert(whole.linear.end(), one.linear.begin(), one.linear.end());
    }
    const Problem problem = whole.build();
    const Assignment own = random_values(problem, seed);
    const Assignment other = random_values(problem, seed + 100);
    double best = INFINITY;
    for (int choice = 0; choice < 8; ++choice) {
      Assignment mixed = own;
      for (int i = 0; i < 15; ++i) mixed[i] = ((choice >> (i / 5)) & 1) != 0 ? other[i] : own[i];
      best = std::min(best, whole.objective(mixed));
    }
    Neighbourhood around(problem, own, SimdLevel::baseline);
    around.borrow_from(other);
    EXPECT_NEAR(whole.objective(around.values()), best, 1e-9) << seed;
  }
}

TEST(Checkpoint, HoldsTheBestWheneverProgressIsReportedAndIsOfOneProblem) {
  const auto context = open_target("cpu");
  const Problem problem = generate_problem("qubo", 300, 20, 5);
  const Scratch scratch;
  Goal goal;
  goal.checkpoint = scratch.path("run.json");
  goal.top = 3;
  // The copy is what a kill at that moment would leave.
  double reported = NAN;
  solve(*context, problem, {.replicas = 4}, goal, [&](const Progress& now) {
    reported = now.value;
    if (std::isnan(reported)) return false;
    scratch.write("copy.json", scratch.read("run.json"));
    return true;
  });
  goal.checkpoint = scratch.path("copy.json");
  const Result resumed = solve(*context, problem, {.replicas = 1, .steps = 1}, goal, {});
  EXPECT_EQ(resumed.history.front().objective, reported);
  EXPECT_EQ(resumed.solutions.size(), 3);

  Goal fewer = goal;
  fewer.top = 1;
  solve(*context, problem, {.replicas = 1, .steps = 1}, fewer, {});
  EXPECT_EQ(CheckpointFile(*goal.checkpoint, problem).read()->solutions.size(), 3);

  const auto refusal = [&](const Problem& other) {
    return error_of(Status::bad_file, [&] { solve(*context, other, {}, goal, {}); });
  };
  const std::string before = scratch.read("copy.json");
  EXPECT_THAT(refusal(generate_problem("qubo", 300, 20, 6)), HasSubstr("another problem"));
  EXPECT_EQ(scratch.read("copy.json"), before);
  scratch.write("copy.json", before.substr(0, before.size() / 2));
  EXPECT_THAT(refusal(problem), HasSubstr("damaged"));
  scratch.write("copy.json", std::string(before).insert(before.find(R"("values":")") + 10, "1"));
  EXPECT_THAT(refusal(problem), HasSubstr("out of range"));
}

}  // namespace
}  // namespace libgpu::ising
