// The interface between training and the backends.
#pragma once

#include <functional>
#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/mlp/examples.hpp"
#include "libgpu/mlp/settings.hpp"
#include "libgpu/tensor/kernels/update.hpp"

namespace libgpu::mlp {

struct Plan {
  Topology topology;
  Index batch = 0;  ///< 0 for a learner that only predicts.
  tensor::UpdateForm form = tensor::UpdateForm::plain;
  tensor::UpdateRule rule{};
  gemm::Precision precision = gemm::Precision::float32;
  Path path = Path::automatic;

  auto tied() { return std::tie(topology.widths, batch, form, rule, precision, path); }
};

/// A network on a device. It borrows its context and all examples.
class Learner {
 public:
  Learner() = default;
  Learner(const Learner&) = delete;
  Learner& operator=(const Learner&) = delete;
  virtual ~Learner() = default;

  [[nodiscard]] virtual const char* kernel() const = 0;
  /// Takes one optimizer step for each batch of `picks`, which holds whole batches and at most one epoch's worth. It
  /// writes each sample's loss from before its step. The result does not depend on how the steps are divided among
  /// calls.
  virtual void train(std::span<const Pick> picks, float rate, std::span<float> losses) = 0;
  /// Offers work for the host to do while the device takes the next steps. A learner may ignore it.
  virtual void offer_idle_work(const std::function<void()>& /*work*/) {}
  /// These two are the halves of a data-parallel step, between which the ranks sum the gradient. It is the gradient of
  /// the batch's mean loss, laid out like the weights, and its padding must start as zeros. The fused GPU kernels
  /// support neither.
  virtual void differentiate(std::span<const Pick> batch, std::span<float> losses, std::span<float> gradient) = 0;
  virtual void descend(std::span<const float> gradient, float rate) = 0;
  /// Tells the learner that the values of the training examples have changed.
  virtual void reload_training() = 0;
  virtual void set_test(const Examples& examples) = 0;
  /// Returns the logits of the test examples, a row for each.
  virtual std::vector<float> logits() = 0;
  virtual State state() = 0;
};

std::unique_ptr<Learner> make_cpu_learner(Context& context, const Plan& plan, const State& state,
                                          const Examples& training);
std::unique_ptr<Learner> make_cuda_learner(Context& context, const Plan& plan, const State& state,
                                           const Examples& training);

inline std::unique_ptr<Learner> make_learner(Context& context, const Plan& plan, const State& state,
                                             const Examples& training) {
  return (context.backend() == Backend::cuda ? make_cuda_learner : make_cpu_learner)(context, plan, state, training);
}

}  // namespace libgpu::mlp
