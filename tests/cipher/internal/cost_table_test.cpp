#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "libgpu/cipher/kernels/annealing.hpp"
#include "libgpu/cipher/model/built_in.hpp"

namespace libgpu::cipher {
namespace {

TEST(CostTable, CountsAreThoseOfTheText) {
  const std::vector<io::Text> texts{{"one", "Ab, a'b"}, {"two", "ba"}};
  const auto model = count_grams(texts, {.order = 2});
  const auto is = [](int first, int second, int count) { return testing::FieldsAre((first * 3) + second, count); };
  EXPECT_THAT(model->joined, testing::ElementsAre(is(0, 1, 2), is(1, 0, 2)));
  EXPECT_THAT(model->spaced,
              testing::ElementsAre(is(0, 1, 2), is(0, 2, 1), is(1, 0, 1), is(1, 2, 2), is(2, 0, 2), is(2, 1, 1)));
}

TEST(CostTable, EveryContextHasADistributionAndRotationsHoldTheSameCosts) {
  const auto table = unpack_model(Language::english)->table({4, true, true}, 2);
  const Index radix = table->radix;
  const auto in_row = [&](unsigned places, Index row, Index letter) {
    return table->costs.at(((table->first_row(places) + row) * radix) + letter);
  };
  for (Index context = 0; context < table->size / radix; ++context) {
    double total = 0;
    for (Index letter = 0; letter < radix; ++letter) {
      const int cost = table->costs[(context * radix) + letter];
      total += std::exp(-static_cast<double>(cost) / cost_per_nat);
      const Index a = context / radix / radix;
      const Index b = context / radix % radix;
      const Index c = context % radix;
      ASSERT_EQ(in_row(0b0100, (((a * radix) + c) * radix) + letter, b), cost);
      if (a == c) {
        ASSERT_EQ(in_row(0b1010, (b * radix) + letter, a), cost);
      }
      if (a == b && b == c && c == letter) {
        ASSERT_EQ(in_row(0b1111, 0, a), cost);
      }
    }
    ASSERT_NEAR(total, 1, 0.5 / cost_per_nat + 0.002) << context;
  }
}

TEST(CostTable, ANoisyTableSumsOverEveryTextThatTheNoiseCouldHide) {
  const std::vector<io::Text> texts{{"one", "a bad cab, a dab; add a cad, dad, baa baa, a bad dad"}};
  const auto model = count_grams(texts, {.order = 4});
  constexpr Index radix = 5;
  constexpr double noise = 0.08;
  const auto probability = [&](int order, Index gram) {
    return std::exp(-static_cast<double>(model->table({order, true, false}, 1)->costs[gram]) / cost_per_nat);
  };
  for (const int order : {2, 4}) {
    const auto table = model->table({order, true, false, true}, 2);
    ASSERT_EQ(table->radix, radix);
    std::vector<double> seen(table->size);
    for (Index gram = 0; gram < table->size; ++gram) {
      for (Index hidden = 0; hidden < table->size; ++hidden) {
        double product = 1;
        for (Index length = order, a = gram, b = hidden; length > 0; --length, a /= radix, b /= radix) {
          product *= probability(static_cast<int>(length), b) *
                     ((a % radix == b % radix ? 1 - noise : 0) + (noise * probability(1, a % radix)));
        }
        seen[gram] += product;
      }
    }
    for (Index gram = 0; gram < table->size; ++gram) {
      const double context =
          std::reduce(seen.begin() + (gram / radix * radix), seen.begin() + ((gram / radix + 1) * radix));
      ASSERT_NEAR(table->costs[gram], cost_per_nat * std::log(context / seen[gram]), 0.6) << order << " " << gram;
    }
  }
}

}  // namespace
}  // namespace libgpu::cipher
