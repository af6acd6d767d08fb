#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/mlp/cuda/step_kernels.hpp"
#include "libgpu/mlp/loss.hpp"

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

/// A Row of loss.hpp in global memory, which the lanes of a warp share.
struct WarpRow {
  const float* outputs;
  Index count;
  Index lane;

  [[nodiscard]] __device__ float max() const {
    float most = -INFINITY;
    for (Index i = lane; i < count; i += warp_size) most = fmaxf(most, outputs[i]);
    return cuda::max_lanes(most);
  }
  [[nodiscard]] __device__ float sum(const auto& f) const {
    float total = 0;
    for (Index i = lane; i < count; i += warp_size) total += f(outputs[i]);
    return cuda::sum_lanes(total);
  }
  [[nodiscard]] __device__ float term(Index i, const auto& f) const { return f(outputs[i]); }
  __device__ static float divide(float a, float b) { return a / b; }
};

/// Each warp takes one sample at a time.
__global__ void loss_kernel(Batch batch, const float* logits, Index classes, Index stride, float* errors,
                            float* losses) {
  const Index first = batch.cursors[1];
  const Index lane = threadIdx.x % warp_size;
  for (Index row = cuda::thread_index() / warp_size; row < batch.rows; row += cuda::thread_count() / warp_size) {
    const WarpRow own{logits + (row * stride), classes, lane};
    const Pick pick = batch.picks[first + row];
    const float weight = batch.weights == nullptr ? 1 : batch.weights[pick.row];
    const auto set_error = [&](Index c, float gradient) {
      errors[(row * stride) + c] = gradient * weight / static_cast<float>(batch.rows);
    };
    if (batch.targets == nullptr) {
      const CrossEntropy loss(own);
      for (Index c = lane; c < classes; c += warp_size) {
        set_error(c, loss.gradient(c, c == pick.label ? 1.0F : 0.0F));
        if (c == pick.label) losses[first + row] = weight * loss.value(own.outputs[c]);
      }
    } else {
      float value = 0;
      for (Index c = lane; c < classes; c += warp_size) {
        const SquaredError loss(own.outputs[c], batch.targets[(pick.row * classes) + c], classes);
        set_error(c, loss.gradient);
        value += loss.value;
      }
      value = cuda::sum_lanes(value);
      if (lane == 0) losses[first + row] = weight * value;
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

void launch_loss(const Batch& batch, const float* logits, Index classes, Index stride, float* errors, float* losses,
                 cudaStream_t stream) {
  constexpr int warps = 4;
  loss_kernel<<<cuda::grid_for(ceil_div(batch.rows, warps)), warps * warp_size, 0, stream>>>(batch, logits, classes,
                                                                                             stride, errors, losses);
  cuda::check_launch("computing the loss");
}

}  // namespace libgpu::mlp
