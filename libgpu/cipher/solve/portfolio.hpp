// Decides which arm works next, and when the search is over.
#pragma once

#include "libgpu/cipher/solve/plan.hpp"

namespace libgpu::cipher {

/// Stride scheduling: the next round goes to the arm that would then have done the least work for its weight, so cheap
/// and likely arms come first. Work is counted by formulas, and so the order is the same on every machine.
class Portfolio {
 public:
  explicit Portfolio(Job& job) : job_(job), plan_(job) {}
  Portfolio(const Portfolio&) = delete;
  Portfolio& operator=(const Portfolio&) = delete;
  /// The ranks must be released before the arms that they work for go.
  ~Portfolio() { job_.slot.stages.reset(); }

  /// Runs one round. False if there is none left that is worth running.
  bool step();
  /// Improves on `key` in that arm.
  void adopt(Arm& arm, const Key& key);

  [[nodiscard]] Plan& plan() { return plan_; }
  /// The arm whose reading saves most; null before the first round.
  [[nodiscard]] Arm* leader() const;
  [[nodiscard]] Doubt doubt_about(const Arm& arm) const;

 private:
  [[nodiscard]] bool is_done(const Arm& arm) const;
  [[nodiscard]] bool has_stalled();
  Arm* choose();
  [[nodiscard]] Arm* choose_to_confirm(Arm& leading) const;
  [[nodiscard]] double weight_of(const Arm& arm, const Arm* leading) const;
  void assign_tables(Arm& arm);
  Arm* pass_on(Arm& arm);
  void share(const Arm& arm);

  Job& job_;
  Plan plan_;
  Letters shared_;                    ///< The last reading whose key went to other arms.
  int other_language_ = 0;            ///< That has large tables, beside the first.
  double work_ = 0;                   ///< Of all rounds in this run.
  double record_ = beyond_chance;     ///< The leader's saving when it last made progress,
  double work_at_record_ = HUGE_VAL;  ///< and the work that had been done by then.
};

}  // namespace libgpu::cipher
