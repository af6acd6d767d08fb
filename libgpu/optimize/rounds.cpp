#include "libgpu/optimize/rounds.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/optimize/portfolio/methods.hpp"
#include "libgpu/optimize/tree/settle.hpp"

namespace libgpu::optimize {
namespace {

using search::Ending;

/// Short first turns let an easy model end soon. They double up to the usual length.
constexpr double first_turn = 2e-4;
constexpr double usual_turn = 0.01;

/// When a search without a time limit ends. Its measure is the planned seconds of one method's turns.
class Patience {
 public:
  Patience(const Prepared& prepared, const ising::Settings& settings, const ising::Goal& goal) {
    const auto entries = static_cast<double>(prepared.presolved.instance->nonzeros());
    const double size = prepared.presolved.instance->size();
    least_ = std::clamp((2e-5 * entries) + (prepared.permutation != nullptr ? 2e-3 * size : 0), 0.02, 0.4);
    if (goal.target) least_ *= 16;
    if (prepared.infeasible) least_ /= 8;
    most_ =
        settings.steps > 0 ? std::max(usual_turn, 2e-8 * entries * static_cast<double>(settings.steps)) : 16 * least_;
    if (settings.steps > 0 && !prepared.infeasible) least_ = most_;
  }

  void note(double seconds, bool improved) {
    spent_ += seconds;
    if (improved) last_gain_ = spent_;
  }
  /// From 0 to 1. It waits longer for a first feasible answer.
  [[nodiscard]] double share_used(bool hopeful) const {
    return spent_ / std::min(most_, (2 * last_gain_) + ((hopeful ? 8 : 1) * least_));
  }

 private:
  double least_;
  double most_;
  double spent_ = 0;
  double last_gain_ = 0;
};

class Rounds {
 public:
  Rounds(Context& context, const Prepared& prepared, const ising::Settings& settings, const ising::Goal& goal,
         search::Budget& budget, Incumbent& incumbent)
      : prepared_(prepared),
        instance_(*prepared.presolved.instance),
        budget_(budget),
        incumbent_(incumbent),
        patience_(prepared, settings, goal),
        method_settings_{.seed = RandomStream(settings.seed, incumbent.earlier_searches()).bits(0),
                         .gpu_walkers = settings.replicas,
                         .by_clock = !prepared.infeasible && (budget.timed() || goal.target),
                         .seconds = budget.seconds_left()},
        methods_(context, prepared, method_settings_),
        bound_(instance_.least_cost(instance_.variables)),
        unbounded_(prepared.presolved.unbounded) {}

  double run() {
    take_best(prepared_.presolved.project(incumbent_.values()));
    const bool by_clock = method_settings_.by_clock;
    double used = 0;
    for (double turn = first_turn; !conclude() && !incumbent_.report(used); turn = std::min(2 * turn, usual_turn)) {
      RoundResult result =
          methods_.call(&Methods::run_round,
                        RoundOrder{.merit = merit(),
                                   .pool_cutoff = pool_cutoff(),
                                   .turn_seconds = by_clock ? std::clamp(budget_.seconds_left(), 1e-5, turn) : turn,
                                   .seconds_left = by_clock ? budget_.seconds_left() : HUGE_VAL});
      const Merit before = merit();
      take_solutions(result);
      bound_ = std::max(bound_, result.bound);
      unbounded_ = unbounded_ || result.unbounded;
      patience_.note(
          turn, before.feasible() ? merit().cost <= instance_.cutoff(before.cost) : merit().miss < 0.999 * before.miss);
      if (budget_.timed() && !prepared_.infeasible) continue;
      used = std::max(used, patience_.share_used(false) / 2);
      if (patience_.share_used(!merit().feasible() && !prepared_.infeasible) >= 1) budget_.end(Ending::finished);
    }
    settle_best();
    return rounded_bound();
  }

