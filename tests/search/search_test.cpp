// The parts that every search shares.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "libgpu/search/budget.hpp"
#include "libgpu/search/checkpoint.hpp"
#include "libgpu/search/portfolio.hpp"
#include "libgpu/search/scheduler.hpp"
#include "libgpu/search/solution_pool.hpp"
#include "libgpu/search/tuner.hpp"
#include "tests/support/files.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::search {
namespace {

using namespace testing;

TEST(Scheduler, SharesFollowThePriorsAndTheImprovements) {
  const auto turns_of_first = [](double prior, bool improves) {
    Scheduler scheduler;
    scheduler.add(prior, 1);
    scheduler.add(1, 1);
    int turns = 0;
    for (int round = 0; round < 4000; ++round) {
      const std::vector<std::size_t> plan = scheduler.plan(1);
      scheduler.charge(plan[0], 1);
      turns += plan[0] == 0 ? 1 : 0;
      if (improves && plan[0] == 0) scheduler.reward(plan);
    }
    return turns;
  };
  EXPECT_NEAR(turns_of_first(3, false), 3000, 100);
  EXPECT_GT(turns_of_first(1, true), 3300);
}

TEST(Scheduler, GivesNoMethodMoreTurnsThanItCanTakeAtOnce) {
  Scheduler scheduler;
  scheduler.add(100, 2);
  scheduler.add(100, 0);
  scheduler.add(1, 1);
  EXPECT_THAT(scheduler.plan(8), UnorderedElementsAre(0, 0, 2));
  scheduler.set_most_at_once(1, 1);
  EXPECT_THAT(scheduler.plan(8), UnorderedElementsAre(0, 0, 1, 2));
}

TEST(Tuner, MovesToTheSettingThatScoresBest) {
  Tuner tuner({.priors = {{{0}, {1}}}, .mutation = {0.3}, .bounds = {{0}, {5}}}, 200, 1);
  const auto distance = [](const Parameters& each) { return std::abs(each[0] - 2.5); };
  for (int generation = 0; generation < 12; ++generation) {
    std::vector<double> scores(200);
    std::ranges::transform(tuner.parameters(), scores.begin(), distance);
    tuner.update(scores);
  }
  EXPECT_GT(std::ranges::count_if(tuner.parameters(), [&](const auto& each) { return distance(each) < 0.35; }), 150);
}

Portfolio portfolio_of(std::size_t count) {
  std::vector<Arm> arms;
  arms.reserve(count);
  for (std::size_t at = 0; at < count; ++at) arms.push_back({{std::to_string(at), 32}, 100, 1.0 + (at % 3)});
  return {std::move(arms), false};
}

TEST(Portfolio, EffortMovesToTheBestOfAnyNumberOfMethods) {
  for (const std::size_t count : {2, 5}) {
    for (std::size_t best = 0; best < count; ++best) {
      Portfolio portfolio = portfolio_of(count);
      for (std::size_t round = 0; round < 15 * count; ++round) {
        const std::size_t turn = portfolio.next(INFINITY);
        const Arm& arm = portfolio.arm(turn);
        const double cost = static_cast<double>(arm.steps) * arm.step_cost;
        portfolio.record(turn, arm.steps, -std::log(cost) - (turn == best ? 3 : 0));
      }
      for (std::size_t other = 0; other < count; ++other) {
        EXPECT_TRUE(other == best || portfolio.arm(best).spent > 10 * portfolio.arm(other).spent) << best << other;
      }
    }
  }
}

TEST(Portfolio, AnArmThatRefinesGainsWhileItLeadsAndNeverSlowsTheOthers) {
  for (const bool leads : {false, true}) {
    Portfolio portfolio = portfolio_of(2);
    Arm& refiner = portfolio.arm(1);
    refiner.refines = true;
    refiner.most_steps = 128;
    refiner.share = 0.25;
    while (portfolio.arm(0).spent < 1e6) {
      const std::size_t turn = portfolio.next(INFINITY);
      portfolio.record(turn, portfolio.arm(turn).steps, turn == 1 && leads ? -2 : -1);
    }
    EXPECT_THAT(portfolio.states(), ElementsAre(FieldsAre("0", _, 1), FieldsAre("1", 128, leads ? 1 : least_share)));
    EXPECT_EQ(portfolio.leader(), 0);
    EXPECT_EQ(portfolio.next(1), leads ? 1 : 0);
  }
}

TEST(Portfolio, RunsDoubleUnlessALongerOneOnlyTies) {
  Portfolio portfolio = portfolio_of(1);
  std::vector<Index> lengths;
  for (const double score : {-1, -2, -2, -2, -3}) {
    portfolio.record(0, portfolio.arm(0).steps, score);
    lengths.push_back(portfolio.arm(0).steps);
  }
  EXPECT_THAT(lengths, ElementsAre(64, 128, 160, 200, 400));
}

TEST(Portfolio, AWithdrawnMethodNeverRunsAndStatesAreMatchedByName) {
  Portfolio portfolio = portfolio_of(3);
  portfolio.resume(std::vector<ArmState>{{"gone", 999, 1}, {"2", 8000, 1}, {"0", 1, 0.25}, {"1", 1, 0.5}});
  EXPECT_EQ(portfolio.leader(), 2);
  EXPECT_THAT(portfolio.states(), ElementsAre(FieldsAre("0", 32, 0.25), _, FieldsAre("2", 1000, 1)));
  portfolio.withdraw(0);
  for (int round = 0; round < 20; ++round) {
    const std::size_t turn = portfolio.next(INFINITY);
    ASSERT_NE(turn, 0);
    portfolio.record(turn, portfolio.arm(turn).steps, 0);
  }
}

TEST(SolutionPool, KeepsTheCheapestDistinctSolutions) {
  std::mt19937 random(1);
  SolutionPool<int, int> pool(7);
  std::set<std::pair<int, int>> all;
  for (int draw = 0; draw < 300; ++draw) {
    const int solution = static_cast<int>(random() % 50);
    const int cost = (solution * 37) % 50;
    pool.offer(cost, solution);
    all.emplace(cost, solution);
  }
  EXPECT_THAT(std::vector(pool.begin(), pool.end()), ElementsAreArray(all.begin(), std::next(all.begin(), 7)));
  EXPECT_FALSE(pool.offer(pool.worst().first, -1));
}

TEST(Budget, KeepsTheEndingThatSaysTheMostAndStopsReportingOnceCancelled) {
  std::vector<double> values;
  Budget budget(1000, [&](const Progress& now) {
    values.push_back(now.value);
    return now.fraction > 0.5;
  });
  budget.end_if_out_of_time();
  EXPECT_FALSE(budget.report(0.25, 1) || budget.ended());
  budget.end(Ending::target);
  budget.end_if_out_of_time(2000);
  EXPECT_EQ(budget.ending(), Ending::target);
  EXPECT_TRUE(budget.report(0.75, 2) && budget.report(0, 3));
  EXPECT_EQ(budget.ending(), Ending::cancelled);
  EXPECT_THAT(values, ElementsAre(1, 2));
}

TEST(Checkpoint, AnOlderVersionIsMigratedAndANewerOneIsRefused) {
  static constexpr Migration migrations[] = {[](nlohmann::json& json) { json["best"] = {json["best"]}; },
                                             [](nlohmann::json& json) { json["best"].push_back(0); }};
  const auto format = [](std::size_t version) {
    return CheckpointFormat{"a test", "a test", std::span(migrations).first(version - 1)};
  };
  const Scratch scratch;
  const std::string path = scratch.path("state");
  nlohmann::json found;
  const auto note = [&](const nlohmann::json& json) { return !(found = json["best"]).is_null(); };
  write_checkpoint(path, format(1), {{"best", 7}});
  read_checkpoint(path, format(3), note);
  EXPECT_EQ(found.dump(), "[7,0]");
  write_checkpoint(path, format(2), {{"best", {8, 9}}});
  read_checkpoint(path, format(3), note);
  EXPECT_EQ(found.dump(), "[8,9,0]");
  EXPECT_THAT(error_of(Status::bad_file, [&] { read_checkpoint(path, format(1), note); }), HasSubstr("version 2"));
}

}  // namespace
}  // namespace libgpu::search
