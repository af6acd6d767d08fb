// The runner of the tasks. It is separate from routines.hpp because few files need the tasks' definitions.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/tensor/tasks/tasks.hpp"

namespace libgpu::tensor::cpu {

void run(Context& context, const Task& call);

}  // namespace libgpu::tensor::cpu
