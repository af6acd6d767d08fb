// The whole search, against brute force, greedy rules and problems whose optimum is known.
#include <algorithm>
#include <numeric>

#include "libgpu/optimize/portfolio/arms.hpp"
#include "tests/optimize/models.hpp"
#include "tests/support/files.hpp"

namespace optimize_test {
namespace {

/// These also run without Clp.
using IntegerModels = OnTarget;
RUN_ON(IntegerModels, backends());

using LinearPrograms = WithClp;
RUN_ON(LinearPrograms, backends());

Goal aiming_at(double target) {
  Goal goal;
  goal.target = target;
  return goal;
}

/// Fisher and Thompson's job shop of 6 jobs on 6 machines (1963), whose least makespan is 55, with big-M rows.
Model job_shop(bool whole_times) {
  constexpr int machines[36] = {2, 0, 1, 3, 5, 4, 1, 2, 4, 5, 0, 3, 2, 3, 5, 0, 1, 4,
                                1, 0, 2, 3, 4, 5, 2, 1, 4, 5, 0, 3, 1, 3, 5, 0, 4, 2};
  constexpr double times[36] = {1, 3, 6, 7, 3, 6, 8, 5, 10, 10, 10, 4, 5, 4, 8, 9,  1, 7,
                                5, 5, 5, 3, 8, 9, 9, 3, 5,  4,  3,  1, 3, 3, 9, 10, 4, 1};
  constexpr double horizon = 1000;
  constexpr Index makespan = 36;
  Model model(Sense::minimize);
  model.add_variables(37, {0, horizon, whole_times});
  add_cost(model, {{1, {makespan}}});
  for (Index a = 0; a < 36; ++a) {
    add_row(model, {{1, {a % 6 == 5 ? makespan : a + 1}}, {-1, {a}}}, times[a], HUGE_VAL);
    for (Index b = 0; b < a; ++b) {
      if (machines[a] != machines[b]) continue;
      const Index a_first = model.add_variables(1, {});
      add_row(model, {{1, {b}}, {-1, {a}}, {-horizon, {a_first}}}, times[a] - horizon, HUGE_VAL);
      add_row(model, {{1, {a}}, {-1, {b}}, {horizon, {a_first}}}, times[b], HUGE_VAL);
    }
  }
  return model;
}

TEST_P(IntegerModels, AnswersBoundsAndProofsAgreeWithBruteForce) {
  int proofs[2] = {};
  for (unsigned seed = 0; seed < 160; ++seed) {
    SCOPED_TRACE(seed);
    const Model model = random_model(seed);
    const Values exact = brute_force(model);
    Goal goal;
    goal.top = seed % 3 == 0 ? 3 : 1;
    const Answers answers = search(context(), model, goal, {.steps = 200});
    ASSERT_EQ(answers.ranked[0].feasible, !exact.empty());
    proofs[0] += answers.ending == Ending::optimal ? 1 : 0;
    proofs[1] += answers.ending == Ending::infeasible ? 1 : 0;
    EXPECT_NE(answers.ending, exact.empty() ? Ending::optimal : Ending::infeasible);
    if (exact.empty()) continue;
    EXPECT_LE(model.cost_sign() * answers.bound, exact[0] + 1e-7);
    const Index proven = answers.ending == Ending::optimal ? std::min(goal.top, std::ssize(exact)) : 1;
    for (Index rank = 0; rank < proven; ++rank)
      EXPECT_NEAR(model.cost_sign() * answers.ranked.at(rank).objective, exact[rank], 1e-7);
  }
  EXPECT_GT(proofs[0], 100);
  EXPECT_GT(proofs[1], 5);
}

TEST_P(IntegerModels, AJobShopReachesItsOptimum) {
  EXPECT_EQ(search(context(), job_shop(true), aiming_at(55)).ranked[0].objective, 55);
}

TEST_P(IntegerModels, TreesOnSeveralThreadsProveWhatDynamicProgrammingFinds) {
  constexpr int capacity = 150;
  Dice draw(1);
  Model model(Sense::maximize);
  Sum loads[2];
  std::vector<Values> best(capacity + 1, Values(capacity + 1));
  for (Index item = model.add_variables(24, {}); item < 24; ++item) {
    const int sizes[2] = {draw(5, 30), draw(5, 30)};
    const double worth = sizes[0] + sizes[1] + draw(0, 3);
    add_cost(model, {{worth, {item}}});
    for (int side = 0; side < 2; ++side) loads[side].push_back({sizes[side], {item}});
    for (int a = capacity; a >= sizes[0]; --a) {
      for (int b = capacity; b >= sizes[1]; --b)
        best[a][b] = std::max(best[a][b], best[a - sizes[0]][b - sizes[1]] + worth);
    }
  }
  for (const Sum& load : loads) add_row(model, load, -HUGE_VAL, capacity);
  Goal goal;
  goal.time_limit = 500;
  const Answers answers = search(*open_target(GetParam(), 6), model, goal);
  EXPECT_EQ(answers.ending, Ending::optimal);
  EXPECT_EQ(answers.ranked[0].objective, best[capacity][capacity]);
  EXPECT_EQ(answers.bound, best[capacity][capacity]);
}

TEST_P(IntegerModels, WithNoObjectiveTheFirstFeasibleAnswerEndsTheSearch) {
  constexpr Index queens = 24;
  Model model(Sense::minimize);
  model.add_one_of_many(queens, queens);
  for (Index at = 0; at < queens; ++at) {
    add_row(model, sum_of(at, queens, queens), 1, 1);
    for (const Index first : {at, at * queens}) add_row(model, sum_of(first, queens - at, queens + 1), 0, 1);
    for (const Index first : {queens - 1 - at, (at * queens) + queens - 1})
      add_row(model, sum_of(first, queens - at, queens - 1), 0, 1);
  }
  Goal goal;
  goal.time_limit = 500;
  const Answers answers = search(context(), model, goal);
  EXPECT_EQ(answers.ending, Ending::optimal);
  EXPECT_TRUE(answers.ranked[0].feasible);
}

TEST_P(IntegerModels, BinsThatCanBeFilledExactlyAre) {
  constexpr Index bins = 8;
  constexpr Index offered = 12;
  Dice draw(4);
  Model model(Sense::minimize);
  model.add_one_of_many(3 * bins, offered);
  const Index used = model.add_variables(offered, {});
  add_cost(model, sum_of(used, offered));
  Values sizes;
  for (Index bin = 0; bin < bins; ++bin) {
    const Values two{1.0 * draw(8, 16), 1.0 * draw(8, 16)};
    sizes.insert(sizes.end(), {two[0], two[1], 40 - two[0] - two[1]});
  }
  std::ranges::sort(sizes);
  for (Index bin = 0; bin < offered; ++bin) {
    Sum load{{-40, {used + bin}}};
    for (Index item = 0; item < 3 * bins; ++item) load.push_back({sizes[item], {(item * offered) + bin}});
    add_row(model, load, -HUGE_VAL, 0);
  }
  EXPECT_EQ(search(context(), model, aiming_at(bins)).ranked[0].objective, bins);
}

TEST_P(IntegerModels, AQuboGoesToTheIsingEngine) {
  Dice draw(5);
  Model model(Sense::maximize);
  model.add_variables(14, {});
  for (int term = 0; term < 80; ++term) add_cost(model, {{draw(-9, 9), {draw(0, 13), draw(0, 13)}}});
  const Answers answers = search(context(), model);
  EXPECT_EQ(answers.bits, 14);
  EXPECT_EQ(-answers.ranked[0].objective, brute_force(model)[0]);
}

TEST_P(IntegerModels, ALargeKnapsackIsAtLeastAsGoodAsGreedy) {
  constexpr int items = 20'000;
  Dice draw(6);
  Model model(Sense::maximize);
  model.add_variables(items, {});
  Sum worths;
  Sum load;
  for (Index item = 0; item < items; ++item) {
    load.push_back({draw(1, 1000), {item}});
    worths.push_back({draw(1, 1000), {item}});
  }
  double room = 100.0 * items;
  add_cost(model, worths);
  add_row(model, load, -HUGE_VAL, room);
  std::vector<int> order(items);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int item) { return -worths[item].weight / load[item].weight; });
  double greedy = 0;
  for (const int item : order) {
    if (load[item].weight > room) continue;
    room -= load[item].weight;
    greedy += worths[item].weight;
  }
  const Answers answers = search(context(), model, {}, {.steps = 1});
  EXPECT_TRUE(answers.ranked[0].feasible);
  EXPECT_GE(answers.ranked[0].objective, greedy);
  EXPECT_GE(answers.bound, answers.ranked[0].objective);
}

