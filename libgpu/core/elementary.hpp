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
