#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/lanczos.hpp"

namespace libgpu::ising::lanczos {
namespace {

constexpr int block = 256;

/// Thread 0 gets the block's sums.
__device__ double2 sum_block(double2 own) {
  __shared__ double2 sums[block];
  for (unsigned half = block / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) sums[threadIdx.x] = own;
    __syncthreads();
    if (threadIdx.x < half) own = {own.x + sums[threadIdx.x + half].x, own.y + sums[threadIdx.x + half].y};
  }
  return own;
}

/// other = J current - beta other. A block's partials are that vector's products with `current` and with itself.
template <class Weight>
__global__ void __launch_bounds__(block, 2) multiply_kernel(Matrix<Weight> matrix, Iteration step) {
  const int lane = static_cast<int>(threadIdx.x) % matrix.lanes;
  double2 sums{};
  for (Index row = cuda::thread_index() / matrix.lanes; row < round_up(matrix.size, cuda::warp_size / matrix.lanes);
       row += cuda::thread_count() / matrix.lanes) {
    const bool dense = matrix.starts == nullptr;
    const bool real = row < matrix.size;
    const Index first = !real ? 0 : dense ? row * matrix.size : matrix.starts[row];
    const Index end = !real ? 0 : dense ? first + matrix.size : matrix.starts[row + 1];
    decltype(Weight() * 1.0F) sum = 0;
#pragma unroll 4
    for (Index at = first + lane; at < end; at += matrix.lanes)
      sum += matrix.weights[at] * step.current[dense ? at - first : matrix.columns[at]];
    const float product = cuda::sum_lanes(static_cast<float>(sum * matrix.factor), matrix.lanes);
    if (!real || lane > 0) continue;
    const double value = step.other[row] = product - (static_cast<float>(step.entries[0]) * step.other[row]);
    sums = {sums.x + (value * step.current[row]), sums.y + (value * value)};
  }
  sums = sum_block(sums);
  if (threadIdx.x == 0) reinterpret_cast<double2*>(step.partials)[blockIdx.x] = sums;
}

/// Makes `other` a unit vector that is orthogonal to `current`.
__global__ void __launch_bounds__(block) normalise_kernel(Index size, Iteration step, unsigned partials) {
  __shared__ double alpha;
  __shared__ double beta;
  double2 sums{};
  for (unsigned at = threadIdx.x; at < partials; at += block)
    sums = {sums.x + step.partials[2 * at], sums.y + step.partials[(2 * at) + 1]};
  sums = sum_block(sums);
  if (threadIdx.x == 0) {
    alpha = sums.x;
    beta = sqrt(fmax(0.0, sums.y - (sums.x * sums.x)));
    if (blockIdx.x == 0) {
      step.entries[1] = alpha;
      step.entries[2] = beta;
    }
  }
  __syncthreads();
  for (Index i = cuda::thread_index(); i < size; i += cuda::thread_count())
    step.other[i] = static_cast<float>((step.other[i] - (alpha * step.current[i])) / beta);
}

}  // namespace

template <class Weight>
void launch(const Matrix<Weight>& matrix, const Iteration& iteration, cudaStream_t stream) {
  const unsigned blocks = cuda::grid_for(ceil_div(matrix.size * matrix.lanes, block), most_blocks);
  multiply_kernel<<<blocks, block, 0, stream>>>(matrix, iteration);
  normalise_kernel<<<cuda::grid_for(ceil_div(matrix.size, block), most_blocks), block, 0, stream>>>(matrix.size,
                                                                                                    iteration, blocks);
  cuda::check_launch("estimating the spectrum");
}

template void launch(const Matrix<std::int8_t>&, const Iteration&, cudaStream_t);
template void launch(const Matrix<double>&, const Iteration&, cudaStream_t);

}  // namespace libgpu::ising::lanczos
