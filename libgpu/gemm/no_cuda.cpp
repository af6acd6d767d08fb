// Stands in for cuda/ in a build without CUDA, where no context has that backend.
#include "libgpu/core/error.hpp"
#include "libgpu/gemm/gemm.hpp"

namespace libgpu::gemm {

template <class T>
void multiply_on_cuda(Context& /*context*/, const ProductOf<T>& /*product*/, const Options& /*options*/) {
  throw Error(Status::no_device, "this libgpu was built without a CUDA toolkit");
}

template void multiply_on_cuda(Context&, const ProductOf<float>&, const Options&);
template void multiply_on_cuda(Context&, const ProductOf<double>&, const Options&);

}  // namespace libgpu::gemm
