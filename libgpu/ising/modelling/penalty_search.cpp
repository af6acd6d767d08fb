// A penalty that is safe walls every feasible answer in, so the search could not move between them. This is the method
// of multipliers instead: gentle squares, with slopes that move until the QUBO's best lies on the constraints.
#include "libgpu/ising/modelling/penalty_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/random.hpp"
#include "libgpu/ising/modelling/encoding.hpp"
#include "libgpu/ising/modelling/repair.hpp"

namespace libgpu::ising {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();
/// Without a time limit the series has this many QUBOs at most, and ends once so many have brought nothing.
constexpr Index most_qubos = 48;
constexpr Index qubos_without_gain = 16;
/// The solutions of each QUBO that are decoded and improved.
constexpr Index decoded_each = 32;
/// The share of a default search that the first QUBO gets. It doubles at this interval.
constexpr double first_effort = 1.0 / 512;
constexpr Index qubos_per_doubling = 12;

class PenaltySearch {
 public:
  PenaltySearch(Context& context, const Program& program, const Settings& settings, const Goal& goal,
                const ProgressCallback& progress)
      : context_(context),
        program_(program),
        settings_(settings),
        goal_(goal),
        progress_(progress),
        encoding_(program),
        landscape_(program) {}

  Answers run() && {
    double choices = 0;
    for (const auto& [lower, upper] : program_.bounds()) choices += std::log2(static_cast<double>(upper - lower + 1));
    if (choices <= static_cast<double>(goal_.exact_up_to)) {
      landscape_.enumerate([&](const std::vector<Index>& values) { return offer(values); });
      answers_.ending = Ending::optimal;
    } else {
      run_series();
    }
    if (!best().feasible()) {
      answers_.warnings.emplace_back(answers_.ending == Ending::optimal
                                         ? "the constraints cannot all hold; this answer misses them by the least"
                                         : "no answer that keeps every constraint was found; there may be none");
    }
    answers_.target_reached = target_reached();
    for (auto& [key, answer] : ranked_) answers_.ranked.push_back(std::move(answer));
    answers_.bits = encoding_.bits();
    answers_.seconds = watch_.seconds();
    return std::move(answers_);
  }

 private:
  [[nodiscard]] const Answer& best() const { return ranked_.begin()->second; }
  [[nodiscard]] double seconds_left() const {
    return goal_.time_limit > 0 ? goal_.time_limit - watch_.seconds() : endless;
  }
  [[nodiscard]] bool target_reached() const {
    return goal_.target && best().feasible() && program_.cost_sign() * (best().objective - *goal_.target) <= 0;
  }

  /// Returns what the next one has to beat.
  Standing offer(std::vector<Index> values) {
    Answer answer = program_.evaluate(values);
    const Standing standing = landscape_.standing_of(answer);
    if (std::ssize(ranked_) < goal_.top || standing < ranked_.rbegin()->first.first) {
      ranked_.emplace(std::pair(standing, std::move(values)), std::move(answer));
      if (std::ssize(ranked_) > goal_.top) ranked_.erase(std::prev(ranked_.end()));
    }
    return std::ssize(ranked_) < goal_.top ? Standing{endless, endless} : ranked_.rbegin()->first.first;
  }

  void run_series() {
    const std::vector<Penalty> gentle = encoding_.gentle_penalties();
    std::vector<Penalty> penalties = gentle;
    Index last_gain = 0;
    for (Index round = 0;; ++round) {
      const Result result = solve_qubo(round, penalties);
      const Standing before = ranked_.empty() ? Standing{endless, endless} : ranked_.begin()->first.first;
      improve(result);
      if (ranked_.begin()->first.first < before) last_gain = round;
      adjust(penalties, gentle, result.solutions.front().values);

      if (result.ending == Ending::cancelled || report(round)) {
        answers_.ending = Ending::cancelled;
      } else if (target_reached()) {
        answers_.ending = Ending::target;
      } else if (seconds_left() <= 0 || result.ending == Ending::time_limit) {
        answers_.ending = Ending::time_limit;
      } else {
        const bool settled = best().feasible() && !goal_.target && round - last_gain >= qubos_without_gain;
        if (goal_.time_limit > 0 || (!settled && round + 1 < most_qubos)) continue;
      }
      answers_.warnings = result.warnings;
      return;
    }
  }

  Result solve_qubo(Index round, std::span<const Penalty> penalties) {
    const Problem qubo = encoding_.to_problem(penalties);
    Settings settings = settings_;
    settings.seed = RandomStream(settings_.seed, 0).bits(round);
    Goal goal;
    goal.time_limit = goal_.time_limit > 0 ? std::max(seconds_left(), 1e-6) : 0;
    goal.effort =
        std::min(1.0, std::ldexp(first_effort, static_cast<int>(std::min<Index>(round / qubos_per_doubling, 32))));
    goal.top = std::max(decoded_each, goal_.top);
    goal.with_neighbours = false;
    goal.exact_up_to = 0;
    return solve(context_, qubo, settings, goal, [&](const Progress&) { return report(round); });
  }

  void improve(const Result& result) {
    std::vector<std::vector<Index>> improved(result.solutions.size());
    parallel_for(context_.threads(), std::ssize(improved), [&](Index at) {
      improved[at] = encoding_.decode(result.solutions[at].values);
      if (at == 0 || (seconds_left() > 0 && result.ending != Ending::cancelled)) {
        improved[at] = landscape_.improve(std::move(improved[at]));
      }
    });
    for (std::vector<Index>& values : improved) offer(std::move(values));
    if (goal_.top == 1) return;
    for (const Solution& solution : result.solutions) offer(encoding_.decode(solution.values));
  }

  void adjust(std::vector<Penalty>& penalties, const std::vector<Penalty>& gentle, const Assignment& bits) const {
    const Answer raw = program_.evaluate(encoding_.decode(bits));
    for (Index at = 0; at < std::ssize(penalties); ++at) {
      auto& [square, slope] = penalties[at];
      if (encoding_.takes_a_slope(at)) slope += square * encoding_.residual(at, bits);
      square *= raw.violations[at] > 0 ? 1.3 : 0.85;
      square = std::clamp(square, gentle[at].square / 8, gentle[at].square * 1e6);
    }
  }

  /// True to cancel.
  [[nodiscard]] bool report(Index round) const {
    const double fraction = goal_.time_limit > 0 ? watch_.seconds() / goal_.time_limit
                                                 : static_cast<double>(round) / static_cast<double>(most_qubos);
    const bool known = !ranked_.empty() && best().feasible();
    return progress_ && progress_({.fraction = std::min(fraction, 1.0),
                                   .seconds = watch_.seconds(),
                                   .value = known ? best().objective : std::numeric_limits<double>::quiet_NaN()});
  }

  Stopwatch watch_;
  Context& context_;
  const Program& program_;
  const Settings& settings_;
  const Goal& goal_;
  const ProgressCallback& progress_;
  Encoding encoding_;
  Landscape landscape_;
  std::map<std::pair<Standing, std::vector<Index>>, Answer> ranked_;
  Answers answers_;
};

}  // namespace

Answers solve(Context& context, const Program& program, const Settings& settings, const Goal& goal,
              const ProgressCallback& progress) {
  settings.check();
  goal.check(program.variables());
  return PenaltySearch(context, program, settings, goal, progress).run();
}

}  // namespace libgpu::ising
