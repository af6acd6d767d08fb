#include "libgpu/cuda/runtime.hpp"

#include "libgpu/core/shared_library.hpp"
#include "libgpu/cuda/devices.hpp"
#include "libgpu/cuda/driver.hpp"

namespace libgpu::cuda {

const Driver& driver() {
  static const Driver loaded = [] {
    SharedLibrary library({driver_name});
    Driver found;
    library.find(found.get_current, "cuCtxGetCurrent");
    library.find(found.set_current, "cuCtxSetCurrent");
    library.find(found.get_id, "cuCtxGetId");
    library.find(found.get_attributes, "cuPointerGetAttributes");
    return found;
  }();
  return loaded;
}

DeviceScope::DeviceScope(int ordinal) : DeviceScope(ordinal, std::nothrow) { check(error_, "selecting the GPU"); }

// The driver's context is put back, and not the GPU's number: cudaSetDevice would make a context of some 500 MB on
// GPU 0 for a thread that had none. Such a thread is on GPU 0 already, and so may keep that GPU's context.
DeviceScope::DeviceScope(int ordinal, std::nothrow_t /*unused*/) noexcept {  // NOLINT(bugprone-exception-escape)
  CUcontext previous = nullptr;
  driver().get_current(&previous);
  int current = 0;
  if (previous != nullptr) error_ = cudaGetDevice(&current);
  if (current != ordinal) previous_ = previous;
  if (error_ == cudaSuccess && (previous == nullptr || previous_)) error_ = cudaSetDevice(ordinal);
  if (error_ == cudaSuccess) cudaThreadExchangeStreamCaptureMode(&mode_);
}

DeviceScope::~DeviceScope() {  // NOLINT(bugprone-exception-escape): the constructor has loaded the driver.
  if (error_ == cudaSuccess) cudaThreadExchangeStreamCaptureMode(&mode_);
  if (previous_) driver().set_current(*previous_);
}

int current_gpu() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "finding the current GPU");
  return ordinal;
}

}  // namespace libgpu::cuda
