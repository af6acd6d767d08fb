#include "libgpu/core/simd.hpp"

#include <algorithm>
#include <cstdlib>

#include "libgpu/core/fail.hpp"

namespace libgpu {
namespace {

SimdLevel best_supported() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return SimdLevel::baseline;
  }
  const bool wide =
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return wide ? SimdLevel::avx512 : SimdLevel::avx2;
#else
  return SimdLevel::baseline;
#endif
}

}  // namespace

SimdLevel detect_simd() {
  const char* cap = std::getenv("GPU_SIMD");
  if (cap == nullptr || *cap == '\0') return best_supported();
  for (const SimdLevel level : {SimdLevel::baseline, SimdLevel::avx2, SimdLevel::avx512}) {
    if (name_of(level) == cap) return std::min(level, best_supported());
  }
  fail(Status::bad_argument, "GPU_SIMD is '{}'; it must be baseline, avx2 or avx512", cap);
}

std::string_view name_of(SimdLevel level) {
  switch (level) {
    case SimdLevel::avx2: return "avx2";
    case SimdLevel::avx512: return "avx512";
    default: return "baseline";
  }
}

}  // namespace libgpu
