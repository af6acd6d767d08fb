// Stands in for gpus.cpp in a build without CUDA.
#include "libgpu/core/error.hpp"
#include "libgpu/cuda/devices.hpp"

namespace libgpu::cuda {

Survey survey_gpus() { return {.gpus = {}, .why_none = "this libgpu was built without a CUDA toolkit"}; }

std::shared_ptr<libgpu::Context> open_gpu(const DeviceInfo& /*GPU*/, int /*ordinal*/,
                                          const ContextOptions& /*options*/) {
  throw Error(Status::no_device, survey_gpus().why_none);
}

}  // namespace libgpu::cuda
