// The time and the work that a search has left.
#pragma once

#include "libgpu/ising/search/costs.hpp"
#include "libgpu/search/budget.hpp"

namespace libgpu::ising {

/// Fits runs into a time limit, and keeps back the time that it takes to collect their results.
class Timetable {
 public:
  explicit Timetable(const search::Budget& budget) : budget_(budget) {}

  [[nodiscard]] double reserve() const { return collection_seconds_; }
  /// Used until a collection has been timed.
  void estimate_collection(double seconds) {
    if (!collection_timed_) collection_seconds_ = seconds;
  }
  /// A collection with polishing takes only the time that is left, so later ones of those say nothing.
  void time_collection(double seconds, bool with_polishing) {
    if (!std::exchange(collection_timed_, true) || !with_polishing) collection_seconds_ = seconds;
  }

  [[nodiscard]] double affordable_steps(double seconds_per_step) const {
    return seconds_per_step > 0 ? std::max(0.0, budget_.seconds_left() - reserve()) / seconds_per_step : HUGE_VAL;
  }

  /// Speeds the schedule up if the run would not end in time, since one that is cut off half way is worth little. With
  /// `stretch`, it also slows one down that would end early. Returns whether it did either.
  bool fit(Schedule& schedule, double seconds_per_step, bool stretch) const {
    const auto remaining = static_cast<double>(schedule.total - schedule.first);
    const double factor = std::min(2.0, std::max(1.0, affordable_steps(seconds_per_step)) / remaining);
    if (remaining == 0 || (factor >= 1 && !stretch)) return false;
    schedule.first = std::llround(static_cast<double>(schedule.first) * factor);
    schedule.total = schedule.first + std::max<Index>(1, static_cast<Index>(remaining * factor));
    return true;
  }

 private:
  const search::Budget& budget_;
  double collection_seconds_ = 0;
  bool collection_timed_ = false;
};

/// The work that is planned and done, in units of cost.
struct Ledger {
  double planned = HUGE_VAL;
  double spent = 0;
  double spent_on_host = 0;  ///< By host methods, while no replicas ran.
  double stepping_seconds = 0;

  [[nodiscard]] double left() const { return planned - spent - spent_on_host; }
  [[nodiscard]] double done() const { return (spent + spent_on_host) / planned; }
  /// How the formulas for cost compare with this machine.
  [[nodiscard]] double cost_per_second() const {
    return spent > 0 ? spent / stepping_seconds : nominal_cost_per_second;
  }
};

}  // namespace libgpu::ising
