#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/mlp/cuda/sample_loss.cuh"
#include "libgpu/mlp/cuda/step_kernels.hpp"

namespace libgpu::mlp {
namespace {

using cuda::warp_size;

__global__ void gather_kernel(Batch batch, const float4* inputs, Index length, float4* to) {
  const Index first = batch.cursors[0];
  for (Index row = blockIdx.x; row < batch.rows; row += gridDim.x) {
    const float4* from = inputs + (batch.picks[first + row].row * length);
    for (Index i = threadIdx.x; i < length; i += blockDim.x) to[(row * length) + i] = __ldg(from + i);
  }
  if (cuda::thread_index() == 0) batch.cursors[1] = first;
}

/// Each warp takes one sample at a time.
__global__ void loss_kernel(Batch batch, const float* logits, Index classes, Index stride, float* errors,
                            float* losses) {
  const Index first = batch.cursors[1];
  for (Index row = cuda::thread_index() / warp_size; row < batch.rows; row += cuda::thread_count() / warp_size) {
    sample_loss(batch.goals, batch.picks[first + row], WarpRow{logits + (row * stride), static_cast<int>(classes)},
                static_cast<int>(batch.rows), errors + (row * stride), losses + first + row);
  }
  if (cuda::thread_index() == 0) batch.cursors[0] = first + batch.rows;
}

}  // namespace

void launch_gather(const Batch& batch, const float* inputs, Index stride, float* to, cudaStream_t stream) {
  const Index length = stride / 4;
  gather_kernel<<<cuda::grid_for(batch.rows), lesser_of(round_up(length, warp_size), 256), 0, stream>>>(
      batch, reinterpret_cast<const float4*>(inputs), length, reinterpret_cast<float4*>(to));
  cuda::check_launch("gathering a batch");
}

void launch_loss(const Batch& batch, const float* logits, Index classes, Index stride, float* errors, float* losses,
                 cudaStream_t stream) {
  constexpr int warps = 4;
  loss_kernel<<<cuda::grid_for(ceil_div(batch.rows, warps)), warps * warp_size, 0, stream>>>(batch, logits, classes,
                                                                                             stride, errors, losses);
  cuda::check_launch("computing the loss");
}

}  // namespace libgpu::mlp
