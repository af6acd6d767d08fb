#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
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

/// A warp for each row.
__global__ void judge_kernel(Batch batch, const float* logits, Index classes, Index stride, float* errors,
                             float* losses) {
  const Index first = batch.cursors[1];
  const Index lane = threadIdx.x % warp_size;
  for (Index row = cuda::thread_index() / warp_size; row < batch.rows; row += cuda::thread_count() / warp_size) {
    const float* own = logits + (row * stride);
    const Index label = batch.picks[first + row].label;
    float most = -INFINITY;
    for (Index c = lane; c < classes; c += warp_size) most = fmaxf(most, own[c]);
    most = cuda::max_lanes(most);
    float total = 0;
    for (Index c = lane; c < classes; c += warp_size) total += expf(own[c] - most);
    total = cuda::sum_lanes(total);
    for (Index c = lane; c < classes; c += warp_size) {
      errors[(row * stride) + c] =
          ((expf(own[c] - most) / total) - (c == label ? 1.0F : 0.0F)) / static_cast<float>(batch.rows);
      if (c == label) losses[first + row] = logf(total) - (own[c] - most);
    }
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

void launch_judge(const Batch& batch, const float* logits, Index classes, Index stride, float* errors, float* losses,
                  cudaStream_t stream) {
  constexpr int warps = 4;
  judge_kernel<<<cuda::grid_for(ceil_div(batch.rows, warps)), warps * warp_size, 0, stream>>>(batch, logits, classes,
                                                                                              stride, errors, losses);
  cuda::check_launch("computing the loss");
}

}  // namespace libgpu::mlp
