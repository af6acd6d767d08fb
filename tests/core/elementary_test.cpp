#include "libgpu/core/elementary.hpp"

#include <gtest/gtest.h>

#include <bit>
#include <limits>

namespace libgpu {
namespace {

/// Over floats of every sign and exponent, which include the infinities and NaNs.
void expect_within_ulps(double most, float (*own)(float), double (*exact)(double)) {
  const auto check = [&](float x) {
    const double wanted = exact(x);
    const auto rounded = static_cast<float>(wanted);
    if (std::isnan(wanted)) return std::isnan(own(x));
    if (std::isinf(rounded)) return own(x) == rounded;
    const double ulp = std::nextafter(std::abs(rounded), HUGE_VALF) - std::abs(rounded);
    return std::abs(own(x) - wanted) <= most * ulp && std::signbit(own(x)) == std::signbit(rounded);
  };
  for (std::uint64_t bits = 0; bits < std::uint64_t{1} << 32; bits += 8191) {
    const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    ASSERT_TRUE(check(x)) << x << " gives " << own(x) << ", not " << exact(x);
  }
  for (const float x : {-0.0F, 1.0F, -1.0F, HUGE_VALF, -HUGE_VALF, std::numeric_limits<float>::max()})
    EXPECT_TRUE(check(x)) << x;
}

TEST(Elementary, FunctionsAgreeWithFloat64) {
  expect_within_ulps(2, exponential, [](double x) { return std::exp(x); });
  expect_within_ulps(2, hyperbolic_tangent, [](double x) { return std::tanh(x); });
  expect_within_ulps(2, error_function, [](double x) { return std::erf(x); });
  expect_within_ulps(3, log_of_one_plus, [](double x) { return std::log1p(x); });
}

}  // namespace
}  // namespace libgpu
