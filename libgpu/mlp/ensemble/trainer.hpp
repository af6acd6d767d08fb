// Trains one member of an ensemble on one CPU thread.
#pragma once

#include "libgpu/mlp/cpu/backprop.hpp"
#include "libgpu/mlp/ensemble/schedule.hpp"

namespace libgpu::mlp {

/// Writes a member's outputs for some rows.
void member_outputs(Backprop& pass, const Schema& schema, const Layout& layout, const float* weights,
                    const Fields& fields, std::span<const std::int32_t> rows, float* outputs);

/// It borrows the course and the plan.
class Trainer : public MemberState {
 public:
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
  double step(std::span<const Pick> batch, const StepRule& rule);
  void shrink_inputs(float amount);
  void collect_embedding_gradients(std::span<const Pick> batch);
  void update_knots(tensor::Stepper stepper, float pull);
  void update_touched_rows(Table table, tensor::Stepper stepper);
  /// The rows of categories and words move too seldom to be averaged.
  void complete_averages() const;

  const Course& course_;
  Index batch_;
  MemberSchedule schedule_;
  Layout layout_;
  Buffer<float> state_;
  Backprop pass_;
  std::vector<const float*> rows_;
  std::vector<float> losses_;
  std::vector<float> gradient_;  ///< Of the tables. It is zero between steps.
  std::array<std::vector<Index>, table_count> touched_;
  std::vector<bool> is_touched_;
};

}  // namespace libgpu::mlp
