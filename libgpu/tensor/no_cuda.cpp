// Linked in place of cuda/ when there is no toolkit. No CUDA context can be opened then.
#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/kernels/kernels.hpp"

namespace libgpu::tensor {

std::unique_ptr<Kernels> make_cuda_kernels(Context& /*context*/) {
  fail(Status::no_device, "this libgpu was built without CUDA");
}

}  // namespace libgpu::tensor
