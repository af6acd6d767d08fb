/// @file
/// Optimizers and recorded steps for tensors, for C++20. tensor.h documents each call.
#pragma once

#include "gpu/tensor.hpp"

namespace gpu {

/// While it lives, the context's operations keep nothing for gradients. The context must outlive it.
class NoGrad {
 public:
  explicit NoGrad(const Context& context) : context_(context.get()) {
    check(gpu_context_set_grad_enabled(context_, 0, &before_));
  }
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad() { gpu_context_set_grad_enabled(context_, before_, nullptr); }

 private:
  gpu_context* context_;
  std::int32_t before_ = 1;
};

struct OptimizerOptions {
  OptimizerAlgorithm algorithm = OptimizerAlgorithm::sgd;
  std::optional<double> learning_rate{};
  double weight_decay = 0;
  bool decoupled_weight_decay = false;
  double momentum = 0;
  std::optional<double> beta1{};
  std::optional<double> beta2{};
  std::optional<double> epsilon{};
};

class Optimizer : public detail::Owner<gpu_optimizer> {
 public:
  explicit Optimizer(const std::vector<Tensor>& parameters, const OptimizerOptions& options = {})
      : Owner(open(parameters, options)) {}

  void step() { check(gpu_optimizer_step(get())); }
  void zero_grad() { check(gpu_optimizer_zero_grad(get())); }
  void set_learning_rate(double rate) { check(gpu_optimizer_set_learning_rate(get(), rate)); }

 private:
  static detail::Handle<gpu_optimizer> open(const std::vector<Tensor>& parameters, const OptimizerOptions& options) {
    auto given = detail::filled<gpu_optimizer_options>(gpu_optimizer_options_init);
    given.algorithm = detail::code(options.algorithm);
    given.weight_decay = options.weight_decay;
    given.decoupled_weight_decay = options.decoupled_weight_decay ? 1 : 0;
    given.momentum = options.momentum;
    detail::set_if_given(given.learning_rate, options.learning_rate);
    detail::set_if_given(given.beta1, options.beta1);
    detail::set_if_given(given.beta2, options.beta2);
    detail::set_if_given(given.epsilon, options.epsilon);
    return detail::create<gpu_optimizer>(gpu_optimizer_create, std::ssize(parameters),
                                         detail::handles(parameters).data(), &given);
  }
};

class Recording : public detail::Owner<gpu_recording> {
 public:
  /// Runs `work` once, and notes what it does on the context.
  Recording(const Context& context, const std::function<void()>& work) : Owner(record(context, work)) {}

  void replay() { check(gpu_recording_replay(get())); }

 private:
  static detail::Handle<gpu_recording> record(const Context& context, const std::function<void()>& work) {
    check(gpu_recording_begin(context.get()));
    try {
      work();
    } catch (...) {
      gpu_recording* unfinished = nullptr;
      gpu_recording_end(context.get(), &unfinished);
      gpu_recording_destroy(unfinished);
      throw;
    }
    return detail::create<gpu_recording>(gpu_recording_end, context.get());
  }
};

}  // namespace gpu