 private:
  /// A walker leaves continuous values a little off their vertex, or past it within a row's tolerance.
  void settle_best() {
    // Once the time is up, only a small LP is quick enough.
    const Index most_nonzeros = budget_.seconds_left() > 0.1 ? 100'000 : 5'000;
    if (!instance_.has_continuous() || !merit().feasible() || budget_.cancelled() ||
        instance_.nonzeros() > most_nonzeros)
      return;
    Allowance allowance(Allowance::endless, HUGE_VAL);
    const Settled settled = settle(prepared_.presolved.instance, instance_.variables,
                                   prepared_.presolved.project(incumbent_.values()), allowance);
    if (settled.values && settled.proven) incumbent_.refine(prepared_.presolved.lift(*settled.values));
  }

  /// The model's own verdict counts once there is a feasible answer. Before that, the walkers' measure of a miss does.
  [[nodiscard]] Merit merit() const {
    return incumbent_.merit().feasible() ? incumbent_.merit() : Merit{std::max(guide_.miss, 1e-300), guide_.cost};
  }
  [[nodiscard]] double pool_cutoff() const {
    return incumbent_.to_beat().feasible() ? instance_.cutoff(incumbent_.to_beat().cost) : HUGE_VAL;
  }

  void take_best(const Values& values) {
    guide_ = instance_.merit(values);
    methods_.call(&Methods::set_best, values);
  }

  void take_solutions(const RoundResult& result) {
    std::vector<std::pair<Merit, std::size_t>> order;
    order.reserve(result.solutions.size());
    for (const auto& [method, values] : result.solutions) order.emplace_back(instance_.merit(values), order.size());
    std::ranges::stable_sort(order, [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& [own, index] : order) {
      const auto& [method, values] = result.solutions[index];
      if (own.miss == HUGE_VAL || (incumbent_.to_beat().feasible() && !(own < incumbent_.to_beat()))) continue;
      const bool best = incumbent_.offer(prepared_.presolved.lift(values), method);
      if (incumbent_.merit().feasible() ? best : own < guide_) take_best(values);
    }
  }

  /// The search's sums are too coarse for a proof where a huge constant nearly cancels, as in (x - 1e9)^2.
  [[nodiscard]] bool precise() const {
    const double cost = incumbent_.merit().cost;
    return !incumbent_.merit().feasible() || 0x1p-50 * std::abs(instance_.offset) <= cost - instance_.cutoff(cost);
  }

  /// Returns whether something is proven.
  bool conclude() {
    const bool feasible = incumbent_.merit().feasible();
    if (feasible && unbounded_) {
      budget_.end(Ending::unbounded);
    } else if (!prepared_.infeasible && precise() && (bound_ == HUGE_VAL || bound_ > pool_cutoff())) {
      budget_.end(feasible ? Ending::optimal : Ending::infeasible);
    }
    return budget_.ended();
  }

  [[nodiscard]] double rounded_bound() const {
    const Merit best = incumbent_.merit();
    if (unbounded_ || !precise()) return -HUGE_VAL;
    if (!best.feasible()) return bound_;
    if (bound_ > instance_.cutoff(best.cost)) return best.cost;
    const double step = instance_.cost_step;
    return step > 0 && std::isfinite(bound_) ? best.cost - (step * std::floor(((best.cost - bound_) / step) + 1e-3))
                                             : bound_;
  }

  const Prepared& prepared_;
  const Instance& instance_;
  search::Budget& budget_;
  Incumbent& incumbent_;
  Patience patience_;
  MethodSettings method_settings_;
  Distributed<Methods> methods_;
  Merit guide_;  ///< Of the best solution that the methods were given, by the instance's own sums.
  double bound_;
  bool unbounded_;
};

}  // namespace

double run_rounds(Context& context, const Prepared& prepared, const ising::Settings& settings, const ising::Goal& goal,
                  search::Budget& budget, Incumbent& incumbent) {
  return Rounds(context, prepared, settings, goal, budget, incumbent).run();
}

}  // namespace libgpu::optimize
