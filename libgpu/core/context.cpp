#include "libgpu/core/context.hpp"

#include <charconv>

#include "libgpu/core/cpu_quota.hpp"
#include "libgpu/core/fail.hpp"

namespace libgpu {

DeviceChoice parse_device(std::string_view text) {
  if (text == "auto") return {};
  if (text == "cpu") return {.backend = Backend::cpu};
  if (text == "cuda") return {.backend = Backend::cuda};
  constexpr std::string_view prefix = "cuda:";
  if (text.starts_with(prefix)) {
    const char* end = text.data() + text.size();
    int ordinal = -1;
    if (std::from_chars(text.data() + prefix.size(), end, ordinal).ptr == end && ordinal >= 0) {
      return {.backend = Backend::cuda, .ordinal = ordinal};
    }
  }
  fail(Status::bad_argument, "device is '{}'; it must be auto, cpu, cuda or cuda:N", text);
}

Context::Context(DeviceInfo device, const ContextOptions& options, MemoryPool::Source memory,
                 MemoryPool::Source staging)
    : device_(std::move(device)),
      threads_(options.threads > 0 ? options.threads : default_threads()),
      simd_(detect_simd()),
      portable_kernels_(options.portable_kernels),
      allow_tf32_(options.allow_tf32),
      pool_(std::move(memory), options.memory_limit),
      staging_pool_(std::move(staging), 0) {}

void Context::try_to_synchronize() noexcept {
  try {
    synchronize();
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace libgpu
