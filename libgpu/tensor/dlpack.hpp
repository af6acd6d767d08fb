// Sharing memory with other libraries.
#pragma once

#include "libgpu/tensor/tensor.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace libgpu::tensor {

/// It keeps the memory alive until its deleter is called.
DLManagedTensor* to_dlpack(const Tensor& tensor);
DLManagedTensorVersioned* to_versioned_dlpack(const Tensor& tensor);

/// Takes ownership unless it throws.
Tensor from_dlpack(Engine& engine, DLManagedTensor& managed);
Tensor from_dlpack(Engine& engine, DLManagedTensorVersioned& managed);

}  // namespace libgpu::tensor
