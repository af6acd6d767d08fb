// Tensor handles for tests, whose failures are exceptions.
#pragma once

#include <functional>
#include <memory>

#include "tests/capi/support.hpp"
#include "tests/tensor/reference.hpp"

namespace testing {

using reference::Array, reference::Index, reference::Shape;

class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(gpu_tensor* handle) : handle_(handle, gpu_tensor_destroy) {}
  operator gpu_tensor*() const { return handle_.get(); }

  [[nodiscard]] gpu_tensor_info info() const;
  [[nodiscard]] Array read() const;
  [[nodiscard]] std::vector<double> values() const { return read().values; }
  [[nodiscard]] Tensor gradient() const;
  void backward() const { must(gpu_tensor_backward(*this, nullptr, 0)); }

 private:
  std::shared_ptr<gpu_tensor> handle_;
};

/// Calls a function whose last argument receives a new tensor.
template <class Function, class... Args>
Tensor made(Function function, const Args&... args) {
  gpu_tensor* result = nullptr;
  must(function(args..., &result));
  return Tensor(result);
}

/// The message with which such a function refuses its arguments.
template <class Function, class... Args>
std::string refusal(Function function, const Args&... args) {
  gpu_tensor* result = nullptr;
  const std::string message = message_of(function(args..., &result));
  return Tensor(result) == nullptr ? message : "(a result)";
}

inline Tensor sum_of(const Tensor& a) { return made(gpu_tensor_sum, a, 0, nullptr, 0); }
inline Tensor reshaped(const Tensor& a, const Shape& shape) {
  return made(gpu_tensor_reshape, a, std::ssize(shape), shape.data());
}

Tensor upload(gpu_context* context, const Array& array, gpu_tensor_type type = GPU_TENSOR_TYPE_FLOAT32);

/// Equal shapes, and values within `tolerance` of the largest expected one.
AssertionResult is_close(const Array& actual, const Array& expected, double tolerance = 3e-6);

using Optimizer = std::shared_ptr<gpu_optimizer>;
using Recording = std::shared_ptr<gpu_recording>;

inline Optimizer optimizer_for(const std::vector<gpu_tensor*>& parameters, const gpu_optimizer_options& options) {
  return owned(gpu_optimizer_destroy, gpu_optimizer_create, std::ssize(parameters), parameters.data(), &options);
}

inline gpu_optimizer_options options_of(gpu_optimizer_algorithm algorithm, double momentum = 0, double decay = 0,
                                        int decoupled = 0) {
  return {sizeof(gpu_optimizer_options), algorithm, decoupled, 0.05, decay, momentum, 0.9, 0.999, 1e-8};
}

inline Recording record(gpu_context* context, const std::function<void()>& work) {
  must(gpu_recording_begin(context));
  work();
  return owned(gpu_recording_destroy, gpu_recording_end, context);
}

class WithTensors : public WithContext {
 protected:
  [[nodiscard]] Tensor floats(const Array& array) const { return upload(context_, array); }
  [[nodiscard]] Tensor integers(const Array& array) const { return upload(context_, array, GPU_TENSOR_TYPE_INT64); }
  [[nodiscard]] Tensor leaf(const Array& array) const;
  [[nodiscard]] Tensor full(const Shape& shape, double value) const;
  [[nodiscard]] gpu_context_info usage() const;
};

}  // namespace testing
