#include "libgpu/ising/search/side_search.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "libgpu/core/pacer.hpp"
#include "libgpu/ising/search/methods.hpp"

namespace libgpu::ising {

SideSearch::SideSearch(Context& context, const Problem& problem, const Settings& settings, const Plan& plan,
                       std::optional<double> target_energy)
    // Where no thread can be started, the work is left undone.
    : working_(std::async(std::launch::async | std::launch::deferred, &SideSearch::work, this, std::ref(context),
                          std::cref(problem), settings, plan, target_energy)) {}

std::optional<SideSearch::Find> SideSearch::take() {
  if (working_.valid() && working_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) working_.get();
  const std::scoped_lock lock(mutex_);
  return std::exchange(found_, std::nullopt);
}

void SideSearch::work(Context& context, const Problem& problem, Settings settings, const Plan& plan,
                      std::optional<double> target_energy) try {
  const Approach approach = plan.approach;
  Methods methods(context, problem);
  settings.replicas = plan.replicas;
  methods.make(approach, settings, HUGE_VAL);
  Pacer pacer;
  double lowest = HUGE_VAL;
  for (Index round = 0, steps = plan.arm.steps; !stop_; ++round, steps = std::min(2 * steps, plan.arm.most_steps)) {
    Schedule schedule = methods.begin(approach, round, steps, {});
    bool seen_target = false;
    const auto piece = [&](Index count) {
      schedule.count = count;
      seen_target = methods.advance(approach, schedule, target_energy).has_value();
    };
    while (schedule.first < schedule.total && !seen_target) {
      schedule.first += pacer.run(schedule.total - schedule.first, piece, piece_seconds);
      if (stop_) return;
    }
    const std::vector<double> energies = methods.energies(approach);
    const auto best = std::ranges::min_element(energies);
    if (*best < lowest) {
      lowest = *best;
      Method& method = methods.method(approach);
      Find find{methods.spins(approach, best - energies.begin()),
                fmt::format("{}, {} steps", method.describe(best - energies.begin()), steps),
                std::string(method.population().kernel()), plan.replicas};
      const std::scoped_lock lock(mutex_);
      found_ = std::move(find);
    }
    // The kernel's rounding may show a target that was not reached, and it must not stop there again.
    if (seen_target) target_energy = std::nextafter(std::min(*target_energy, lowest), -HUGE_VAL);
    methods.learn(approach, energies);
  }
} catch (const Error& error) {
  // The first method goes on without this one.
  if (error.status() != Status::out_of_memory) throw;
}

}  // namespace libgpu::ising
