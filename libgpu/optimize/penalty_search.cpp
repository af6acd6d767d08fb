// The augmented Lagrangian method (Hestenes; Powell). A penalty that is large enough to be safe would put high barriers
// around every feasible answer. Small quadratic penalties keep the landscape smooth, and the multipliers, which are
// updated after each QUBO, restore feasibility.
#include "libgpu/optimize/penalty_search.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/random.hpp"
#include "libgpu/optimize/encoding.hpp"
#include "libgpu/optimize/local_search.hpp"
#include "libgpu/search/solution_pool.hpp"

namespace libgpu::optimize {
namespace {

using ising::Goal;
using ising::Result;
using ising::Settings;
using search::Ending;

constexpr Merit worst_merit{HUGE_VAL, HUGE_VAL};
/// Without a time limit the series has this many QUBOs at most, and ends once so many have brought nothing.
constexpr Index most_qubos = 48;
constexpr Index qubos_without_gain = 16;
/// The solutions of each QUBO that are decoded and improved.
constexpr Index decoded_each = 32;
/// The share of a default search that the first QUBO gets. It doubles at this interval.
constexpr double first_effort = 1.0 / 512;
constexpr Index qubos_per_doubling = 12;
/// After each QUBO a penalty grows if its constraint was violated, and otherwise shrinks, within these multiples of its
/// first value.
constexpr double penalty_growth = 1.3;
constexpr double penalty_decay = 0.85;
constexpr double least_penalty = 1.0 / 8;
constexpr double most_penalty = 1e6;

class PenaltySearch {
 public:
  PenaltySearch(Context& context, const Model& model, const Settings& settings, const Goal& goal,
                const ProgressCallback& progress)
      : context_(context),
        model_(model),
        settings_(settings),
        goal_(goal),
        budget_(goal.time_limit, progress),
        encoding_(model),
        local_search_(model),
        pool_(goal.top) {}

  Answers run() && {
    double choices = 0;
    for (const auto& [lower, upper] : model_.bounds()) choices += std::log2(static_cast<double>(upper - lower + 1));
    if (choices <= static_cast<double>(goal_.exact_up_to)) {
      local_search_.enumerate([&](const std::vector<Index>& values) { return offer(values); });
      budget_.end(Ending::optimal);
    } else {
      run_series();
    }
    answers_.ending = *budget_.ending();
    if (!feasible()) {
      answers_.warnings.emplace_back(answers_.ending == Ending::optimal
                                         ? "the constraints cannot all hold; this answer misses them by the least"
                                         : "no answer that keeps every constraint was found; there may be none");
    }
    answers_.target_reached = target_reached();
    for (const auto& [merit, values] : pool_) answers_.ranked.push_back(model_.evaluate(values));
    answers_.bits = encoding_.bits();
    answers_.seconds = budget_.seconds();
    return std::move(answers_);
  }

 private:
  [[nodiscard]] Merit best() const { return pool_.empty() ? worst_merit : pool_.best().first; }
  [[nodiscard]] bool feasible() const { return best().miss == 0; }
  [[nodiscard]] bool target_reached() const {
    return goal_.target && feasible() && best().cost <= model_.cost_sign() * *goal_.target;
  }

  /// Returns what the next one has to beat.
  Merit offer(std::vector<Index> values) {
    Answer answer = model_.evaluate(std::move(values));
    const Merit merit = local_search_.merit_of(answer);
    pool_.offer(merit, std::move(answer.values));
    return pool_.full() ? pool_.worst().first : worst_merit;
  }

  void run_series() {
    const std::vector<Penalty> initial = encoding_.initial_penalties();
    std::vector<Penalty> penalties = initial;
    Index last_gain = 0;
    for (Index round = 0; !budget_.ended(); ++round) {
      const Result result = solve_qubo(round, penalties);
      const Merit before = best();
      improve(result);
      if (best() < before) last_gain = round;
      adjust(penalties, initial, result.solutions.front().values);
      answers_.warnings = result.warnings;

      report(round);
      if (target_reached()) budget_.end(Ending::target);
      if (result.ending == Ending::time_limit) budget_.end(Ending::time_limit);
      budget_.end_if_out_of_time();
      const bool settled = feasible() && !goal_.target && round - last_gain >= qubos_without_gain;
      if (!budget_.timed() && (settled || round + 1 >= most_qubos)) budget_.end(Ending::finished);
    }
  }

  Result solve_qubo(Index round, std::span<const Penalty> penalties) {
    const ising::Problem qubo = encoding_.to_problem(penalties);
    Settings settings = settings_;
    settings.seed = RandomStream(settings_.seed, 0).bits(round);
    Goal goal;
    goal.time_limit = budget_.timed() ? std::max(budget_.seconds_left(), 1e-6) : 0;
    goal.effort =
        std::min(1.0, std::ldexp(first_effort, static_cast<int>(std::min<Index>(round / qubos_per_doubling, 32))));
    goal.top = std::max(decoded_each, goal_.top);
    goal.with_neighbours = false;
    goal.exact_up_to = 0;
    return ising::solve(context_, qubo, settings, goal, [&](const Progress&) { return report(round); });
  }

  void improve(const Result& result) {
    std::vector<std::vector<Index>> improved(result.solutions.size());
    parallel_for(context_.threads(), std::ssize(improved), [&](Index at) {
      improved[at] = encoding_.decode(result.solutions[at].values);
      if (at == 0 || (budget_.seconds_left() > 0 && !budget_.cancelled())) {
        improved[at] = local_search_.improve(std::move(improved[at]));
      }
    });
    for (std::vector<Index>& values : improved) offer(std::move(values));
    if (goal_.top == 1) return;
    for (const ising::Solution& solution : result.solutions) offer(encoding_.decode(solution.values));
  }

  void adjust(std::vector<Penalty>& penalties, const std::vector<Penalty>& initial,
              const ising::Assignment& bits) const {
    const Answer raw = model_.evaluate(encoding_.decode(bits));
    for (Index at = 0; at < std::ssize(penalties); ++at) {
      auto& [square, slope] = penalties[at];
      if (encoding_.takes_a_slope(at)) slope += square * encoding_.residual(at, bits);
      square *= raw.violations[at] > 0 ? penalty_growth : penalty_decay;
      square = std::clamp(square, initial[at].square * least_penalty, initial[at].square * most_penalty);
    }
  }

  /// Returns whether the caller has cancelled.
  bool report(Index round) {
    const double work_done = budget_.timed() ? 0 : static_cast<double>(round) / static_cast<double>(most_qubos);
    return budget_.report(work_done, feasible() ? model_.cost_sign() * best().cost : NAN);
  }

  Context& context_;
  const Model& model_;
  const Settings& settings_;
  const Goal& goal_;
  search::Budget budget_;
  Encoding encoding_;
  LocalSearch local_search_;
  search::SolutionPool<Merit, std::vector<Index>> pool_;
  Answers answers_;
};

}  // namespace

Answers solve(Context& context, const Model& model, const Settings& settings, const Goal& goal,
              const ProgressCallback& progress) {
  settings.check();
  goal.check(model.variables());
  return PenaltySearch(context, model, settings, goal, progress).run();
}

}  // namespace libgpu::optimize
