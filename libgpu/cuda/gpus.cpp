// Asks the CUDA runtime which GPUs there are, and whether they can be used.
#include "libgpu/core/fail.hpp"
#include "libgpu/cuda/context.hpp"
#include "libgpu/cuda/devices.hpp"
#include "libgpu/cuda/probe.hpp"

namespace libgpu::cuda {
namespace {

constexpr int least_capability = 75;  // Turing, sm_75.

/// 0 if there is no driver.
int driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

std::string dotted(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

Survey without_gpus(cudaError_t error) {
  cudaGetLastError();
  if (error == cudaSuccess || error == cudaErrorNoDevice) return {{}, "this machine has no CUDA GPU"};
  if (driver_version() == 0 && error == cudaErrorInsufficientDriver) return {{}, "this machine has no NVIDIA driver"};
  if (error != cudaErrorInsufficientDriver)
    return {{}, fmt::format("CUDA did not start: {}", cudaGetErrorString(error)), true};
  return {{},
          fmt::format("the NVIDIA driver supports CUDA {} and this build needs {}; update the driver",
                      dotted(driver_version()), CUDART_VERSION / 1000),
          true};
}

void check_kernels() {
  const cudaError_t error = load_a_kernel();
  if (error == cudaErrorUnsupportedPtxVersion) {
    cudaGetLastError();
    fail(Status::no_device,
         "this build has no machine code for it, and a driver for CUDA {} cannot compile the PTX of {}; update the "
         "driver, or build with the GPU in GPU_CUDA_MACHINE_CODE",
         dotted(driver_version()), dotted(CUDART_VERSION));
  }
  check(error, "loading a kernel");
}

}  // namespace

Survey survey_gpus() {
  int count = 0;
  if (const cudaError_t error = cudaGetDeviceCount(&count); error != cudaSuccess || count == 0)
    return without_gpus(error);
  Survey survey;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    if (const cudaError_t error = cudaGetDeviceProperties(&properties, ordinal); error != cudaSuccess)
      return without_gpus(error);
    survey.gpus.push_back({.id = fmt::format("cuda:{}", ordinal),
                           .name = properties.name,
                           .features = fmt::format("sm_{}{}", properties.major, properties.minor),
                           .backend = Backend::cuda,
                           .processors = properties.multiProcessorCount,
                           .memory = static_cast<Index>(properties.totalGlobalMem)});
  }
  return survey;
}

std::shared_ptr<libgpu::Context> open_gpu(const DeviceInfo& gpu, int ordinal, const ContextOptions& options) {
  try {
    if (std::stoi(gpu.features.substr(3)) < least_capability)
      fail(Status::no_device, "libgpu needs sm_{} or later", least_capability);
    const DeviceScope scope(ordinal);
    check_kernels();
    return std::make_shared<Context>(gpu, ordinal, options);
  } catch (const Error& error) {
    fail(error.status() == Status::out_of_memory ? error.status() : Status::no_device, "{} ({}, {}) cannot be used: {}",
         gpu.id, gpu.name, gpu.features, error.what());
  }
}

}  // namespace libgpu::cuda
