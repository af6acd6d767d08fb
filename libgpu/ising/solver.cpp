#include "libgpu/ising/solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/ising/search/checkpoint.hpp"
#include "libgpu/ising/search/contest.hpp"
#include "libgpu/ising/search/methods.hpp"
#include "libgpu/ising/search/standings.hpp"

namespace libgpu::ising {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A target with no time limit is given this many times the default work.
constexpr double work_for_a_target = 8;
constexpr Index most_solutions = 100'000;
/// What is spent on polishing a run, as a share of the run.
constexpr double polish_share = 0.1;

/// Without a limit, a search ends early once many replicas, in several runs, have ended on the best.
class Agreement {
 public:
  void note(std::span<const double> energies, double tolerance) {
    const double lowest = std::ranges::min(energies);
    const double margin = tolerance * std::abs(lowest);
    if (lowest < lowest_ - margin) *this = Agreement();
    lowest_ = std::min(lowest_, lowest);
    const auto hits = std::ranges::count_if(energies, [&](double energy) { return energy <= lowest_ + margin; });
    hits_ += hits;
    if (100 * hits > std::ssize(energies)) ++runs_;
  }
  [[nodiscard]] bool reached() const { return hits_ >= 24 && runs_ >= 3; }

 private:
  double lowest_ = infinity;
  Index hits_ = 0;
  Index runs_ = 0;
};

/// How well a run did: the mean of its few lowest energies.
double score_of(std::span<const double> energies) {
  std::vector<double> lowest(std::min<std::size_t>(energies.size(), 4));
  std::ranges::partial_sort_copy(energies, lowest);
  return std::accumulate(lowest.begin(), lowest.end(), 0.0) / static_cast<double>(lowest.size());
}

class Search {
 public:
  Search(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
         const ProgressCallback& progress)
      : context_(context),
        problem_(problem),
        settings_(settings),
        goal_(goal),
        progress_(progress),
        machine_(context, goal.effort == 0 && (timed() || goal.target)),
        standings_(context, problem, goal.top, [this] { return seconds_left() < 0; }) {}

  Result run() && {
    resume();
    if (goal_.start) {
      standings_.add({*goal_.start});
      note_best("the start");
    }
    const auto is_small = [&] { return standings_.core().variables() <= goal_.exact_up_to; };
    if (!is_small() && !ending_ && settings_.algorithm == Algorithm::automatic && goal_.top == 1) standings_.reduce();
    const Problem& core = standings_.core();
    if (is_small() || core.couplings.pairs() == 0) {
      constexpr Index spares = 3;  // For the ties that rounding breaks.
      result_.kernel = is_small() ? "enumeration" : "independent-variables";
      standings_.add_to_core(is_small() ? enumerate_best(core, goal_.top + spares)
                                        : std::vector(1, Assignment(core.variables(), 1)));
      note_best(&core == &problem_ ? "enumeration" : "reduction");
      ending_ = ending_ == Ending::target || result_.target_reached ? Ending::target : Ending::optimal;
    } else if (!ending_) {
      run_rounds();
    }
    if (goal_.top > 1 && goal_.with_neighbours) {
      double next_report = watch_.seconds() + Pacer::usual_piece;
      standings_.elite().add_neighbours([&] {
        if (ending_ != Ending::cancelled && watch_.seconds() > next_report) {
          next_report = watch_.seconds() + Pacer::usual_piece;
          if (caller_cancels()) ending_ = Ending::cancelled;
        }
        return ending_ == Ending::cancelled || seconds_left() < 0;
      });
      note_best("a single flip");
    }
    save();

    result_.solutions = standings_.elite().solutions();
    if (result_.kernel.empty()) result_.kernel = "none";
    result_.ending = ending_.value_or(Ending::finished);
    result_.seconds = watch_.seconds();
    return std::move(result_);
  }

 private:
  struct Runner {
    bool made = false;  ///< An entrant's method is made when it first runs.
    Pacer pacer;
    double seconds_per_step = 0;  ///< Over its last whole run, since a step's time may change along a run.
    double start_seconds = 0;     ///< Of a run's first step, which may cost as much as many.
  };

