#include "libgpu/cuda/devices.hpp"

#include "libgpu/core/fail.hpp"

namespace libgpu {

std::vector<DeviceInfo> list_devices() {
  std::vector<DeviceInfo> devices{describe_cpu()};
  for (const DeviceInfo& gpu : cuda::survey_gpus().gpus) devices.push_back(gpu);
  return devices;
}

std::shared_ptr<Context> open_context(const ContextOptions& options) {
  if (options.device.backend == Backend::cpu) return open_cpu(options);
  const cuda::Survey survey = cuda::survey_gpus();
  const int ordinal = options.device.ordinal;
  if (survey.gpus.empty()) fail(Status::no_device, "no CUDA device: {}", survey.why_none);
  if (ordinal >= std::ssize(survey.gpus)) {
    fail(Status::no_device, "there is no cuda:{}; the last GPU is cuda:{}", ordinal, survey.gpus.size() - 1);
  }
  return cuda::open_gpu(survey.gpus[ordinal], ordinal, options);
}

std::shared_ptr<Context> open_any_gpu(const ContextOptions& options, std::string& warning) {
  const cuda::Survey survey = cuda::survey_gpus();
  std::string problem = survey.has_unusable_driver ? survey.why_none : "";
  for (int ordinal = 0; ordinal < std::ssize(survey.gpus); ++ordinal) {
    try {
      return cuda::open_gpu(survey.gpus[ordinal], ordinal, options);
    } catch (const Error& error) {
      problem += fmt::format("{}{}", problem.empty() ? "" : "; ", error.what());
    }
  }
  if (!problem.empty()) warning = fmt::format("running on the CPU, because {}\n", problem);
  return nullptr;
}

}  // namespace libgpu
