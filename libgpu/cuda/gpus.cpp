// Asks the CUDA runtime which GPUs there are.
#include <fmt/core.h>

#include "libgpu/cuda/context.hpp"
#include "libgpu/cuda/devices.hpp"

namespace libgpu::cuda {
namespace {

constexpr int least_capability = 75;  // Turing, sm_75.

std::string explain_absence(cudaError_t error) {
  if (error == cudaSuccess || error == cudaErrorNoDevice) return "this machine has no CUDA GPU";
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return "this machine has no NVIDIA driver";
  if (error == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}.{} and this build needs {}", driver / 1000,
                       driver % 1000 / 10, CUDART_VERSION / 1000);
  }
  return fmt::format("CUDA did not start: {}", cudaGetErrorString(error));
}

}  // namespace

Survey survey_gpus() {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess || count == 0) {
    cudaGetLastError();
    return {.gpus = {}, .why_none = explain_absence(error)};
  }
  Survey survey;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, ordinal), "reading a GPU's properties");
    const int capability = (properties.major * 10) + properties.minor;
    survey.gpus.push_back({.info = {.id = fmt::format("cuda:{}", ordinal),
                                    .name = properties.name,
                                    .features = fmt::format("sm_{}", capability),
                                    .backend = Backend::cuda,
                                    .processors = properties.multiProcessorCount,
                                    .memory = static_cast<Index>(properties.totalGlobalMem)},
                           .supported = capability >= least_capability});
  }
  return survey;
}

std::shared_ptr<libgpu::Context> open_gpu(const DeviceInfo& gpu, int ordinal, const ContextOptions& options) {
  const DeviceScope scope(ordinal);
  return std::make_shared<Context>(gpu, ordinal, options);
}

}  // namespace libgpu::cuda