  [[nodiscard]] bool timed() const { return goal_.time_limit > 0; }
  [[nodiscard]] double seconds_left() const { return timed() ? goal_.time_limit - watch_.seconds() : infinity; }

  void resume() {
    if (!goal_.checkpoint) return;
    checkpoint_ = file_.emplace(*goal_.checkpoint, problem_).read().value_or(Checkpoint());
    // A run that asks for fewer solutions does not lose the others.
    kept_.emplace(problem_, std::max(goal_.top, std::ssize(checkpoint_.solutions)), context_.simd());
    std::vector<Assignment> candidates;
    for (const Solution& solution : checkpoint_.solutions) {
      kept_->offer(evaluate(problem_, candidates.emplace_back(solution.values), context_.simd()));
    }
    if (candidates.empty()) return;
    standings_.add(std::move(candidates));
    note_best("the checkpoint");
  }

  void save() {
    if (!file_) return;
    for (Solution& solution : standings_.elite().solutions()) kept_->offer(std::move(solution));
    checkpoint_.solutions = kept_->solutions();
    file_->write(checkpoint_);
  }

  void run_rounds() {
    const Model& model = methods_.emplace(context_, standings_.core()).own().model();
    if (goal_.target) target_energy_ = model.energy_at(problem_.cost_sign() * *goal_.target);
    Contest contest(model, settings_, machine_, seconds_left() * cost_per_second());
    for (Entrant& entrant : contest.entrants()) {
      const auto stored = std::ranges::find(checkpoint_.methods, name_of(entrant.approach), &Checkpoint::Method::name);
      if (stored == checkpoint_.methods.end() || settings_.steps > 0) continue;
      // A few shorter runs first, to tune it again.
      entrant.steps = std::max(entrant.steps, stored->steps / 8);
      entrant.share = stored->share;
    }
    planned_cost_ = plan_cost(contest.entrants()[contest.leader()]);

    std::vector<Runner> runners(contest.entrants().size());
    for (Index round = 0; !ending_; ++round) {
      const std::size_t turn = contest.next(std::min(planned_cost_ - spent_, seconds_left() * cost_per_second()));
      Entrant& entrant = contest.entrants()[turn];
      runners[turn].made = runners[turn].made || make_method(entrant, round > 0);
      if (!runners[turn].made) continue;
      const Index steps = settings_.steps > 0 ? settings_.steps : steps_for(entrant, runners[turn]);
      const std::optional<double> score = run_round(entrant, runners[turn], steps, goal_.start && round % 2 == 0);
      if (score && machine_.exact) {
        // A first run's mean may include the loading of its kernels.
        const Runner& ran = runners[turn];
        entrant.plan.step_cost = 1e6 * std::min(ran.seconds_per_step, 3 * ran.pacer.seconds_per_step());
      }
      if (score) contest.record(turn, steps, *score);

      ++checkpoint_.rounds;
      checkpoint_.methods.clear();
      for (const Entrant& each : contest.entrants())
        checkpoint_.methods.push_back({name_of(each.approach), each.steps, each.share});
      const bool convinced = !timed() && !goal_.target && settings_.steps == 0 && agreement_.reached();
      // What is left would make a run too short to matter.
      const double least = std::max(std::min(0.02 * goal_.time_limit, 0.01), runners[turn].start_seconds - 0.01);
      if (!ending_ && timed() && seconds_left() < least + harvest_seconds_) ending_ = Ending::time_limit;
      if (!ending_ && (convinced || spent_ + entrant.plan.step_cost / 2 >= planned_cost_)) ending_ = Ending::finished;
    }
  }

  [[nodiscard]] double plan_cost(const Entrant& leader) const {
    if (timed() && goal_.effort == 0) return infinity;
    if (settings_.steps > 0 && !goal_.target) return static_cast<double>(settings_.steps) * leader.plan.step_cost;
    const double effort = goal_.effort > 0 ? goal_.effort : goal_.target ? work_for_a_target : 1;
    // However large the problem, it gets runs that are worth making.
    return std::max(effort * machine_.default_cost(),
                    static_cast<double>(4 * leader.plan.first_steps) * leader.plan.step_cost);
  }

