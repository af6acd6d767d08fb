// Sends a product to the kernels or to the pipeline, by where its matrices are.
#include "libgpu/core/fail.hpp"
#include "libgpu/gemm/cuda/on_card.hpp"
#include "libgpu/gemm/cuda/streaming.hpp"

namespace libgpu::gemm {

template <class T>
void multiply_on_cuda(Context& context, const ProductOf<T>& product, const Options& options) {
  using cuda::Residence;
  cuda::Context& card = cuda::context_of(context);
  if (options.algorithm == Algorithm::split && !card.hopper_kernels()) {
    fail(Status::bad_argument,
         "the algorithm split needs a Hopper card (sm_90) with its kernels enabled, and {} is {}; use auto",
         card.device().id, card.device().features == "sm_90" ? "kept to the portable ones" : card.device().features);
  }
  const auto scope = card.enter();
  const Residence c = cuda::residence_of(card, product.c, "c");
  if (product.k == 0 && c != Residence::card) {
    card.synchronize();
    return scale_on_host(product, card.threads());
  }
  const auto factor = [&](const OperandOf<T>& operand) {
    return product.k == 0 ? Residence::card : cuda::residence_of(card, operand.data, "a or b");
  };
  const Residences residences{factor(product.a), factor(product.b), c};
  if (residences == Residences{Residence::card, Residence::card, Residence::card})
    return queue_product(card, product, options);
  stream_product(card, product, residences, options);
}

template void multiply_on_cuda(Context&, const ProductOf<float>&, const Options&);
template void multiply_on_cuda(Context&, const ProductOf<double>&, const Options&);

}  // namespace libgpu::gemm
