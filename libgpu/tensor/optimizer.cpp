#include "libgpu/tensor/optimizer.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/autograd.hpp"
#include "libgpu/tensor/map.hpp"

namespace libgpu::tensor {
namespace {

UpdateRule rule_of(const OptimizerOptions& options) {
  const bool adam = options.method == Method::adam;
  const auto decay = static_cast<float>(options.weight_decay);
  return {.adam = adam,
          .momentum = adam ? options.beta1 : options.momentum,
          .beta2 = options.beta2,
          .epsilon = static_cast<float>(options.epsilon),
          .gradient_decay = options.decoupled_weight_decay ? 0 : decay,
          .decoupled_decay = options.decoupled_weight_decay ? decay : 0,
          .learning_rate = nullptr};
}

void check_parameters(std::span<const Tensor> parameters) {
  require(!parameters.empty(), "an optimizer needs at least one parameter");
  for (Index i = 0; i < std::ssize(parameters); ++i) {
    const Tensor& parameter = parameters[i];
    check_same_context("optimizer", parameters[0], parameter);
    require(node_of(parameter) && node_of(parameter)->is_leaf(), "parameter {} is not a leaf that requires a gradient",
            i);
    require(parameter.layout().is_contiguous(), "parameter {} is not contiguous", i);
    require(!parameter.storage().read_only, "parameter {} is in read-only memory; clone it first", i);
    for (Index earlier = 0; earlier < i; ++earlier) {
      require(!parameter.overlaps(parameters[earlier]), "parameters {} and {} share memory", earlier, i);
    }
  }
}

}  // namespace

Optimizer::Optimizer(std::span<const Tensor> parameters, const OptimizerOptions& options) : rule_(rule_of(options)) {
  check_parameters(parameters);
  Engine& engine = parameters[0].engine();
  const auto once = without_recording(engine);
  learning_rate_ = Tensor::empty(engine, {});
  set_learning_rate(options.learning_rate);
  for (const Tensor& parameter : parameters) {
    const auto zeros = [&](bool wanted) { return wanted ? filled(engine, parameter.shape(), 0) : Tensor(); };
    entries_.push_back(
        {.values = parameter,
         .first = zeros(rule_.adam || rule_.momentum > 0),
         .second = zeros(rule_.adam),
         .count = rule_.adam ? filled(engine, {sizeof(StepCount) / sizeof(Index)}, 0, Type::int64) : Tensor()});
  }
}

void Optimizer::step() {
  std::vector<Parameter> parameters;
  for (const auto& [values, first, second, count] : entries_) {
    const Tensor gradient = node_of(values) ? gradient_of(values) : Tensor();
    if (Tape* tape = values.engine().tape.get(); tape != nullptr && !gradient) tape->skipped.push_back(node_of(values));
    if (!gradient || values.size() == 0) continue;
    parameters.push_back({.size = values.size(),
                          .values = values.output(),
                          .gradient = gradient.input(),
                          .first = first ? first.output() : nullptr,
                          .second = second ? second.output() : nullptr,
                          .count = count ? count.output<StepCount>() : nullptr});
  }
  rule_.learning_rate = learning_rate_.input();
  for (Index done = 0; done < std::ssize(parameters); done += UpdateCall::most) {
    UpdateCall call{rule_, static_cast<int>(lesser_of(std::ssize(parameters) - done, UpdateCall::most)), {}};
    std::copy_n(parameters.begin() + done, call.count, call.parameters);
    learning_rate_.engine().run(call);
  }
}

void Optimizer::clear_gradients() {
  for (const Entry& entry : entries_) {
    if (node_of(entry.values)) clear_gradient(entry.values);
  }
}

void Optimizer::set_learning_rate(double rate) {
  optimizer_options::check(OptimizerOptions{.learning_rate = rate});
  const auto once = without_recording(learning_rate_.engine());
  store(learning_rate_, rate);
  rate_ = rate;
}

}  // namespace libgpu::tensor
