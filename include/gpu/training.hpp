/// @file
/// Optimizers and recorded steps for tensors, for C++20. tensor.h documents each call.
#pragma once

#include "gpu/tensor.hpp"
#include "gpu/tensor_options.g.hpp"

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

class Optimizer : public detail::Owner<gpu_optimizer> {
 public:
  explicit Optimizer(const std::vector<Tensor>& parameters, const OptimizerOptions& options = {})
      : Owner(open(parameters, options)) {}

  void step() { check(gpu_optimizer_step(get())); }
  void zero_grad() { check(gpu_optimizer_zero_grad(get())); }
  void set_learning_rate(double rate) { check(gpu_optimizer_set_learning_rate(get(), rate)); }
  [[nodiscard]] double learning_rate() const {
    double rate = 0;
    check(gpu_optimizer_get_learning_rate(get(), &rate));
    return rate;
  }
  /// These save and restore its state, without the parameters.
  void write(const Path& path) const { check(gpu_optimizer_write(get(), detail::text(path))); }
  void read(const Path& path) { check(gpu_optimizer_read(get(), detail::text(path))); }

 private:
  static detail::Handle<gpu_optimizer> open(const std::vector<Tensor>& parameters, const OptimizerOptions& options) {
    const gpu_optimizer_options given = detail::plain_options(options);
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
