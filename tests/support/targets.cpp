#include "tests/support/targets.hpp"

#include <cstdlib>

#include "libgpu/cuda/devices.hpp"

namespace testing {

std::shared_ptr<libgpu::Context> open_target(const std::string& target, int threads, libgpu::Index memory_limit) {
  const bool cuda = target.starts_with("cuda");
  if (cuda && libgpu::list_devices().size() == 1) return nullptr;
  libgpu::ContextOptions options;
  options.device = libgpu::parse_device(cuda ? "cuda" : "cpu");
  options.threads = threads;
  options.memory_limit = memory_limit;
  options.portable_kernels = target == "cuda_portable";
  setenv("GPU_SIMD", target.starts_with("cpu_") ? target.substr(4).c_str() : "", 1);
  auto context = libgpu::open_context(options);
  unsetenv("GPU_SIMD");
  return context;
}

}  // namespace testing