TEST_P(IntegerModels, ASeedGivesOneAnswerOnAnyNumberOfThreads) {
  const Model model = random_covering(1, 1500, false);
  const auto answer = [&](int threads, std::uint64_t seed) {
    return search(*open_target(GetParam(), threads), model, {}, {.steps = 100, .seed = seed}).ranked[0].values;
  };
  EXPECT_EQ(answer(1, 3), answer(3, 3));
  EXPECT_NE(answer(1, 3), answer(1, 4));
}

TEST_P(IntegerModels, ACancelledSearchKeepsItsBestAndItsStart) {
  const Model model = random_covering(1, 1500, false);
  const Answer good = search(context(), model, {}, {.steps = 100}).ranked[0];
  for (const int reports : {1, 4}) {
    int left = reports;
    const Answers answers =
        solve(context(), model, {}, {}, good.values, [&](const libgpu::Progress&) { return --left <= 0; });
    EXPECT_EQ(answers.ending, Ending::cancelled);
    EXPECT_EQ(left, 0);
    EXPECT_TRUE(answers.ranked[0].feasible);
    EXPECT_LE(answers.ranked[0].objective, good.objective);
  }
}

TEST_P(IntegerModels, ACheckpointKeepsEveryAnswerAndKnowsItsModel) {
  const Scratch scratch;
  Dice draw(7);
  const Model model = assignment_model(30, draw.matrix(30, 9, true), draw.matrix(30, 9, true));
  Goal goal;
  goal.checkpoint = scratch.path("state.json");
  goal.top = 3;
  const Answers first = search(context(), model, goal, {.steps = 1});
  goal.target = first.ranked[0].objective;
  for (const Index top : {1, 3}) {
    goal.top = top;
    const Answers resumed = search(context(), model, goal);
    EXPECT_EQ(resumed.method, "the checkpoint");
    EXPECT_EQ(resumed.ranked.at(top - 1).values, first.ranked.at(top - 1).values);
  }
  const Model other = assignment_model(30, draw.matrix(30, 9, true), draw.matrix(30, 9, true));
  EXPECT_THAT(error_of(libgpu::Status::bad_file, [&] { search(context(), other, goal); }), HasSubstr("another model"));
}

