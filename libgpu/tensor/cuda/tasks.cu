// The kernels for the tasks and the optimizer update, whose code both backends share. Each position gets a thread.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/tensor/cuda/launchers.hpp"
#include "libgpu/tensor/cuda/task_launcher.hpp"
#include "libgpu/tensor/kernels/update.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;
constexpr Index most_blocks_per_parameter = 2048;

template <class Each>
__global__ void __launch_bounds__(threads) task_kernel(const __grid_constant__ Each task) {
  for (Index position = cuda::thread_index(); position < task.count; position += cuda::thread_count())
    perform(task, position);
}

__global__ void count_kernel(const __grid_constant__ UpdateCall call) {
  call.rule.advance(*call.parameters[threadIdx.x].count);
}

/// A row of the grid for each parameter.
__global__ void __launch_bounds__(threads) update_kernel(const __grid_constant__ UpdateCall call) {
  const Parameter& parameter = call.parameters[blockIdx.y];
  if (cuda::thread_index() >= parameter.size) return;
  call.rule.step(parameter, [&](const auto& update) {
    for (Index i = cuda::thread_index(); i < parameter.size; i += cuda::thread_count()) update(i);
  });
}

}  // namespace

void launch(const Task& task, cudaStream_t stream) {
  std::visit(
      [&](const auto& each) {
        task_kernel<<<cuda::grid_for(ceil_div(each.count, threads)), threads, 0, stream>>>(each);
      },
      task);
  cuda::check_launch("running a tensor operation");
}

void launch(const UpdateCall& call, cudaStream_t stream) {
  Index largest = 0;
  for (int i = 0; i < call.count; ++i) largest = greater_of(largest, call.parameters[i].size);
  if (call.rule.adam) count_kernel<<<1, call.count, 0, stream>>>(call);
  update_kernel<<<dim3(cuda::grid_for(ceil_div(largest, threads), most_blocks_per_parameter), call.count), threads, 0,
                  stream>>>(call);
  cuda::check_launch("updating parameters");
}

}  // namespace libgpu::tensor::gpu
