#include "tests/tensor/support.hpp"

#include <cmath>

namespace testing {

gpu_tensor_info Tensor::info() const {
  gpu_tensor_info info;
  must(gpu_tensor_get_info(*this, &info, sizeof info));
  return info;
}

Array Tensor::read() const {
  const gpu_tensor_info about = info();
  const auto read_as = [&](auto values) {
    must(gpu_tensor_get_values(*this, about.type == GPU_TENSOR_TYPE_FLOAT32 ? about.type : GPU_TENSOR_TYPE_INT64,
                               values.data(), about.size));
    return Array{{about.shape, about.shape + about.rank}, {values.begin(), values.end()}};
  };
  return about.type != GPU_TENSOR_TYPE_FLOAT32 ? read_as(std::vector<Index>(about.size))
                                               : read_as(std::vector<float>(about.size));
}

Tensor Tensor::gradient() const { return made(gpu_tensor_get_grad, *this); }

Tensor upload(gpu_context* context, const Array& array, gpu_tensor_type type) {
  const auto upload_as = [&](const auto& values) {
    return made(gpu_tensor_create, context, type, array.rank(), array.shape.data(), values.data());
  };
  return type == GPU_TENSOR_TYPE_INT64 ? upload_as(std::vector<Index>(array.values.begin(), array.values.end()))
                                       : upload_as(std::vector<float>(array.values.begin(), array.values.end()));
}

AssertionResult is_close(const Array& actual, const Array& expected, double tolerance) {
  if (actual.shape != expected.shape) {
    return AssertionFailure() << "the shape is " << PrintToString(actual.shape) << ", not "
                              << PrintToString(expected.shape);
  }
  double scale = 1;
  for (const double value : expected.values) scale = std::fmax(scale, std::abs(value));
  for (std::size_t i = 0; i < expected.values.size(); ++i) {
    if (!(std::abs(actual.values[i] - expected.values[i]) <= tolerance * scale)) {
      return AssertionFailure() << "element " << i << " is " << actual.values[i] << ", not " << expected.values[i];
    }
  }
  return AssertionSuccess();
}

Tensor WithTensors::leaf(const Array& array) const {
  Tensor tensor = floats(array);
  must(gpu_tensor_set_requires_grad(tensor, 1));
  return tensor;
}

Tensor WithTensors::full(const Shape& shape, double value) const {
  return made(gpu_tensor_full, context_, GPU_TENSOR_TYPE_FLOAT32, std::ssize(shape), shape.data(), value);
}

gpu_context_info WithTensors::usage() const {
  gpu_context_info info;
  must(gpu_context_synchronize(context_));
  must(gpu_context_get_info(context_, &info, sizeof info));
  return info;
}

}  // namespace testing
