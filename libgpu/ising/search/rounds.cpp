#include "libgpu/ising/search/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "libgpu/core/pacer.hpp"
#include "libgpu/ising/search/energies.hpp"
#include "libgpu/ising/search/host_methods.hpp"
#include "libgpu/ising/search/methods.hpp"
#include "libgpu/ising/search/timetable.hpp"

namespace libgpu::ising {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A target with no time limit is given this many times the default work.
constexpr double work_for_a_target = 8;
/// What is spent on polishing a run, as a share of the run.
constexpr double polish_share = 0.1;
/// A run is sampled once for each so much of its cost, up to a limit, so that a long one shows progress.
constexpr double cost_per_sample = 2e5;
constexpr double most_samples = 8;

/// A method of the portfolio, with what has been measured of its speed.
struct Runner {
  const Plan& plan;
  search::Arm& arm;
  bool made = false;  ///< The method is made when it first runs.
  Pacer pacer{};
  double seconds_per_step = 0;  ///< Over its last whole run, since a step's time may change along a run.
  double start_seconds = 0;     ///< Of a run's first step, which may cost as much as many.
};

class Rounds {
 public:
  Rounds(Context& context, const Problem& problem, const Settings& settings, const Goal& goal, search::Budget& budget,
         Incumbent& incumbent, Result& result)
      : settings_(settings),
        goal_(goal),
        budget_(budget),
        incumbent_(incumbent),
        result_(result),
        machine_(context, budget.timed() || goal.target),
        methods_(context, incumbent.polisher().core()),
        timetable_(budget) {
    if (goal.target) target_energy_ = methods_.own().hamiltonian().energy_at(problem.cost_sign() * *goal.target);
    if (settings.allow_all_methods() && settings.steps == 0 &&
        MemeticSearch::applies(incumbent.polisher().core().couplings)) {
      host_.emplace(context, machine_, methods_.own().hamiltonian(), settings.seed,
                    goal.target ? std::optional(problem.cost_sign() * *goal.target) : std::nullopt, budget, incumbent);
    }
  }

  void run() {
    const std::vector<Plan> plans = plan_methods(methods_.own().hamiltonian(), settings_, machine_, cost_in_time());
    std::vector<search::Arm> arms;
    std::ranges::transform(plans, std::back_inserter(arms), &Plan::arm);
    search::Portfolio portfolio(std::move(arms), settings_.steps > 0);
    Checkpoint& checkpoint = incumbent_.checkpoint();
    portfolio.resume(checkpoint.methods);
    std::vector<Runner> runners;
    runners.reserve(plans.size());
    for (std::size_t at = 0; at < plans.size(); ++at) runners.push_back({.plan = plans[at], .arm = portfolio.arm(at)});
    ledger_.planned = planned_cost(plans[portfolio.leader()].arm);

    for (Index round = 0; !budget_.ended(); ++round) {
      const std::size_t turn = portfolio.next(std::min(ledger_.left(), cost_in_time()));
      Runner& runner = runners[turn];
      if (!runner.made && !make_method(runner, round > 0)) {
        portfolio.withdraw(turn);
        continue;
      }
      const Index steps = settings_.steps > 0 ? settings_.steps : steps_for(runner);
      const Assignment centre = centre_for(runner, round);
      const std::optional<std::vector<double>> energies = run_once(runner, steps, centre);
      if (host_) host_->finish(ledger_.done());
      if (energies) {
        // A first run's mean may include the loading of its kernels.
        const double seconds_per_step = std::min(runner.seconds_per_step, 3 * runner.pacer.seconds_per_step());
        if (machine_.exact) runner.arm.step_cost = nominal_cost_per_second * seconds_per_step;
        portfolio.record(turn, steps, score_of(*energies));
        if (host_ && !budget_.ended()) hand_to_host(runner, steps, *energies);
      }
      ++checkpoint.rounds;
      checkpoint.methods = portfolio.states();
      end_if_done(runner);
    }
  }

 private:
  [[nodiscard]] double cost_in_time() const { return budget_.seconds_left() * ledger_.cost_per_second(); }

  [[nodiscard]] double planned_cost(const search::Arm& leader) const {
    if (budget_.timed()) return infinity;
    if (settings_.steps > 0 && !goal_.target) return static_cast<double>(settings_.steps) * leader.step_cost;
    const double effort = goal_.target ? work_for_a_target : 1;
    // However large the problem is, it gets runs that are worth making.
    return std::max(effort * machine_.default_cost(), static_cast<double>(4 * leader.steps) * leader.step_cost);
  }

