// Trains one member of an ensemble on one CPU thread: AdamW with a warm-up and a cosine schedule, dropout, and an
// exponential moving average of the weights.
#pragma once

#include "libgpu/mlp/cpu/backprop.hpp"
#include "libgpu/mlp/ensemble/recipe.hpp"
#include "libgpu/tensor/kernels/update.hpp"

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

/// Writes a member's outputs for some rows.
void member_outputs(Backprop& pass, const Schema& schema, const Layout& layout, const float* weights,
                    const Fields& fields, std::span<const std::int32_t> rows, float* outputs);

/// It borrows the course and the plan.
class Trainer {
 public:
  /// The state has these parts, each of which is laid out as a member's weights are.
  enum Part : std::uint8_t { weights, first_moments, second_moments, averages, kept, part_count };
  static Index part_size(const Layout& layout) { return round_up(layout.size(), Backprop::panel); }
  static Index state_size(const Layout& layout) { return part_count * part_size(layout); }

  Trainer(Context& context, const Course& course, const Blueprint& plan, Index member);

  /// Writes each step's mean loss. The result does not depend on how an epoch is cut into stretches.
  void train(const Stretch& stretch, double* losses);
  /// The outputs of the averaged weights for the member's fold.
  std::vector<float> validate();
  /// Makes the averaged weights the member's result.
  void keep();
  [[nodiscard]] std::span<float> state() const { return {state_.data(), static_cast<std::size_t>(state_.size())}; }
  [[nodiscard]] std::span<float> part(Part which) const {
    return state().subspan(which * part_size(layout_), layout_.size());
  }

 private:
  void initialise();
  void order_epoch(Index epoch);
  double step(std::span<const Pick> batch, Index number, double progress);
  void shrink_inputs(float amount);
  void collect_embedding_gradients(std::span<const Pick> batch);
  void update_knots(const tensor::Stepper& stepper, float pull);
  void update_touched_rows(Table table, const tensor::Stepper& stepper);
  /// The rows of categories and words move too seldom to be averaged.
  void complete_averages() const;

  const Course& course_;
  const Blueprint& plan_;
  Setting setting_;
  Layout layout_;
  std::span<const std::int32_t> fold_;
  std::uint64_t seed_;
  Buffer<float> state_;
  Backprop pass_;
  std::vector<const float*> rows_;
  std::vector<float> losses_;
  std::vector<float> gradient_;  ///< Of the tables. It is zero between steps.
  std::array<std::vector<Index>, table_count> touched_;
  std::vector<bool> is_touched_;
  std::vector<Pick> order_;
  Index ordered_epoch_ = -1;
};

}  // namespace libgpu::mlp
