// The launcher of the tasks. It is separate from launchers.hpp because only one kernel file needs <variant>.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/tensor/tasks/tasks.hpp"

namespace libgpu::tensor::gpu {

void launch(const Task& task, cudaStream_t stream);

}  // namespace libgpu::tensor::gpu
