// Data-parallel training: each rank holds the whole network and all examples, and computes its share of each batch.
#pragma once

#include "libgpu/core/distributed.hpp"
#include "libgpu/mlp/learner.hpp"

namespace libgpu::mlp {

class SharedLearner {
 public:
  static constexpr Task task = Task::mlp_training;
  using Inputs = std::tuple<Plan, State, Examples>;
  static constexpr auto calls() { return std::tuple(&SharedLearner::train); }

  SharedLearner(Context& context, const Plan& plan, const State& state, const Examples& training);

  /// As Learner::train, and returns the losses.
  std::vector<float> train(const std::vector<Pick>& picks, float rate);
  /// The learners of all ranks have the same state.
  [[nodiscard]] Learner& learner() { return *learner_; }

 private:
  void train_dense(std::span<const Pick> picks, float rate, std::span<float> losses);

  Context& context_;
  Communicator& team_;
  Index batch_;
  Index outputs_;
  const Examples& training_;
  Examples window_;  ///< The rows of the present steps, if the training examples are sparse.
  std::unique_ptr<Learner> learner_;
  Buffer<float> gradient_;
};

}  // namespace libgpu::mlp