  void end_if_done(const Runner& last) {
    // With less time than this, a run would be too short to matter.
    const double shortest_run = std::max(std::min(0.02 * goal_.time_limit, 0.01), last.start_seconds - 0.01);
    budget_.end_if_out_of_time(shortest_run + timetable_.reserve());
    const bool converged =
        !budget_.timed() && !goal_.target && settings_.steps == 0 && agreement_.reached() && !(host_ && host_->leads());
    if (converged || ledger_.left() <= last.arm.step_cost / 2) budget_.end(Ending::finished);
  }

  /// On a CPU the host methods then take their share of the time. Beside a GPU they work during the next run.
  void hand_to_host(const Runner& runner, Index steps, std::span<const double> energies) {
    const double cost = static_cast<double>(steps) * runner.arm.step_cost;
    if (runner.arm.refines) return host_->take_walks(spins_of(runner), energies, cost);
    host_->take(spins_of(runner), energies, cost);
    if (machine_.gpu) return;
    host_->start();
    ledger_.spent_on_host += host_->finish(ledger_.done());
  }

  [[nodiscard]] std::function<Assignment(Index)> spins_of(const Runner& runner) {
    return [this, &runner](Index replica) { return methods_.call(&Methods::spins, runner.plan.approach, replica); };
  }

  /// Returns false if an `optional` method does not fit in memory.
  bool make_method(Runner& runner, bool optional) {
    const Approach approach = runner.plan.approach;
    Settings settings = settings_;
    settings.replicas = runner.plan.replicas;
    try {
      methods_.call(&Methods::make, approach, settings, budget_.seconds_left() / 10);
    } catch (const Error& error) {
      if (!optional || error.status() != Status::out_of_memory) throw;
      methods_.call(&Methods::drop, approach);
      return false;
    }
    std::ranges::copy(methods_.own().method(approach).warnings(), std::back_inserter(result_.warnings));
    return runner.made = true;
  }

  /// What is kept for the host methods after a run, as a share of it.
  [[nodiscard]] double host_share() const {
    if (!host_ || !host_->leads()) return 0;
    // Beside a GPU, they only need time of their own to recombine the last run's replicas.
    const bool waits = budget_.timed() && MemeticSearch::recombines(methods_.own().hamiltonian().couplings());
    return !machine_.gpu || waits ? host_->share() : 0;
  }

  /// When there is no room for a longer run after this one, this one takes all that the host methods leave.
  [[nodiscard]] Index steps_for(const Runner& runner) const {
    const double left =
        std::min(timetable_.affordable_steps(runner.seconds_per_step), ledger_.left() / runner.arm.step_cost) /
        (1 + host_share());
    const double room = runner.arm.refines ? 1.5 : 3;
    return left < room * static_cast<double>(runner.arm.steps) ? std::max<Index>(1, std::llround(left))
                                                               : runner.arm.steps;
  }

  /// Every other run sets out from the caller's start, and walks from the pool.
  [[nodiscard]] Assignment centre_for(const Runner& runner, Index round) const {
    if (host_ && runner.arm.refines) return host_->elites();
    return goal_.start && round % 2 == 0 ? incumbent_.polisher().core_spins(*goal_.start) : Assignment();
  }

