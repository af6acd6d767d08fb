#include "libgpu/ising/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/local_search.hpp"
#include "libgpu/ising/replicas.hpp"

namespace libgpu::ising {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Rounds start this short and double, since the right length is not known and doubling wastes at most half.
constexpr Index first_round_steps = 250;
/// Without a limit, the search ends early once this many replicas, in three rounds at least, have ended on the best.
constexpr Index convincing_hits = 24;
/// A target with no time limit is given this many times the default work.
constexpr double work_for_a_target = 8;
/// The fewest replicas that are polished after a round, beyond the number of solutions asked for.
constexpr Index spare_candidates = 3;
constexpr Index most_solutions = 100'000;
/// A warm replica starts with the pump half way up, where its spins can still move but are not forgotten.
constexpr double warm_pump = 0.5;
constexpr float warm_spread = 0.3F;

class Search {
 public:
  Search(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
         const ProgressCallback& progress)
      : context_(context),
        problem_(problem),
        settings_(settings),
        goal_(goal),
        progress_(progress),
        elite_(problem, goal.top, context.simd()) {}

  Result run() && {
    if (goal_.start) polish({*goal_.start});
    if (problem_.variables() <= goal_.exact_up_to) {
      result_.kernel = "enumeration";
      polish(enumerate_best(problem_, goal_.top + spare_candidates));
      ending_ = Ending::optimal;
    } else if (problem_.couplings.pairs() == 0) {
      result_.kernel = "independent-variables";
      polish({Assignment(problem_.variables(), 1)});
      ending_ = Ending::optimal;
    } else if (!ending_) {
      run_rounds();
    }
    if (goal_.top > 1 && goal_.with_neighbours)
      elite_.add_neighbours([&] { return ending_ == Ending::cancelled || seconds_left() < 0; });
    note_best();

    result_.solutions = elite_.solutions();
    result_.ending = ending_.value_or(Ending::finished);
    result_.seconds = watch_.seconds();
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool timed() const { return goal_.time_limit > 0; }
  [[nodiscard]] double seconds_left() const { return timed() ? goal_.time_limit - watch_.seconds() : infinity; }

  void run_rounds() {
    Replicas replicas(context_, problem_, settings_);
    result_.replicas = replicas.count();
    result_.kernel = replicas.ensemble().kernel();
    result_.warnings = replicas.tuning().warnings();
    planned_steps_ = plan_steps(replicas);

    Index length = settings_.steps > 0 ? settings_.steps : first_round_steps;
    for (Index round = 0; !ending_; ++round) {
      if (settings_.steps == 0) {
        // When there is no room for a longer round after this one, this one takes all that is left.
        const double left =
            timed() && goal_.effort == 0 ? affordable_steps() : static_cast<double>(planned_steps_ - result_.steps);
        if (left < 3 * static_cast<double>(length)) length = std::max<Index>(1, static_cast<Index>(left));
      }
      run_round(replicas, round, length);
      const bool convinced =
          settings_.steps == 0 && !goal_.target && hits_ >= convincing_hits && rounds_with_hits_ >= 3;
      if (!ending_ && (!timed() || goal_.effort > 0) && (convinced || result_.steps >= planned_steps_))
        ending_ = Ending::finished;
      if (settings_.steps == 0) length *= 2;
    }
  }

  /// The steps of a search without a time limit.
  [[nodiscard]] Index plan_steps(const Replicas& replicas) const {
    if (settings_.steps > 0 && !goal_.target) return settings_.steps;
    const double work = default_work(context_.backend()) * (goal_.effort > 0 ? goal_.effort
                                                            : goal_.target   ? work_for_a_target
                                                                             : 1);
    // However few the replicas, a step takes some time.
    const Drive drive = replicas.tuning().drive();
    const auto effective =
        std::max(replicas.count(), default_replicas(replicas.model(), drive, context_.backend()) / 2);
    const double steps = work / (static_cast<double>(effective) * step_work(replicas.model(), drive));
    return static_cast<Index>(std::clamp(steps, 500.0, goal_.target ? 2e6 : 2.5e5));
  }

  /// The steps that fit before the time limit, with room to collect their result.
  [[nodiscard]] double affordable_steps() const {
    const double each = pacer_.seconds_per_step();
    return each > 0 ? std::max(0.0, seconds_left() - harvest_seconds_) / each : infinity;
  }

  void run_round(Replicas& replicas, Index round, Index length) {
    Schedule schedule{.total = length, .delta = replicas.tuning().delta()};
    // With a start, every other round sets out from it.
    const bool warm = goal_.start && round % 2 == 0;
    if (warm) {
      schedule.total = static_cast<Index>(static_cast<double>(length) / (1 - warm_pump));
      schedule.first = schedule.total - length;
    }
    if (warm || round > 0) {
      std::vector<std::int8_t> centre = warm ? *goal_.start : Assignment();
      std::ranges::replace(centre, 0, -1);
      replicas.ensemble().scatter({.seed = settings_.seed,
                                   .first_stream = round * replicas.count(),
                                   .spread = warm ? warm_spread : replicas.tuning().spread()},
                                  centre);
    }

    // A long round is also sampled on its way, so that it shows progress and a target can end it.
    const Index samples = std::clamp<Index>(length / 2000, 1, 8);
    for (Index sample = samples - 1; sample >= 0 && !ending_; --sample) {
      const auto stop = [&] { return schedule.total - (sample * (schedule.total / (2 * samples))); };
      while (schedule.first < stop() && !ending_) {
        const Index before = schedule.first;
        advance_a_piece(pacer_, replicas.ensemble(), schedule, stop(), seconds_left());
        result_.steps += schedule.count;
        report();
        if (schedule.first - before > 1 || pacer_.seconds_per_step() > 0.01) fit_to_time_limit(schedule);
      }
      harvest(replicas, sample == 0);
    }
  }

  /// Speeds the pump up if the round would not end in time: one that is cut off half way is worth little.
  void fit_to_time_limit(Schedule& schedule) const {
    const auto remaining = static_cast<double>(schedule.total - schedule.first);
    const double squeeze = std::max(1.0, affordable_steps()) / remaining;
    if (squeeze >= 1) return;
    schedule.first = static_cast<Index>(static_cast<double>(schedule.first) * squeeze);
    schedule.total = schedule.first + std::max<Index>(1, static_cast<Index>(remaining * squeeze));
  }

  void report() {
    const double fraction = timed() ? watch_.seconds() / goal_.time_limit
                                    : static_cast<double>(result_.steps) / static_cast<double>(planned_steps_);
    const Progress now{.fraction = std::min(fraction, 1.0),
                       .seconds = watch_.seconds(),
                       .value = elite_.empty() ? std::numeric_limits<double>::quiet_NaN() : elite_.best_objective()};
    if (progress_ && progress_(now)) {
      ending_ = Ending::cancelled;
    } else if (seconds_left() <= harvest_seconds_) {
      ending_ = Ending::time_limit;
    }
  }

  /// Polishes the replicas with the lowest energies.
  void harvest(Replicas& replicas, bool round_is_over) {
    const Stopwatch watch;
    const std::vector<double> energies = replicas.ensemble().energies();
    std::vector<Index> order(energies.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](Index replica) { return energies[replica]; });

    const double lowest = energies[order[0]];
    const double tolerance = replicas.model().integral() ? 1e-9 * std::abs(lowest) : 1e-6 * std::abs(lowest);
    const bool improved = lowest < lowest_energy_ - tolerance;
    if (improved) {
      lowest_energy_ = lowest;
      hits_ = rounds_with_hits_ = 0;
    }
    if (round_is_over && lowest <= lowest_energy_ + tolerance) {
      hits_ += std::ranges::count_if(energies, [&](double energy) { return energy <= lowest_energy_ + tolerance; });
      ++rounds_with_hits_;
    }
    if (!improved && !round_is_over && !ending_) return;

    // Replicas of one energy are usually one solution, which is worth polishing once. Small problems afford more.
    if (goal_.top == 1)
      order.erase(std::ranges::unique(order, {}, [&](Index r) { return energies[r]; }).begin(), order.end());
    const Index spares =
        std::clamp<Index>(50'000 / (problem_.variables() + problem_.couplings.pairs()), spare_candidates, 64);
    order.resize(std::min(std::ssize(order), round_is_over ? goal_.top + spares : 1));
    std::vector<Assignment> candidates;
    candidates.reserve(order.size());
    for (const Index replica : order) candidates.push_back(replicas.assignment(replica));
    polish(std::move(candidates));
    if (round_is_over) harvest_seconds_ = watch.seconds();
  }

  void polish(std::vector<Assignment> candidates) {
    const int threads = problem_.couplings.pairs() > 20'000 ? context_.threads() : 1;
    // In batches, best first, so that a time limit can end a long list.
    const Index batch = std::max<Index>(threads, 8);
    for (Index first = 0; first < std::ssize(candidates) && (first == 0 || seconds_left() > 0); first += batch) {
      std::vector<Solution> solutions(std::min(batch, std::ssize(candidates) - first));
      parallel_for(threads, std::ssize(solutions), [&](Index i) {
        solutions[i] = elite_.evaluate(descend(problem_, candidates[first + i], context_.simd()));
      });
      for (Solution& solution : solutions) elite_.offer(std::move(solution));
    }
    if (goal_.top > 1) {
      for (Assignment& values : candidates) elite_.offer(elite_.evaluate(std::move(values)));
    }
    note_best();
    result_.target_reached = goal_.target && problem_.cost_sign() * (elite_.best_objective() - *goal_.target) <= 0;
    if (result_.target_reached && ending_ != Ending::cancelled) ending_ = Ending::target;
  }

  void note_best() {
    if (result_.history.empty() || result_.history.back().y != elite_.best_objective()) {
      result_.history.push_back({.x = watch_.seconds(), .y = elite_.best_objective()});
    }
  }

  Stopwatch watch_;
  Context& context_;
  const Problem& problem_;
  const Settings& settings_;
  const Goal& goal_;
  const ProgressCallback& progress_;
  Elite elite_;
  Result result_;
  std::optional<Ending> ending_;
  Pacer pacer_;
  Index planned_steps_ = 1;
  double harvest_seconds_ = 0;
  double lowest_energy_ = infinity;
  Index hits_ = 0;
  Index rounds_with_hits_ = 0;
};

}  // namespace

void Goal::check(Index variables) const {
  require(time_limit >= 0, "time_limit is {}; it must be positive", time_limit);
  require(!target || std::isfinite(*target), "the target must be finite");
  require(top >= 1 && top <= most_solutions, "top is {}; it must be from 1 to {}", top, most_solutions);
  require(exact_up_to >= 0 && exact_up_to <= most_enumerated, "exact_up_to is {}; it must be from 0 to {}", exact_up_to,
          most_enumerated);
  require_host_memory(3 * static_cast<double>(top * variables), fmt::format("{} solutions", top));
}

Result solve(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
             const ProgressCallback& progress) {
  settings.check();
  goal.check(problem.variables());
  if (goal.start) problem.check_assignment(*goal.start, "the start");
  return Search(context, problem, settings, goal, progress).run();
}

void plot_history(const std::string& path, const Result& result, const std::string& title) {
  io::Curve best{.name = {}, .points = result.history, .stepped = true};
  best.points.push_back({.x = result.seconds, .y = result.history.back().y});
  io::write_charts(path, {{title, "seconds", "best objective", {best}}});
}

}  // namespace libgpu::ising
