#include "libgpu/ising/solver.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/ising/search/costs.hpp"
#include "libgpu/ising/search/rounds.hpp"

namespace libgpu::ising {
namespace {

/// For a core that is small enough to enumerate, or has no couplings.
void solve_exactly(const Problem& problem, const Goal& goal, Incumbent& incumbent, Result& result) {
  constexpr Index spares = 3;  // Rounding may break ties in the wrong way.
  const Problem& core = incumbent.polisher().core();
  const bool small = core.variables() <= goal.exact_up_to;
  result.kernel = small ? "enumeration" : "independent-variables";
  incumbent.polisher().add_to_core(small ? enumerate_best(core, goal.top + spares)
                                         : std::vector(1, Assignment(core.variables(), 1)));
  incumbent.note_best(&core == &problem ? "enumeration" : "reduction");
}

void add_neighbours(search::Budget& budget, Incumbent& incumbent) {
  double next_report = budget.seconds() + Pacer::usual_piece;
  incumbent.polisher().best().add_neighbours([&] {
    if (budget.seconds() > next_report) {
      next_report = budget.seconds() + Pacer::usual_piece;
      incumbent.report(1);
    }
    return budget.cancelled() || budget.seconds_left() < 0;
  });
  incumbent.note_best("a single flip");
}

/// The problem and the goal's start are in the order of the search.
Result solve_in_order(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
                      const CheckpointFile* file, search::Budget& budget) {
  Result result;
  Incumbent incumbent(context, problem, goal, file, budget, result);
  Polisher& polisher = incumbent.polisher();
  if (goal.start) {
    polisher.add({*goal.start});
    incumbent.note_best("the start");
  }
  const auto is_enumerable = [&] { return polisher.core().variables() <= goal.exact_up_to; };
  if (!is_enumerable() && !budget.ended() && settings.algorithm == Algorithm::automatic && goal.top == 1) {
    // A step of the reduction cannot be cut short, and takes about so many passes over the couplings.
    constexpr double passes = 40;
    const double seconds = passes * pass_cost(problem.couplings) / nominal_cost_per_second;
    constexpr double share_of_time = 0.25;
    polisher.reduce([&] { return budget.timed() && budget.seconds() + seconds > share_of_time * goal.time_limit; });
  }
  if (is_enumerable() || polisher.core().couplings.pairs() == 0) {
    solve_exactly(problem, goal, incumbent, result);
    budget.end(Ending::optimal);
  } else if (!budget.ended()) {
    run_rounds(context, problem, settings, goal, budget, incumbent, result);
  }
  if (goal.top > 1) add_neighbours(budget, incumbent);
  incumbent.save();

  result.solutions = polisher.best().solutions();
  if (result.kernel.empty()) result.kernel = "none";
  result.ending = budget.ending().value_or(Ending::finished);
  return result;
}

}  // namespace

void Goal::check(Index variables) const {
  require(exact_up_to <= most_enumerated, "enumeration is limited to {} variables", most_enumerated);
  require(!order || std::ssize(*order) == variables, "the order has {} entries, but there are {} variables",
          order ? order->size() : 0, variables);
  require_host_memory(3 * static_cast<double>(top * variables), fmt::format("{} solutions", top));
}

bool is_small(const Problem& problem, const Settings& settings, const Goal& goal) {
  // A long search of the smallest problems gains nothing from a GPU.
  const Index most_variables = goal.is_brief() ? 300 : 64;
  constexpr Index most_couplings = 5000;
  return problem.variables() <= goal.exact_up_to ||
         (problem.variables() <= most_variables && problem.couplings.pairs() <= most_couplings &&
          settings.are_modest());
}

Result solve(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
             const ProgressCallback& progress) {
  settings.check();
  goal.check(problem.variables());
  if (goal.start) problem.check_assignment(*goal.start, "the start");
  search::Budget budget(goal.time_limit, progress);
  const VariableOrder order = goal.order ? VariableOrder(*goal.order) : VariableOrder::by_name(problem.names);
  std::optional<CheckpointFile> file;
  if (goal.checkpoint) file.emplace(*goal.checkpoint, problem, order);

  Result result;
  if (order.is_identity()) {
    result = solve_in_order(context, problem, settings, goal, file ? &*file : nullptr, budget);
  } else {
    Goal renumbered = goal;
    if (goal.start) renumbered.start = order.apply(*goal.start);
    result = solve_in_order(context, order.apply(problem), settings, renumbered, file ? &*file : nullptr, budget);
    for (auto& [objective, values] : result.solutions) {
      values = order.undo(values);
      // Summed in the caller's order, it is the very number that evaluating the solution gives.
      objective = problem.objective(values, context.simd());
    }
    std::ranges::stable_sort(result.solutions, {},
                             [&](const Solution& each) { return problem.cost_sign() * each.objective; });
  }
  result.seconds = budget.seconds();
  return result;
}

}  // namespace libgpu::ising
