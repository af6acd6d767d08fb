// Small copies to the GPU that do not wait for it.
#pragma once

#include <span>

#include "libgpu/cuda/context.hpp"

namespace libgpu::mlp {

/// Queues a copy. Values in pageable memory may change as soon as this returns. The GPU must be current.
template <class T>
void send(const cuda::Context& context, T* to, std::span<const T> values) {
  cuda::check(cudaMemcpyAsync(to, values.data(), values.size_bytes(), cudaMemcpyHostToDevice, context.stream()),
              "copying to the GPU");
}

}  // namespace libgpu::mlp
