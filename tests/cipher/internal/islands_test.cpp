#include "libgpu/cipher/solve/islands.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

namespace libgpu::cipher {
namespace {

class Islands : public testing::Test {
 protected:
  static constexpr int island_size = 16;
  static constexpr int on_the_last = 9;

  Islands() {
    std::iota(costs_.begin(), costs_.end(), 0);
    std::ranges::shuffle(costs_, std::mt19937(1));
  }

  /// How many chains of its island are cheaper.
  [[nodiscard]] int rank_of(int chain) const {
    int cheaper = 0;
    for (int other = 0; other < std::ssize(costs_); ++other)
      cheaper += other / island_size == chain / island_size && costs_[other] < costs_[chain] ? 1 : 0;
    return cheaper;
  }

  std::vector<Index> costs_ = std::vector<Index>((2 * island_size) + on_the_last);
};

TEST_F(Islands, TheBestQuarterOfEachReplacesItsWorst) {
  const auto pairs = selection_by(costs_, island_size);
  EXPECT_EQ(pairs.size(), (island_size / 2) + (on_the_last / 4));
  for (const auto& [from, to] : pairs) {
    const int size = from < 2 * island_size ? island_size : on_the_last;
    EXPECT_EQ(from / island_size, to / island_size);
    EXPECT_LT(rank_of(from), size / 4);
    EXPECT_EQ(rank_of(from) + rank_of(to), size - 1);
  }
}

TEST_F(Islands, TheyTakeTurnsInARanking) {
  const std::vector<int> ranking = ranking_by(costs_, island_size);
  ASSERT_EQ(ranking.size(), costs_.size());
  for (std::size_t i = 1; i < ranking.size(); ++i) {
    EXPECT_LT(std::pair(rank_of(ranking[i - 1]), costs_[ranking[i - 1]]),
              std::pair(rank_of(ranking[i]), costs_[ranking[i]]));
  }
}

TEST_F(Islands, EachFindsTheHeatThatGivesTheWantedChanges) {
  std::vector<int> heats(costs_.size(), 3000);
  std::vector<Index> changes(heats.size());
  for (int generation = 0; generation < 20; ++generation) {
    for (int chain = 0; chain < std::ssize(heats); ++chain) changes[chain] = heats[chain] / (1 + (chain / island_size));
    steer(heats, changes, 1500, island_size);
  }
  for (int chain = 0; chain < std::ssize(heats); ++chain)
    EXPECT_LE(std::abs(heats[chain] - (1500 * (1 + (chain / island_size)))), 15) << chain;
}

}  // namespace
}  // namespace libgpu::cipher
