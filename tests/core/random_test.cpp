#include "libgpu/core/random.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

namespace libgpu {
namespace {

TEST(RandomStream, NeighbouringSeedsAndStreamsShareNoDraws) {
  std::set<std::uint64_t> draws;
  for (std::uint64_t i = 0; i < 8000; ++i) draws.insert(RandomStream(i % 20, i / 20 % 20).bits(i / 400));
  EXPECT_EQ(draws.size(), 8000);
}

TEST(RandomStream, CenteredDrawsHaveTheMomentsOfAUniformAndNoCorrelation) {
  constexpr int draws = 200'000;
  const RandomStream first(1, 0);
  const RandomStream second(1, 1);
  double sum = 0;
  double squares = 0;
  double products = 0;
  for (int i = 0; i < draws; ++i) {
    const double value = first.centered(i);
    ASSERT_TRUE(value != 0 && std::abs(value) < 1);
    sum += value;
    squares += value * value;
    products += value * second.centered(i);
  }
  EXPECT_NEAR(sum / draws, 0, 0.005);
  EXPECT_NEAR(squares / draws, 1.0 / 3, 0.005);
  EXPECT_NEAR(products / draws, 0, 0.005);
}

}  // namespace
}  // namespace libgpu
