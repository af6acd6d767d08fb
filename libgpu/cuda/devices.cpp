#include "libgpu/cuda/devices.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"

namespace libgpu {

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices{describe_cpu()};
  for (const cuda::Gpu& gpu : cuda::survey_gpus().gpus) devices.push_back(gpu.info);
  return devices;
}

std::shared_ptr<Context> open_context(const ContextOptions& options) {
  if (options.device.backend == Backend::cpu) return open_cpu(options);

  const auto [gpus, why_none] = cuda::survey_gpus();
  int ordinal = options.device.ordinal;
  if (!options.device.backend) {
    const auto usable = std::ranges::find_if(gpus, &cuda::Gpu::supported);
    if (usable == gpus.end()) return open_cpu(options);
    ordinal = static_cast<int>(usable - gpus.begin());
  }
  if (gpus.empty()) fail(Status::no_device, "no CUDA device: {}", why_none);
  if (ordinal >= std::ssize(gpus)) {
    fail(Status::no_device, "there is no cuda:{}; the last GPU is cuda:{}", ordinal, gpus.size() - 1);
  }
  const cuda::Gpu& gpu = gpus[ordinal];
  if (!gpu.supported) {
    fail(Status::no_device, "{} ({}) is {}; libgpu needs sm_75 or later", gpu.info.id, gpu.info.name,
         gpu.info.features);
  }
  return cuda::open_gpu(gpu.info, ordinal, options);
}

}  // namespace libgpu