TEST_P(LinearPrograms, AJobShopWithContinuousTimesReachesItsOptimum) {
  EXPECT_NEAR(search(context(), job_shop(false), aiming_at(55 + 1e-6)).ranked[0].objective, 55, 1e-6);
}

TEST_P(LinearPrograms, OneOfIntegersIsLeftOutOnlyWhereItCannotEndInTime) {
  const auto has_tree = [&](Index rows, bool whole, double seconds) {
    Model model(Sense::minimize);
    model.add_variables(rows + 2, {0, 1, whole});
    add_cost(model, sum_of(0, rows + 2));
    for (Index row = 0; row < rows; ++row) add_row(model, {{2, {row}}, {3, {row + 1}}, {4, {row + 2}}}, 4, 7);
    Poll poll;
    Prepared prepared(model, true, poll);
    prepared.make_spaces(poll);
    const std::vector<Arm> arms = cpu_arms(context(), prepared, {.seconds = seconds});
    return std::ranges::count(arms, "branch and bound", &Arm::name) == 1;
  };
  EXPECT_FALSE(has_tree(8000, true, 0.1));
  EXPECT_TRUE(has_tree(8000, true, 10));
  EXPECT_TRUE(has_tree(8000, false, 0.1));
  EXPECT_TRUE(has_tree(1000, true, 0.001));
}