  /// How the formulas for cost compare with this machine.
  [[nodiscard]] double cost_per_second() const { return spent_ > 0 ? spent_ / stepping_seconds_ : 1e6; }

  /// A challenger that does not fit in memory drops out.
  bool make_method(Entrant& entrant, bool optional) {
    Settings settings = settings_;
    settings.replicas = entrant.plan.replicas;
    try {
      methods_->call(&Methods::make, entrant.approach, settings, seconds_left() / 10);
    } catch (const Error& error) {
      if (!optional || error.status() != Status::out_of_memory) throw;
      methods_->call(&Methods::drop, entrant.approach);
      entrant.spent = infinity;
      return false;
    }
    for (std::string& warning : methods_->own().method(entrant.approach).warnings())
      result_.warnings.push_back(std::move(warning));
    return true;
  }

  /// The steps that fit before the time limit, with room to collect their result.
  [[nodiscard]] double affordable_steps(double seconds_per_step) const {
    return seconds_per_step > 0 ? std::max(0.0, seconds_left() - harvest_seconds_) / seconds_per_step : infinity;
  }

  /// When there is no room for a longer run after this one, this one takes all that is left.
  [[nodiscard]] Index steps_for(const Entrant& entrant, const Runner& runner) const {
    const double left =
        std::min(affordable_steps(runner.seconds_per_step), (planned_cost_ - spent_) / entrant.plan.step_cost);
    return left < 3 * static_cast<double>(entrant.steps) ? std::max<Index>(1, std::llround(left)) : entrant.steps;
  }

  /// Returns its score, unless it was cut short.
  std::optional<double> run_round(const Entrant& entrant, Runner& runner, Index steps, bool warm) {
    const Approach approach = entrant.approach;
    Method& method = methods_->own().method(approach);
    const Assignment centre = warm ? standings_.core_spins(*goal_.start) : Assignment();
    // A run's first steps may be far slower than the last one's last. Only quick steps on a card repay the risk.
    if (!machine_.card || entrant.plan.step_cost > 100) runner.pacer = {};
    const Stopwatch starting;
    Schedule schedule = methods_->call(&Methods::begin, approach, checkpoint_.rounds, steps, centre);
    const double cost = static_cast<double>(steps) * entrant.plan.step_cost;
    const double stepping_before = stepping_seconds_;
    const Index steps_before = result_.steps;
    bool on_the_clock = affordable_steps(runner.seconds_per_step) < 1.5 * static_cast<double>(steps);

    // A long run is also sampled in its second half, so that it shows progress.
    const auto samples = static_cast<Index>(std::clamp(cost / 2e5, 1.0, 8.0));
    std::vector<double> energies;
    bool seen_target = false;
    for (Index sample = samples - 1; sample >= 0 && !ending_ && !seen_target; --sample) {
      const auto stop = [&] { return schedule.total - (sample * (schedule.total / (2 * samples))); };
      while (schedule.first < stop() && !ending_ && !seen_target) {
        const bool starts = result_.steps == steps_before;
        seen_target = advance(entrant, runner, schedule, stop());
        if (starts && schedule.count == 1) runner.start_seconds = starting.seconds();
        // Until one has been timed, a harvest counts as two steps. A card's first step also loads its kernel.
        if (!harvest_timed_ && !machine_.card) harvest_seconds_ = 2 * runner.pacer.seconds_per_step();
        report();
        const double each = runner.pacer.seconds_per_step();
        if (schedule.count > 1 || each > 0.01) on_the_clock = fit_to_time_limit(schedule, each, on_the_clock);
      }
      const Stopwatch watch;
      energies = methods_->call(&Methods::energies, approach);
      const bool whole = sample == 0 && !ending_ && !seen_target;
      const auto spins_of = [&](Index replica) { return methods_->call(&Methods::spins, approach, replica); };
      const Index best = standings_.harvest(spins_of, energies, whole ? polish_share * cost : 0);
      if (note_best(fmt::format("{}, {} steps", method.describe(best), steps))) {
        result_.kernel = method.population().kernel();
        result_.replicas = entrant.plan.replicas;
      }
      if (!std::exchange(harvest_timed_, true) || !whole) harvest_seconds_ = watch.seconds();
      // Rounding misled the kernel, which must not stop there again.
      if (seen_target && !ending_) target_energy_ = std::nextafter(std::min(target_energy_, energies[best]), -infinity);
    }
    if (result_.kernel.empty()) result_.kernel = method.population().kernel();
    if (result_.replicas == 0) result_.replicas = entrant.plan.replicas;
    if (ending_ || seen_target) return std::nullopt;
    runner.seconds_per_step = (stepping_seconds_ - stepping_before) / static_cast<double>(result_.steps - steps_before);
    methods_->call(&Methods::learn, approach, energies);
    agreement_.note(energies, methods_->own().model().integral() ? 1e-9 : 1e-6);
    return score_of(energies);
  }

