// The launchers of the tasks. They are apart from the others because few kernel files need all the tasks' code.
#pragma once

#include "libgpu/tensor/cuda/queue.hpp"
#include "libgpu/tensor/tasks/tasks.hpp"

namespace libgpu::tensor::gpu {

void launch(const Queue& queue, const Task& task);

constexpr int small_pooling_window = 3;
/// The windows are fixed, and no side is over `small_pooling_window`.
void launch_small_windows(const Queue& queue, const MaxPool& task);
void launch(const Queue& queue, const MaxPoolGradient& task);

}  // namespace libgpu::tensor::gpu
