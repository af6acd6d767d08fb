// The kernels that visit each value once, before or after a product or in its place.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/gemm/cuda/kernels.hpp"

namespace libgpu::gemm {
namespace {

constexpr int threads = 256;

template <class Steps>
__global__ void __launch_bounds__(threads) steps_kernel(const __grid_constant__ Steps steps) {
  for (Index step = cuda::thread_index(); step < steps.steps(); step += cuda::thread_count()) steps(step);
}

template <class T>
struct Scaling {
  ProductOf<T> product;

  [[nodiscard]] GPU_HOST_DEVICE Index steps() const { return product.batches * product.m * product.n; }
  __device__ void operator()(Index step) const {
    const Index line = step / product.n;
    const Index row = line % product.m;
    const Index column = step - (line * product.n);
    T* entry = product.c_at(line / product.m, row, column);
    T value = product.beta == 0 ? T{} : *entry;
    product.scale(&value);
    if constexpr (std::is_same_v<T, float>) value = product.epilogue(value, row, column);
    *entry = value;
  }
};

}  // namespace

template <class Steps>
void launch_steps(const Steps& steps, cudaStream_t stream) {
  steps_kernel<<<cuda::grid_for(ceil_div(steps.steps(), threads)), threads, 0, stream>>>(steps);
  cuda::check_launch("passing over a matrix");
}

template <class T>
void launch_scale(const ProductOf<T>& product, cudaStream_t stream) {
  launch_steps(Scaling<T>{product}, stream);
}

template void launch_steps(const Embedding&, cudaStream_t);
template void launch_steps(const Tables<float>&, cudaStream_t);
template void launch_steps(const Tables<double>&, cudaStream_t);
template void launch_steps(const Tables<Complex>&, cudaStream_t);
template void launch_scale(const ProductOf<float>&, cudaStream_t);
template void launch_scale(const ProductOf<double>&, cudaStream_t);
template void launch_scale(const ProductOf<Complex>&, cudaStream_t);

}  // namespace libgpu::gemm
