// SGD with momentum, and Adam.
#pragma once

#include <string>
#include <vector>

#include "libgpu/tensor/options.g.hpp"
#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// The values are those of gpu_optimizer_algorithm.
enum class Method : std::uint8_t { sgd, adam };

struct OptimizerOptions {
  Method method = Method::sgd;
  double learning_rate = optimizer_options::default_learning_rate;
  double momentum = optimizer_options::default_momentum;
  double beta1 = optimizer_options::default_beta1;
  double beta2 = optimizer_options::default_beta2;
  double epsilon = optimizer_options::default_epsilon;
  double weight_decay = optimizer_options::default_weight_decay;
  bool decoupled_weight_decay = optimizer_options::default_decoupled_weight_decay;
};

class Optimizer {
 public:
  /// The parameters are distinct contiguous leaves of one context.
  Optimizer(std::span<const Tensor> parameters, const OptimizerOptions& options);

  /// Parameters without a gradient are skipped.
  void step();
  void clear_gradients();
  void set_learning_rate(double rate);
  [[nodiscard]] double learning_rate() const { return rate_; }

  // optimizer_file.cpp
  void save(const std::string& path) const;
  /// After an error nothing has changed.
  void restore(const std::string& path);

 private:
  struct Entry {
    Tensor values;
    Tensor first;
    Tensor second;
    Tensor count;  ///< The bytes of a StepCount.
  };

  /// The running means and the step counts, by their names in a file.
  [[nodiscard]] std::map<std::string, Tensor> state() const;

  UpdateRule rule_;
  double rate_ = 0;
  Tensor learning_rate_;
  std::vector<Entry> entries_;
};

}  // namespace libgpu::tensor
