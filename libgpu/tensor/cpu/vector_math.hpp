// Lets `omp simd` loops call glibc's vector functions (libmvec), which its headers offer only under -ffast-math.
// They are within 4 units in the last place.
#pragma once

#include <cmath>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
extern "C" {
[[gnu::simd("notinbranch")]] float sinf(float) noexcept;
[[gnu::simd("notinbranch")]] float cosf(float) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
[[gnu::simd("notinbranch")]] float powf(float, float) noexcept;
}
#endif
