// Lists and opens devices of both backends. Needs no CUDA header.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libgpu/core/context.hpp"

namespace libgpu {

/// The CPU, then every CUDA GPU.
std::vector<DeviceInfo> list_devices();

/// The device that the options name. It never falls back to the CPU.
std::shared_ptr<Context> open_context(const ContextOptions& options);
/// The first GPU that can be used, or null. If there is a driver or a GPU that cannot, a line of `warning` says why.
std::shared_ptr<Context> open_any_gpu(const ContextOptions& options, std::string& warning);

namespace cuda {

constexpr auto driver_name = "libcuda.so.1";

struct Survey {
  std::vector<DeviceInfo> gpus;
  std::string why_none;  ///< Set when there are no GPUs.
  bool has_unusable_driver = false;
};

// Defined in gpus.cpp, or in no_gpus.cpp for a build without CUDA.
Survey survey_gpus();
std::shared_ptr<libgpu::Context> open_gpu(const DeviceInfo& gpu, int ordinal, const ContextOptions& options);

}  // namespace cuda
}  // namespace libgpu
