// What a member of an ensemble starts from, and what each of its steps is given, on either backend: AdamW with a
// warm-up and a cosine schedule, dropout, and an exponential moving average of the weights.
#pragma once

#include "libgpu/mlp/ensemble/recipe.hpp"

namespace libgpu::mlp {

/// The data of a run.
struct Course {
  Schema schema;
  Fields fields;
  std::vector<Pick> picks;  ///< One for each row, in order.
  Goals goals;
  std::vector<std::int32_t> held;  ///< The rows of each fold, one fold after another.

  auto tied() { return std::tie(schema, fields, picks, goals, held); }
};

/// Some steps within one epoch.
struct Stretch {
  Index epoch;
  Index first;
  Index steps;
  double least_progress;  ///< A time limit moves the schedule at least this far, from 0 to 1.
};

/// A member's state has these parts, each of which is laid out as its weights are.
struct MemberState {
  enum Part : std::uint8_t { weights, first_moments, second_moments, averages, kept, part_count };
  static Index part_size(const Layout& layout) { return round_up(layout.size(), 32); }
  static Index size(const Layout& layout) { return part_count * part_size(layout); }
};

/// It borrows the course and the plan.
class MemberSchedule {
 public:
  MemberSchedule(const Course& course, const Blueprint& plan, Index member);

  [[nodiscard]] const Setting& setting() const { return setting_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// The rows that the member holds back.
  [[nodiscard]] std::span<const std::int32_t> fold() const { return fold_; }

  /// The state before the first step.
  [[nodiscard]] std::vector<float> first_state() const;
  /// The batches of a stretch, one after another. They are valid until the next call.
  std::span<const Pick> batches(const Stretch& stretch);
  /// `step` counts from the start of the stretch.
  [[nodiscard]] StepRule rule(const Stretch& stretch, Index step) const;

 private:
  const Course& course_;
  const Blueprint& plan_;
  Setting setting_;
  Layout layout_;
  std::span<const std::int32_t> fold_;
  std::uint64_t seed_;
  std::vector<Pick> picks_;  ///< Those outside the fold.
  std::vector<Pick> order_;
  Index ordered_epoch_ = -1;
};

}  // namespace libgpu::mlp
