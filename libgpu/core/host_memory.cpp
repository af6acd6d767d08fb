#include "libgpu/core/host_memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <optional>

#include "libgpu/core/fail.hpp"

namespace libgpu {
namespace {

/// The number after `key` in a file of the kernel's, or its first word when `key` is empty.
std::optional<Index> read_number(const char* path, std::string_view key = {}) {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  std::string word;
  while (word != key && file >> word) {
  }
  Index value = 0;
  return file >> value ? std::optional(value) : std::nullopt;
}

}  // namespace

Index total_host_memory() { return Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE); }

Index available_host_memory() {
  Index available = total_host_memory();
  if (const auto kibibytes = read_number("/proc/meminfo", "MemAvailable:")) {
    available = (*kibibytes + read_number("/proc/meminfo", "SwapFree:").value_or(0)) * 1024;
  }
  for (const char* path : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (const auto limit = read_number(path)) {
      available = std::min(available, *limit - (read_number("/proc/self/status", "VmRSS:").value_or(0) * 1024));
    }
  }
  // Linux does not enforce the second, but a scheduler that sets it does.
  for (const auto& [resource, in_use] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_RSS, "VmRSS:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= rlim_t{std::numeric_limits<Index>::max()}) continue;
    const Index taken = read_number("/proc/self/status", in_use).value_or(0) * 1024;
    available = std::min(available, static_cast<Index>(limit.rlim_cur) - taken);
  }
  return std::max<Index>(available, 0);
}

void require_host_memory(double bytes, std::string_view purpose) {
  constexpr double worth_checking = 64 << 20;
  if (bytes < worth_checking) return;
  const auto available = static_cast<double>(available_host_memory());
  if (bytes > available) {
    fail(Status::out_of_memory, "not enough memory for {}: {} needed, {} available", purpose, format_bytes(bytes),
         format_bytes(available));
  }
}

bool can_map_host_memory(Index bytes) {
  static const bool strict = read_number("/proc/sys/vm/overcommit_memory") == 2;
  const auto is_limited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  };
  if (!strict && !is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return true;
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

std::string format_bytes(double bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, units[unit]);
}

}  // namespace libgpu
