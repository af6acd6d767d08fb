#include "libgpu/core/fast_divisor.hpp"

#include <gtest/gtest.h>

#include <random>

namespace libgpu {
namespace {

TEST(FastDivisor, AgreesWithDivisionAtEveryWidth) {
  std::mt19937_64 random(1);
  const auto draw = [&] { return static_cast<Index>(random() >> (1 + (random() % 63))); };
  for (int trial = 0; trial < 20'000; ++trial) {
    const Index divisor = trial < 63 ? Index{1} << trial : greater_of(draw(), 1);
    const Index multiple = draw() / divisor * divisor;
    for (const Index value : {draw(), multiple, greater_of(multiple - 1, 0), Index{INT64_MAX}}) {
      const auto [quotient, remainder] = FastDivisor(divisor).divide(value);
      ASSERT_EQ(quotient, value / divisor) << value << " / " << divisor;
      ASSERT_EQ(remainder, value % divisor);
    }
  }
}

}  // namespace
}  // namespace libgpu
