// Sends a product to the kernels or to the pipeline, by where its matrices are.
#include "libgpu/core/fail.hpp"
#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/gemm/cuda/streaming.hpp"

namespace libgpu::gemm {

template <class T>
void multiply_on_cuda(Context& context, const ProductOf<T>& product, const Options& options) {
  using cuda::Residence;
  cuda::Context& gpu = cuda::context_of(context);
  if (options.algorithm == Algorithm::split && !gpu.hopper_kernels()) {
    fail(Status::bad_argument,
         "the algorithm split needs a Hopper GPU (sm_90) with its kernels enabled, and {} is {}; use auto",
         gpu.device().id, gpu.device().features == "sm_90" ? "kept to the portable ones" : gpu.device().features);
  }
  const auto scope = gpu.enter();
  const Residence c = cuda::residence_of(gpu, product.c, "c");
  if (product.k == 0 && c != Residence::gpu) {
    gpu.synchronize();
    return scale_on_host(product, gpu.threads());
  }
  const auto factor = [&](const OperandOf<T>& operand) {
    return product.k == 0 ? Residence::gpu : cuda::residence_of(gpu, operand.data, "a or b");
  };
  const Residences residences{factor(product.a), factor(product.b), c};
  if (residences == Residences{Residence::gpu, Residence::gpu, Residence::gpu})
    return queue_product(gpu, product, options);
  stream_product(gpu, product, residences, options);
}

template void multiply_on_cuda(Context&, const ProductOf<float>&, const Options&);
template void multiply_on_cuda(Context&, const ProductOf<double>&, const Options&);

}  // namespace libgpu::gemm
