// Lists and opens devices of both backends. Needs no CUDA header.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libgpu/core/context.hpp"

namespace libgpu {

/// The CPU, then every CUDA GPU.
std::vector<DeviceInfo> list_devices();

/// Never falls back to the CPU when CUDA was asked for.
std::shared_ptr<Context> open_context(const ContextOptions& options);

namespace cuda {

struct Gpu {
  DeviceInfo info;
  bool supported = false;  ///< Compute capability 7.5 or later.
};

struct Survey {
  std::vector<Gpu> gpus;
  std::string why_none;  ///< Set when there are no GPUs.
};

// Defined in gpus.cpp, or in no_gpus.cpp for a build without CUDA.
Survey survey_gpus();
std::shared_ptr<libgpu::Context> open_gpu(const DeviceInfo& gpu, int ordinal, const ContextOptions& options);

}  // namespace cuda
}  // namespace libgpu
