// The conversions that the tensor functions share.
#pragma once

#include "capi/guard.hpp"
#include "gpu/tensor.h"
#include "libgpu/tensor/ops/ops.hpp"

struct gpu_tensor {
  libgpu::tensor::Tensor tensor;
};

namespace libgpu::capi {

inline const tensor::Tensor& tensor_of(const gpu_tensor* handle, const char* name) {
  return deref(handle, name).tensor;
}
inline tensor::Tensor optional_tensor(const gpu_tensor* handle) {
  return handle == nullptr ? tensor::Tensor() : handle->tensor;
}

std::vector<tensor::Tensor> tensors_of(const gpu_tensor* const* handles, std::int64_t count, const char* name);
tensor::Engine& engine_of(gpu_context* context);

inline tensor::Dims dims_of(std::int64_t rank, const std::int64_t* shape) {
  return tensor::Dims(span_of(shape, rank, "shape"));
}
inline tensor::Type type_of(gpu_tensor_type type) {
  return enum_of(type, tensor::Type::float32, tensor::last_type, "type");
}

/// Guards `make`, and hands what it returns to the caller as a new handle.
template <class Make>
gpu_status deliver(gpu_tensor** result, const Make& make) {
  return guard([&] {
    gpu_tensor*& created = fresh(result, "result");
    if (tensor::Tensor made = make()) created = new gpu_tensor{std::move(made)};
  });
}

/// The body of every _into function.
inline gpu_status apply_into(const tensor::Operation& operation, const gpu_tensor* a, const gpu_tensor* b,
                             gpu_tensor* out) {
  return guard([&] {
    const tensor::Tensor& first = tensor_of(a, "a");  // In place `a` is also `out`, and a NULL is reported as `a`.
    tensor::apply_into(tensor_of(out, "out"), operation, first, tensor_of(b, "b"));
  });
}

}  // namespace libgpu::capi
