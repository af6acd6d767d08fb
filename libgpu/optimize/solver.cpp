#include "libgpu/optimize/solver.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/pacer.hpp"
#include "libgpu/optimize/alternatives.hpp"
#include "libgpu/optimize/enumeration.hpp"
#include "libgpu/optimize/greedy.hpp"
#include "libgpu/optimize/qubo_search.hpp"
#include "libgpu/optimize/rounds.hpp"

namespace libgpu::optimize {
namespace {

using search::Ending;

/// Gives each open variable its plain value, and the open places of a permutation the values that are left.
Values completed(const Model& model, std::span<const double> start) {
  const Model::Parts& parts = model.parts();
  Values values = plain_values(parts.variables, parts.permutations);
  for (std::size_t i = 0; i < start.size(); ++i) {
    if (!std::isnan(start[i])) values[i] = std::clamp(start[i], parts.variables[i].lower, parts.variables[i].upper);
  }
  for (const auto& [first, size] : start.empty() ? std::span<const Permutation>() : parts.permutations) {
    std::vector<bool> taken(size);
    for (const double value : start.subspan(first, size)) {
      if (!std::isnan(value)) taken[static_cast<Index>(value)] = true;
    }
    for (Index i = first, place = 0; i < first + size; ++i) {
      while (std::isnan(start[i]) && taken[place]) ++place;
      if (std::isnan(start[i])) values[i] = static_cast<double>(place++);
    }
  }
  return values;
}

bool is_enumerable(const Model& model, const ising::Goal& goal) {
  return log_choices(model) <= static_cast<double>(goal.exact_up_to) + 1e-9;
}

class Solver {
 public:
  Solver(Context& context, const Model& model, const ising::Settings& settings, const ising::Goal& goal,
         const ProgressCallback& progress)
      : context_(context),
        model_(model),
        settings_(settings),
        goal_(goal),
        budget_(goal.time_limit, progress),
        incumbent_(model, goal, budget_) {}

  Answers run(std::span<const double> start) && {
    if (!start.empty() || incumbent_.empty())
      incumbent_.offer(completed(model_, start), start.empty() ? "the plainest values" : "the start");
    try {
      is_enumerable(model_, goal_) ? solve_exactly() : search();
    } catch (const Stopped&) {
      budget_.end(Ending::time_limit);
    }
    const bool feasible = incumbent_.merit().feasible();
    Answers answers = std::move(incumbent_).finish();
    answers.ending = budget_.ending().value_or(Ending::finished);
    answers.bound = model_.cost_sign() * bound_;
    answers.bits = bits_;
    answers.warnings.insert(answers.warnings.end(), warnings_.begin(), warnings_.end());
    if (answers.ending == Ending::unbounded)
      answers.warnings.emplace_back("the objective is unbounded; this answer is only feasible");
    if (!feasible) {
      answers.warnings.emplace_back(
          bound_ == HUGE_VAL ? "the constraints cannot all hold; this answer misses them by the least that was found"
                             : "no answer that keeps every constraint was found; there may be none");
    }
    answers.seconds = budget_.seconds();
    return answers;
  }

 private:
  /// Reaching the target stops nothing that it is asked for, since that work is short and may still give a proof.
  Poll make_poll() {
    return Poll([this] {
      if (budget_.seconds() >= next_report_) {
        next_report_ = budget_.seconds() + (Pacer::usual_piece / 2);
        incumbent_.report(0);
      }
      return budget_.cancelled() || budget_.seconds_left() <= 0;
    });
  }

  void solve_exactly() {
    Poll poll = make_poll();
    enumerate(
        model_,
        [&](const Values& values) {
          incumbent_.offer(values, "enumeration");
          return incumbent_.to_beat();
        },
        poll);
    const bool feasible = incumbent_.merit().feasible();
    bound_ = feasible ? incumbent_.merit().cost : HUGE_VAL;
    budget_.end(feasible ? Ending::optimal : Ending::infeasible);
  }

  void search() {
    Poll poll = make_poll();
    Prepared prepared(model_, goal_.top > 1, poll);
    const Presolved& presolved = prepared.presolved;
    const Instance& instance = *presolved.instance;
    incumbent_.offer(presolved.lift(greedy(instance, presolved.project(incumbent_.values()), poll)),
                     instance.size() > 0 ? "the greedy rule" : "presolve");
    if (is_qubo(instance) && !prepared.infeasible) {
      bits_ = instance.size();
      warnings_ = solve_qubo(context_, presolved, settings_, goal_, budget_, incumbent_);
      bound_ = budget_.ending() == Ending::optimal ? incumbent_.merit().cost : instance.least_cost(instance.variables);
      return;
    }
    if (instance.size() > 0) prepared.make_spaces(poll);
    if (const Values own = prepared.permutation != nullptr ? prepared.permutation->construct() : Values();
        !own.empty()) {
      incumbent_.offer(presolved.lift(own), "the nearest neighbour rule");
    }
    bound_ = run_rounds(context_, prepared, settings_, goal_, budget_, incumbent_);
    if (prepared.infeasible && !incumbent_.merit().feasible()) {
      bound_ = HUGE_VAL;
      budget_.end(Ending::infeasible);
    }
    if (budget_.ending() == Ending::finished || (goal_.top > 1 && !incumbent_.to_beat().feasible())) {
      Poll last([this] { return budget_.cancelled() || budget_.seconds_left() < -Pacer::usual_piece; });
      offer_neighbours(model_, incumbent_, last);
    }
  }

  Context& context_;
  const Model& model_;
  const ising::Settings& settings_;
  const ising::Goal& goal_;
  search::Budget budget_;
  Incumbent incumbent_;
  double bound_ = -HUGE_VAL;  ///< On the cost.
  Index bits_ = 0;
  std::vector<std::string> warnings_;
  double next_report_ = 0;
};

}  // namespace

bool is_small(const Model& model, const ising::Settings& settings, const ising::Goal& goal) {
  const Model::Parts& parts = model.parts();
  // A place of a permutation is as hard as a row of binary variables.
  Index variables = model.variables();
  for (const auto& [first, size] : parts.permutations) variables += size * (size - 1);
  const Index most_variables = goal.is_brief() ? 300 : 32;
  constexpr Index most_terms = 1500;
  return is_enumerable(model, goal) || (variables <= most_variables && settings.are_modest() &&
                                        parts.objective.size() + parts.constraint_terms.size() <= most_terms);
}

Answers solve(Context& context, const Model& model, const ising::Settings& settings, const ising::Goal& goal,
              std::span<const double> start, const ProgressCallback& progress) {
  settings.check();
  goal.check(model.variables());
  if (!start.empty()) model.check_values(start, "the start", true);
  return Solver(context, model, settings, goal, progress).run(start);
}

}  // namespace libgpu::optimize
