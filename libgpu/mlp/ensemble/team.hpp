// The members that one rank trains, side by side on its device. Results are in the order of all ranks' members.
#pragma once

#include "libgpu/core/distributed.hpp"
#include "libgpu/mlp/ensemble/trainers.hpp"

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

  [[nodiscard]] const char* kernel() const { return trainers_->kernel(); }

  // These do what those of Trainers do, for the members of the given settings.

  std::vector<double> train(const Rows& settings, Stretch stretch);
  std::vector<float> validate(const Rows& settings);
  void keep(const Rows& settings);

  /// The weights that each member has kept.
  std::vector<float> results();
  std::vector<float> states();

 private:
  [[nodiscard]] Rows members_of(const Rows& settings) const;
  /// Joins a range of every member's state. `range` gives its start and length for a layout.
  std::vector<float> join_states(std::pair<Index, Index> (*range)(const Layout&));

  HostContext host_;
  Communicator& ranks_;
  Index folds_;
  Share share_;
  std::vector<Layout> layouts_;  ///< Of this rank's members.
  std::unique_ptr<Trainers> trainers_;
};

}  // namespace libgpu::mlp
