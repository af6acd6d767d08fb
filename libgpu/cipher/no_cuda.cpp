// Linked in place of cuda/ when there is no toolkit. No CUDA context can be opened then.
#include "libgpu/cipher/device.hpp"
#include "libgpu/core/fail.hpp"

namespace libgpu::cipher {

std::unique_ptr<Device> open_cuda_device(Context& /*context*/) {
  fail(Status::no_device, "this libgpu was built without CUDA");
}

}  // namespace libgpu::cipher
