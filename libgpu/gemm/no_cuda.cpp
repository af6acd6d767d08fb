// Stands in for cuda/ in a build without CUDA, where no context has that backend.
#include "libgpu/core/error.hpp"
#include "libgpu/gemm/gemm.hpp"

namespace libgpu::gemm {

void multiply_on_cuda(Context& /*context*/, const Product& /*product*/, const Options& /*options*/) {
  throw Error(Status::no_device, "this libgpu was built without a CUDA toolkit");
}

}  // namespace libgpu::gemm
