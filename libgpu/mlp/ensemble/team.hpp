// The members that one rank trains, side by side on its CPU threads. Results are in the order of all ranks' members.
#pragma once

#include "libgpu/core/distributed.hpp"
#include "libgpu/mlp/ensemble/trainer.hpp"

namespace libgpu::mlp {

/// A context for work on the host: the given one, or for a GPU one with as many threads.
class HostContext {
 public:
  explicit HostContext(Context& context);
  Context& operator*() const { return *host_; }

 private:
  std::shared_ptr<Context> own_;
  Context* host_;
};

class Team {
 public:
  static constexpr Task task = Task::mlp_ensemble;
  /// The last is the result of states(), or empty for a new run.
  using Inputs = std::tuple<Course, Blueprint, std::vector<float>>;
  static constexpr auto calls() {
    return std::tuple(&Team::train, &Team::validate, &Team::keep, &Team::results, &Team::states);
  }

  Team(Context& context, const Course& course, const Blueprint& plan, const std::vector<float>& states);

  // These do what Trainer's do, for the members of the given settings.

  std::vector<double> train(const Rows& settings, Stretch stretch);
  std::vector<float> validate(const Rows& settings);
  void keep(const Rows& settings);

  /// The weights that each member has kept.
  std::vector<float> results();
  std::vector<float> states();

 private:
  [[nodiscard]] std::vector<Trainer*> members_of(const Rows& settings);

  HostContext host_;
  Communicator& ranks_;
  Index folds_;
  Share share_;
  std::vector<Trainer> trainers_;
};

}  // namespace libgpu::mlp
