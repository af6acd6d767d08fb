// SGD with momentum, and Adam.
#pragma once

#include <vector>

#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// The values are those of gpu_optimizer_algorithm.
enum class Method : std::uint8_t { sgd, adam };

struct OptimizerOptions {
  Method method = Method::sgd;
  double learning_rate = 1e-3;
  double momentum = 0;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0;
  bool decoupled_weight_decay = false;
};

class Optimizer {
 public:
  /// The parameters are distinct contiguous leaves of one context.
  Optimizer(std::span<const Tensor> parameters, const OptimizerOptions& options);

  /// Parameters without a gradient are skipped.
  void step();
  void clear_gradients();
  void set_learning_rate(double rate);

 private:
  struct Entry {
    Tensor values;
    Tensor first;
    Tensor second;
    Tensor count;  ///< The bytes of a StepCount.
  };

  UpdateRule rule_;
  Tensor learning_rate_;
  std::vector<Entry> entries_;
};

}  // namespace libgpu::tensor
