// How the memory-bound tensor kernels are launched.
#pragma once

#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/tensor/cuda/queue.hpp"

namespace libgpu::tensor::gpu {

/// On Hopper it is a programmatic dependent launch, so every kernel begins with wait_for_earlier_kernels.
struct Launch {
  const Queue& queue;
  const char* purpose;
  Index blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;

  template <class... Parameters>
  void operator()(void (*kernel)(Parameters...), const std::type_identity_t<Parameters>&... arguments) const {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{cuda::grid_for(blocks, INT32_MAX), threads, shared_bytes, queue.stream, &attribute,
                                    queue.overlaps_launches ? 1U : 0U};
    cuda::check(cudaLaunchKernelEx(&config, kernel, arguments...), purpose);
  }
};

/// The block's dynamic shared memory.
__device__ inline float* shared_floats() {
  extern __shared__ float4 dynamic_shared[];
  return reinterpret_cast<float*>(dynamic_shared);
}

}  // namespace libgpu::tensor::gpu
