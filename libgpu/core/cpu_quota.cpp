#include "libgpu/core/cpu_quota.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <sstream>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu {

std::optional<int> cpu_quota(const std::string& folder) {
  // The second version of control groups has both numbers in one file. No quota is "max" there, and -1 in the first.
  std::stringstream words;
  words.imbue(std::locale::classic());
  for (const char* name : {"/cpu.max", "/cpu/cpu.cfs_quota_us", "/cpu/cpu.cfs_period_us"}) {
    std::string line;
    std::getline(std::ifstream(folder + name), line);
    words << line << ' ';
  }
  Index quota = 0;
  Index period = 0;
  if (!(words >> quota >> period) || quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(std::min<Index>(ceil_div(quota, period), std::numeric_limits<int>::max()));
}

int default_threads() {
  static const std::optional<int> quota = cpu_quota();
  const int threads = omp_get_max_threads();
  return quota && std::getenv("OMP_NUM_THREADS") == nullptr ? std::min(threads, *quota) : threads;
}

}  // namespace libgpu
