#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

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
  for (Index context = 0; context < table->size / radix; ++context) {
    double total = 0;
    for (Index letter = 0; letter < radix; ++letter) {
      const int cost = table->costs[(context * radix) + letter];
      total += std::exp(-static_cast<double>(cost) / cost_per_nat);
      const Index a = context / radix / radix;
      const Index b = context / radix % radix;
      const Index c = context % radix;
      ASSERT_EQ(table->costs[(2 * table->size) + (((((a * radix) + c) * radix) + letter) * radix) + b], cost);
    }
    ASSERT_NEAR(total, 1, 0.5 / cost_per_nat + 0.002) << context;
  }
}

}  // namespace
}  // namespace libgpu::cipher
