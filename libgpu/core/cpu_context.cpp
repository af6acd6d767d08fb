// The context of the CPU backend.
#include <omp.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "libgpu/core/context.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu {
namespace {

constexpr Index cache_line = 64;
constexpr Index huge_page = Index{2} << 20;

void* allocate_host(Index bytes) {
  if (bytes < 2 * huge_page) return std::aligned_alloc(cache_line, bytes);
  if (bytes > available_host_memory()) return nullptr;
  // Huge pages spare large arrays most of their page faults and address-translation misses.
  void* data = std::aligned_alloc(huge_page, round_up(bytes, huge_page));
  if (data != nullptr) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

MemoryPool::Source host_source() {
  return {.name = "cpu", .allocate = allocate_host, .release = [](void* data) { std::free(data); }};
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

class CpuContext final : public Context {
 public:
  explicit CpuContext(const ContextOptions& options) : Context(describe_cpu(), options, host_source(), host_source()) {}

  [[nodiscard]] void* native_stream() const override { return nullptr; }
  void copy(void* to, const void* from, Index bytes) override {
    if (bytes > 0) std::memmove(to, from, bytes);
  }
  void synchronize() override {}
};

}  // namespace

DeviceInfo describe_cpu() {
  return {.id = "cpu",
          .name = processor_name(),
          .features = std::string(name_of(detect_simd())),
          .backend = Backend::cpu,
          .processors = omp_get_num_procs(),
          .memory = total_host_memory()};
}

std::shared_ptr<Context> open_cpu(const ContextOptions& options) {
  require(!options.stream, "a stream was given, but the device is the CPU");
  return std::make_shared<CpuContext>(options);
}

}  // namespace libgpu