  /// Returns the replicas' energies, unless the run was cut short.
  std::optional<std::vector<double>> run_once(Runner& runner, Index steps, const Assignment& centre) {
    const Approach approach = runner.plan.approach;
    // A run's first steps may be far slower than the previous run's last, so the pace is measured anew. Only quick
    // steps on a GPU make it worth keeping.
    if (!machine_.gpu || runner.arm.step_cost > 100) runner.pacer = {};
    const Stopwatch starting;
    Schedule schedule = methods_.call(&Methods::begin, approach, incumbent_.checkpoint().rounds, steps, centre);
    if (host_ && machine_.gpu) host_->start();
    const double cost = static_cast<double>(steps) * runner.arm.step_cost;
    const double stepping_before = ledger_.stepping_seconds;
    const Index steps_before = result_.steps;
    bool fitted = timetable_.affordable_steps(runner.seconds_per_step) < 1.5 * static_cast<double>(steps);

    // The samples are spread over the second half of the run.
    const auto samples = static_cast<Index>(std::clamp(cost / cost_per_sample, 1.0, most_samples));
    std::vector<double> energies;
    bool seen_target = false;
    const auto goes_on = [&] { return !budget_.ended() && !seen_target && !(host_ && host_->at_target()); };
    for (Index sample = samples - 1; sample >= 0 && goes_on(); --sample) {
      const auto stop = [&] { return schedule.total - (sample * (schedule.total / (2 * samples))); };
      while (schedule.first < stop() && goes_on()) {
        const bool starts = result_.steps == steps_before;
        seen_target = advance(runner, schedule, stop());
        if (starts && schedule.count == 1) runner.start_seconds = starting.seconds();
        const double each = runner.pacer.seconds_per_step();
        // A GPU's first step also loads its kernel, and so is no measure.
        if (!machine_.gpu) timetable_.estimate_collection(2 * each);
        incumbent_.report(ledger_.done());
        budget_.end_if_out_of_time(timetable_.reserve());
        if (schedule.count > 1 || each > 0.01) fitted = timetable_.fit(schedule, each, fitted);
      }
      // Polishing needs the threads.
      if (host_ && (sample == 0 || !goes_on())) host_->finish(ledger_.done());
      const bool whole = sample == 0 && goes_on();
      energies = collect(runner, steps, whole ? polish_share * cost : 0);
      // The kernel's rounding showed a target that was not reached, and it must not stop there again.
      if (seen_target) target_energy_ = std::nextafter(std::min(target_energy_, std::ranges::min(energies)), -infinity);
    }
    if (result_.kernel.empty()) credit(runner);
    if (!goes_on()) return std::nullopt;
    runner.seconds_per_step =
        (ledger_.stepping_seconds - stepping_before) / static_cast<double>(result_.steps - steps_before);
    methods_.call(&Methods::learn, approach, energies);
    if (!runner.arm.refines) agreement_.note(energies, methods_.own().hamiltonian().integral() ? 1e-9 : 1e-6);
    return energies;
  }

  /// Runs the next piece, and returns whether a replica was seen at the target.
  bool advance(Runner& runner, Schedule& schedule, Index stop) {
    const Stopwatch watch;
    std::optional<Index> taken;
    const auto piece = [&](Index steps) {
      schedule.count = steps;
      taken = methods_.call(&Methods::advance, runner.plan.approach, schedule,
                            goal_.target ? std::optional(target_energy_) : std::nullopt);
    };
    schedule.first += runner.pacer.run(stop - schedule.first, piece, budget_.seconds_left());
    result_.steps += taken.value_or(schedule.count);
    ledger_.spent += static_cast<double>(taken.value_or(schedule.count)) * runner.arm.step_cost;
    ledger_.stepping_seconds += watch.seconds();
    return taken.has_value();
  }

  /// Passes the best replicas to the incumbent, and returns the energies of all.
  std::vector<double> collect(const Runner& runner, Index steps, double polish_cost) {
    const Stopwatch watch;
    const Approach approach = runner.plan.approach;
    std::vector<double> energies = methods_.call(&Methods::energies, approach);
    hide_relatives(energies, methods_.own().method(approach).islands());
    const Index best = incumbent_.polisher().collect(spins_of(runner), energies, polish_cost);
    if (incumbent_.note_best(fmt::format("{}, {} steps", methods_.own().method(approach).describe(best), steps))) {
      credit(runner);
    }
    timetable_.time_collection(watch.seconds(), polish_cost > 0);
    return energies;
  }

  void credit(const Runner& runner) {
    result_.kernel = methods_.own().method(runner.plan.approach).population().kernel();
    result_.replicas = runner.plan.replicas;
  }

  const Settings& settings_;
  const Goal& goal_;
  search::Budget& budget_;
  Incumbent& incumbent_;
  Result& result_;
  Machine machine_;
  Distributed<Methods> methods_;
  Timetable timetable_;
  Ledger ledger_;
  Agreement agreement_;
  double target_energy_ = -infinity;
  std::optional<HostMethods> host_;
};

}  // namespace

void run_rounds(Context& context, const Problem& problem, const Settings& settings, const Goal& goal,
                search::Budget& budget, Incumbent& incumbent, Result& result) {
  Rounds(context, problem, settings, goal, budget, incumbent, result).run();
}

}  // namespace libgpu::ising
