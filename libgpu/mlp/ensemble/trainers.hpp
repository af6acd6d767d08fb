// The interface between an ensemble's team and the backends.
#pragma once

#include "libgpu/core/communicator.hpp"
#include "libgpu/core/context.hpp"
#include "libgpu/mlp/ensemble/schedule.hpp"

namespace libgpu::mlp {

/// Some members of an ensemble on one device, numbered from 0. It borrows its context, the course and the plan.
class Trainers {
 public:
  Trainers() = default;
  Trainers(const Trainers&) = delete;
  Trainers& operator=(const Trainers&) = delete;
  virtual ~Trainers() = default;

  [[nodiscard]] virtual const char* kernel() const = 0;
  /// Returns each step's mean loss, member after member. The result depends neither on how an epoch is cut into
  /// stretches, nor on which members train together.
  virtual std::vector<double> train(const Rows& members, const Stretch& stretch) = 0;
  /// The outputs of each member's averaged weights for its fold.
  virtual std::vector<float> validate(const Rows& members) = 0;
  /// Makes their averaged weights the members' results.
  virtual void keep(const Rows& members) = 0;
  /// Copies values of a member's MemberState, from `first` on.
  virtual void read(Index member, Index first, std::span<float> values) = 0;
  virtual void write(Index member, std::span<const float> state) = 0;
};

/// Each member trains on one thread.
std::unique_ptr<Trainers> make_cpu_trainers(Context& context, const Course& course, const Blueprint& plan, Share share);
/// Whether the context is of a GPU that can train ensembles.
bool trains_ensembles_on_gpu(Context& context);
/// Returns null if the GPU's kernel does not take this plan.
std::unique_ptr<Trainers> make_cuda_trainers(Context& context, const Course& course, const Blueprint& plan,
                                             Share share);

}  // namespace libgpu::mlp