TEST_P(LinearPrograms, AFlowOfMillionsIsOptimal) {
  // Costs of (i - j)^2 have the Monge property, so filling the demands in order is optimal.
  constexpr Index sites = 12;
  Dice draw(8);
  Model model(Sense::minimize);
  model.add_variables(sites * sites, {0, 1e6, true});
  Values supplies;
  for (Index site = 0; site < sites; ++site) supplies.push_back(draw(100'000, 999'999));
  Values demands(supplies.rbegin(), supplies.rend());
  for (Index site = 0; site < sites; ++site) {
    add_row(model, sum_of(site * sites, sites), supplies[site], supplies[site]);
    add_row(model, sum_of(site, sites, sites), demands[site], demands[site]);
  }
  double exact = 0;
  for (Index route = 0; route < sites * sites; ++route) {
    const double cost = 1 + std::pow((route / sites) - (route % sites), 2);
    const double sent = std::min(supplies[route / sites], demands[route % sites]);
    supplies[route / sites] -= sent;
    demands[route % sites] -= sent;
    exact += cost * sent;
    add_cost(model, {{cost, {route}}});
  }
  const Answers answers = search(context(), model);
  EXPECT_EQ(answers.ranked[0].objective, exact);
  EXPECT_EQ(answers.ending, Ending::optimal);
}

TEST_P(LinearPrograms, FixedChargeDepotsMatchEverySubset) {
  constexpr Index depots = 7;
  constexpr Index customers = 15;
  Dice draw(9);
  Model model(Sense::minimize);
  model.add_variables(depots, {});
  model.add_variables(depots * customers, {0, HUGE_VAL, false});
  Values costs;
  for (Index i = 0; i < model.variables(); ++i)
    add_cost(model, {{costs.emplace_back(i < depots ? draw(200, 500) : 0.25 * draw(4, 80)), {i}}});
  for (Index customer = 0; customer < customers; ++customer)
    add_row(model, sum_of(depots + customer, depots, customers), 12.5, 12.5);
  for (Index depot = 0; depot < depots; ++depot) {
    Sum sent = sum_of(depots + (depot * customers), customers);
    sent.push_back({-1e6, {depot}});
    add_row(model, sent, -HUGE_VAL, 0);
  }
  double exact = HUGE_VAL;
  for_each_choice(std::vector<Variable>(depots), [&](const Values& open) {
    double total = std::inner_product(open.begin(), open.end(), costs.begin(), 0.0);
    for (Index customer = 0; customer < customers; ++customer) {
      double nearest = HUGE_VAL;
      for (Index depot = 0; depot < depots; ++depot)
        nearest = std::min(nearest, costs[depots + (depot * customers) + customer] / open[depot]);
      total += 12.5 * nearest;
    }
    exact = std::min(exact, total);
  });
  const Answers answers = search(context(), model);
  EXPECT_NEAR(answers.ranked[0].objective, exact, 1e-9);
  EXPECT_LE(answers.bound, exact + 1e-9);
}

TEST_P(LinearPrograms, ContinuousValuesEndOnTheirVertex) {
  Model model(Sense::minimize);
  const Index trucks = model.add_variables(1, {0, HUGE_VAL, true});
  const Index tonnes = model.add_variables(1, {0, 12.5, false});
  add_cost(model, {{1, {trucks, trucks, trucks}}, {1, {tonnes}}});
  add_row(model, {{1, {tonnes}}, {-4, {trucks}}}, -HUGE_VAL, 0);
  model.soften(add_row(model, {{1, {tonnes}}}, 9.5, HUGE_VAL), Values{20}, false);
  EXPECT_THAT(search(context(), model, {}, {}, {4, NAN}).ranked[0].values, ElementsAre(3, 9.5));
}

TEST_P(LinearPrograms, AnUnboundedAndAnInfeasibleOneSaySo) {
  Model model(Sense::maximize);
  model.add_variables(3, {0, HUGE_VAL, false});
  add_cost(model, sum_of(0, 3));
  for (Index i = 0; i < 3; ++i) add_row(model, {{1, {i}}, {-1, {(i + 1) % 3}}}, -HUGE_VAL, 1);
  const Answers endless = search(context(), model);
  EXPECT_EQ(endless.ending, Ending::unbounded);
  EXPECT_EQ(endless.bound, HUGE_VAL);
  add_row(model, {{1, {0}}, {1, {1}}, {-2, {2}}}, 3.5, HUGE_VAL);
  EXPECT_EQ(search(context(), model).ending, Ending::infeasible);
}

}  // namespace
}  // namespace optimize_test
