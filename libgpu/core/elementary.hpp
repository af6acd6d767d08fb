// Elementary functions for host and device code. The host's have no branches and call nothing, so a loop over them
// vectorises with any C library, and is no slower for infinities. The polynomials are minimax fits.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <numbers>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu {

/// Within two units in the last place.
GPU_HOST_DEVICE inline float exponential(float x) {
#ifdef __CUDA_ARCH__
  return expf(x);
#else
  constexpr float rounder = 0x1.8p23F;  // Adding it leaves the nearest integer in the low bits.
  const bool vanishes = x < -104;
  const float capped = x > 89 ? 89.0F : x;
  const float bounded = vanishes ? 0.0F : capped;
  const float shifted = (std::numbers::log2e_v<float> * bounded) + rounder;
  const float whole = shifted - rounder;
  // ln 2 is in two parts, so that the first product is exact.
  // NOLINTNEXTLINE(modernize-use-std-numbers)
  const float r = (bounded - (whole * 0x1.62e4p-1F)) - (whole * 0x1.7f7d1cp-20F);
  float series = 0.0013901263F;
  for (const float term : {0.00836316217F, 0.0416668542F, 0.166665778F, 0.5F, 1.0F, 1.0F}) series = (series * r) + term;
  // The power of two is applied in two halves, which reach both the subnormal numbers and infinity.
  const std::uint32_t biased =
      __builtin_bit_cast(std::uint32_t, shifted) - __builtin_bit_cast(std::uint32_t, rounder) + 254;
  const std::uint32_t half = biased / 2;
  const float result =
      series * __builtin_bit_cast(float, half << 23) * __builtin_bit_cast(float, (biased - half) << 23);
  return vanishes ? 0.0F : result;
#endif
}

/// For x of 1 or more. A GPU's is within two units in the last place and never subnormal, which spares it a branch.
GPU_HOST_DEVICE inline float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  float result = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
#else
  return 1 / x;
#endif
}

GPU_HOST_DEVICE inline float logistic(float x) { return reciprocal(1 + exponential(-x)); }

// The C library vectorises the next three only from glibc 2.35. The host's are within a few units in the last place.

GPU_HOST_DEVICE inline float hyperbolic_tangent(float x) {
#ifdef __CUDA_ARCH__
  return tanhf(x);
#else
  const float square = x * x;
  float series = -0.00580997253F;
  for (const float term : {0.0207431875F, -0.0537758097F, 0.133319467F, -0.333333045F})
    series = (series * square) + term;
  const float near = fabsf(x) + (fabsf(x) * square * series);
  const float far = 1 - (2 / (exponential(2 * fabsf(x)) + 1));
  return copysignf(fabsf(x) < 0.625F ? near : far, x);
#endif
}

GPU_HOST_DEVICE inline float error_function(float x) {
#ifdef __CUDA_ARCH__
  return erff(x);
#else
  const float size = fabsf(x) > 4 ? 4.0F : fabsf(x);
  float series = 7.88912294e-05F;
  for (const float term : {-0.000802084222F, 0.00518953567F, -0.0268544443F, 0.112836003F, -0.37612626F, 0.128379166F})
    series = (series * (size * size)) + term;
  float log_of_tail = -2.12942159e-05F;
  for (const float term :
       {0.000436734641F, -0.00418191077F, 0.025147533F, -0.108322777F, -0.633308887F, -1.12953329F, 0.000178414804F})
    log_of_tail = (log_of_tail * size) + term;
  const float near = size + (size * series);
  const float far = 1 - exponential(log_of_tail);
  return copysignf(size >= 1 ? far : near, x);
#endif
}

/// log(1 + x). The host's is Kahan's, which corrects the logarithm by the rounding in the sum.
GPU_HOST_DEVICE inline float log_of_one_plus(float x) {
#ifdef __CUDA_ARCH__
  return log1pf(x);
#else
  const float sum = 1 + x;
  const float corrected = logf(sum) * (x / (sum - 1));
  return sum == 1 || x == HUGE_VALF ? x : corrected;
#endif
}

/// The share of the standard normal distribution that lies below x.
GPU_HOST_DEVICE inline float normal_share(float x) {
  // The tail is exp(-x^2 / 2) times a smooth function of t.
  const float t = reciprocal(1 + (0.282842712F * fabsf(x)));
  float series = 0.041612789F;
  for (const float term : {-0.142082438F, 0.0876608491F, 0.0837261677F, 0.0827094987F, 0.192124426F, 0.202214956F,
                           0.226396859F, 0.225636959F})
    series = (series * t) + term;
  const float tail = 0.5F * t * series * exponential(-0.5F * x * x);
  return x < 0 ? tail : 1 - tail;
}

}  // namespace libgpu