  /// Runs the next piece, and returns whether a replica was seen at the target.
  bool advance(const Entrant& entrant, Runner& runner, Schedule& schedule, Index stop) {
    const Stopwatch watch;
    std::optional<Index> taken;
    const auto piece = [&](Index steps) {
      schedule.count = steps;
      taken = methods_->call(&Methods::advance, entrant.approach, schedule,
                             goal_.target ? std::optional(target_energy_) : std::nullopt);
    };
    schedule.first += runner.pacer.run(stop - schedule.first, piece, seconds_left());
    result_.steps += taken.value_or(schedule.count);
    spent_ += static_cast<double>(taken.value_or(schedule.count)) * entrant.plan.step_cost;
    stepping_seconds_ += watch.seconds();
    return taken.has_value();
  }

  /// Speeds the schedule up if the run would not end in time, since one that is cut off half way is worth little. With
  /// `stretch`, it also slows one down that would end early. Returns whether it did either.
  bool fit_to_time_limit(Schedule& schedule, double seconds_per_step, bool stretch) const {
    const auto remaining = static_cast<double>(schedule.total - schedule.first);
    const double factor = std::min(2.0, std::max(1.0, affordable_steps(seconds_per_step)) / remaining);
    if (remaining == 0 || (factor >= 1 && !stretch)) return false;
    schedule.first = std::llround(static_cast<double>(schedule.first) * factor);
    schedule.total = schedule.first + std::max<Index>(1, static_cast<Index>(remaining * factor));
    return true;
  }

  [[nodiscard]] bool caller_cancels() {
    const double fraction = std::max(timed() ? watch_.seconds() / goal_.time_limit : 0, spent_ / planned_cost_);
    const Elite& elite = standings_.elite();
    const Progress now{.fraction = std::min(fraction, 1.0),
                       .seconds = watch_.seconds(),
                       .value = elite.empty() ? std::numeric_limits<double>::quiet_NaN() : elite.best_objective()};
    return progress_ && progress_(now);
  }

  void report() {
    if (caller_cancels()) {
      ending_ = Ending::cancelled;
    } else if (seconds_left() <= harvest_seconds_) {
      ending_ = Ending::time_limit;
    }
  }

  /// Returns whether the best objective is new. It is then in the checkpoint before anyone hears of it.
  bool note_best(std::string method) {
    const double best = standings_.elite().best_objective();
    if (!result_.history.empty() && result_.history.back().y == best) return false;
    result_.history.push_back({.x = watch_.seconds(), .y = best});
    result_.method = std::move(method);
    result_.target_reached = goal_.target && problem_.cost_sign() * (best - *goal_.target) <= 0;
    if (result_.target_reached && ending_ != Ending::cancelled) ending_ = Ending::target;
    save();
    return true;
  }

  Stopwatch watch_;
  Context& context_;
  const Problem& problem_;
  const Settings& settings_;
  const Goal& goal_;
  const ProgressCallback& progress_;
  Machine machine_;
  Standings standings_;
  std::optional<Divided<Methods>> methods_;
  std::optional<CheckpointFile> file_;
  Checkpoint checkpoint_;
  std::optional<Elite> kept_;  ///< In the checkpoint.
  Result result_;
  std::optional<Ending> ending_;
  Agreement agreement_;
  double target_energy_ = -infinity;
  double planned_cost_ = infinity;
  double spent_ = 0;
  double stepping_seconds_ = 0;
  double harvest_seconds_ = 0;
  bool harvest_timed_ = false;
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
