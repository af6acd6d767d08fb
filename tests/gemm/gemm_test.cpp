#include <bit>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/host_memory.hpp"
#include "tests/gemm/harness.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::gemm {
namespace {

using namespace testing;

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

class Gemm : public OnTarget {
 protected:
  [[nodiscard]] bool has_split() const { return GetParam() != "cpu" && context().device().features != "sm_75"; }
  [[nodiscard]] bool is_hopper() const {
    return GetParam() == "cuda" && context().device().features == "sm_90" &&
           std::getenv("GPU_PORTABLE_KERNELS") == nullptr;
  }

  /// The portable target differs from the other only in the split product.
  [[nodiscard]] std::vector<Algorithm> algorithms() const {
    std::vector<Algorithm> all{Algorithm::automatic};
    for (int number = 0; GetParam() == "cuda" && number <= static_cast<int>(Algorithm::tuned); ++number) {
      all.push_back(static_cast<Algorithm>(number));
    }
    if (has_split()) all.push_back(Algorithm::split);
    return all;
  }

  void check(const Trial& trial) const {
    for (const Algorithm algorithm : algorithms()) trial.expect_right(context(), {.algorithm = algorithm});
  }
};
RUN_ON(Gemm, (std::vector<std::string>{"cpu", "cuda", "cuda_portable"}));

TEST_P(Gemm, SweepOfShapesLayoutsScalesAndAlignments) {
  std::mt19937 random(1);
  const auto pick = [&]<class T>(std::initializer_list<T> values) { return values.begin()[random() % values.size()]; };
  for (unsigned round = 0; round < 64; ++round) {
    const auto side = [&] { return pick({1, 2, 7, 31, 33, 64, 127, 128, 130, 260}); };
    check({.m = side(),
           .n = side(),
           .k = pick({1, 3, 8, 32, 33, 100, 129, 300}),
           .batches = pick({1, 1, 3}),
           .alpha = pick({1.0F, -0.75F, 3.0F}),
           .beta = pick({0.0F, 1.0F, -0.5F}),
           .column_major = (round & 1U) != 0,
           .transpose_a = (round & 2U) != 0,
           .transpose_b = (round & 4U) != 0,
           .share_b = pick({false, true}),
           .padding = pick({0, 0, 1, 4}),
           .offset = pick({0, 0, 1, 2})});
  }
}

TEST_P(Gemm, WholeAlignedTilesInEveryOrientation) {
  for (unsigned round = 0; round < 4; ++round) {
    check({.m = 256,
           .n = 384,
           .k = 200,
           .beta = round < 2 ? 0.0F : 2.0F,
           .transpose_a = (round & 1U) != 0,
           .transpose_b = (round & 2U) != 0});
  }
  check({.m = 1600, .n = 2150, .k = 70, .beta = 1});
}

TEST_P(Gemm, SmallProductsInStagesAndInSlices) {
  for (const Index k : {200, 400}) check({.m = 40, .n = 33, .k = k, .batches = 2, .beta = 1});
}

TEST_P(Gemm, SmallProductsWithManyTermsInEveryOrientationAndAlignment) {
  for (unsigned round = 0; round < 8; ++round) {
    const bool is_ragged = round >= 4;
    const Trial trial{.m = is_ragged ? 37 : 36,
                      .n = is_ragged ? 67 : 68,
                      .k = (round % 3 == 0 ? 2000 : 200) + (is_ragged ? 3 : 0),
                      .batches = 1 + (round % 2),
                      .beta = is_ragged ? 1.0F : 0.0F,
                      .transpose_a = (round & 1U) != 0,
                      .transpose_b = (round & 2U) != 0,
                      .padding = round == 7 ? 1 : 0};
    trial.expect_right(context(), {});
  }
  const Entries bytes = [](Index, Index row, Index column) { return static_cast<float>(row * (column + 7) % 251); };
  EXPECT_EQ((Trial{.m = 70, .n = 70, .k = 200, .a = bytes, .b = bytes}.relative_error(context(), {})), 0);
}

// One algorithm each, so that it can run under a race checker.
TEST_P(Gemm, SmallProductsInEveryFormOfTheTunedKernel) {
  const Algorithm algorithm = GetParam() == "cuda" ? Algorithm::tuned : Algorithm::automatic;
  for (unsigned round = 0; round < 4; ++round) {
    const Trial trial{.m = 132, .n = 136, .k = 72, .transpose_a = (round & 1U) != 0, .transpose_b = (round & 2U) != 0};
    trial.expect_right(context(), {.algorithm = algorithm});
  }
}

TEST_P(Gemm, FewEntriesWithLongSums) {
  for (const Index k : {1500, 9000})
    check({.m = 40, .n = 33, .k = k, .batches = 2, .beta = 1, .transpose_a = k == 1500});
}

TEST_P(Gemm, FewTermsForManyEntries) {
  check({.m = 600, .n = 520, .k = 17, .alpha = -2});
  check({.m = 601, .n = 519, .k = 64, .beta = 1, .transpose_a = true});
  check({.m = 1503, .n = 1555, .k = 35, .transpose_b = true, .padding = 1});
  check({.m = 70, .n = 66, .k = 1, .batches = 20, .transpose_b = true, .padding = 2});
}

TEST_P(Gemm, VectorsOfAnyLengthAndStride) {
  for (unsigned round = 0; round < 8; ++round) {
    Trial trial{.alpha = 2,
                .beta = -1,
                .transpose_a = (round & 1U) != 0,
                .transpose_b = (round & 2U) != 0,
                .padding = round / 4};
    using Sizes = std::array<Index, 4>;
    for (const Sizes& sizes : {Sizes{1, 1, 300'007, 1},
                               {1, 1, 70, 50},
                               {2051, 1, 301, 1},
                               {1, 2051, 301, 1},
                               {7, 1, 70'001, 2},
                               {101, 1, 1 + round, 1},
                               {1, 99, 9 + (7 * round), 2}}) {
      std::tie(trial.m, trial.n, trial.k, trial.batches) = std::tuple_cat(sizes);
      trial.expect_right(context(), {});
    }
  }
}

TEST_P(Gemm, ManyTinyProductsOfEverySize) {
  unsigned round = 0;
  for (const Index side : {1, 2, 3, 4, 5, 6, 7, 9, 16, 17, 32}) {
    for (const Index k : {side, side + 20}) {
      ++round;
      Trial{.m = std::max<Index>(1, side - (round % 3)),
            .n = side,
            .k = k,
            .batches = 601,
            .beta = static_cast<float>(round % 2),
            .transpose_a = (round & 2U) != 0,
            .transpose_b = (round & 4U) != 0,
            .share_b = round % 5 == 0,
            .padding = round % 3}
          .expect_right(context(), {});
    }
  }
}

TEST_P(Gemm, EveryKernelAddsTheBiasAndAppliesTheActivation) {
  using Sizes = std::array<Index, 4>;
  unsigned round = 0;
  for (const Sizes& sizes : {Sizes{40, 33, 50, 2},
                             {5, 4, 3, 600},
                             {600, 520, 17, 1},
                             {260, 300, 700, 1},
                             {1, 90, 70, 1},
                             {90, 1, 70, 1},
                             {20, 30, 0, 1}}) {
    for (const Activation activation : {Activation::none, Activation::relu, Activation::gelu, Activation::gelu_tanh}) {
      const Place place = ++round % 3 == 0 ? Place::pageable : Place::device;
      Trial trial{.alpha = 0.5F,
                  .beta = static_cast<float>(round % 5 % 2),
                  .column_major = round % 7 < 3,
                  .places = {place, place, place},
                  .bias = round % 8 == 2 ? nullptr : uniform_entries(4, -3, 3),
                  .activation = activation};
      std::tie(trial.m, trial.n, trial.k, trial.batches) = std::tuple_cat(sizes);
      trial.expect_right(context(), {.streams = 3});
      if (has_split()) trial.expect_right(context(), {.algorithm = Algorithm::split});
      if (GetParam() == "cuda") trial.expect_right(context(), {.algorithm = Algorithm::cublas});
    }
  }
  // In tiles along k too, of which only the last may finish an entry.
  const auto capped = open_target(GetParam(), 0, 300'000);
  Trial{.m = 200,
        .n = 150,
        .k = 900,
        .places = {Place::pageable, Place::pageable, Place::pageable},
        .bias = uniform_entries(4),
        .activation = Activation::relu}
      .expect_right(*capped, {});
}

TEST_P(Gemm, WeightsGiveTheProductOfTheirMatrix) {
  for (unsigned round = 0; round < 8; ++round) {
    const Trial trial{.m = round < 4 ? 3 : 700,
                      .n = 390,
                      .k = 530,
                      .batches = 1 + (round % 3),
                      .column_major = (round & 1U) != 0,
                      .transpose_b = (round & 2U) != 0,
                      .padding = round % 2,
                      .places = {round == 6 ? Place::pinned : Place::device, Place::pageable, Place::device},
                      .b = with(normal_entries(2), 100, 200, round == 5 ? infinity : 1e-20F),
                      .as_weights = true};
    trial.expect_right(context(), {});
    if (has_split()) trial.expect_right(context(), {.algorithm = Algorithm::split});
  }
}

TEST_P(Gemm, WhatBlasDoesNotReadMayHoldAnything) {
  for (const Place place : {Place::device, Place::pageable}) {
    check({.m = 40, .n = 50, .k = 60, .beta = 0, .places = {place, place, place}, .c = constant(nan)});
    check({.m = 40, .n = 50, .k = 60, .alpha = 0, .beta = 2, .places = {place, place, place}, .a = constant(nan)});
    check({.m = 40,
           .n = 50,
           .k = 0,
           .batches = 2,
           .beta = 0,
           .padding = 1,
           .places = {place, place, place},
           .c = constant(nan)});
    check({.m = 40, .n = 50, .k = 0, .beta = 1, .places = {place, place, place}});
    check({.m = 0, .n = 50, .k = 5, .places = {place, place, place}});
  }
}

TEST_P(Gemm, InfinitiesAndNansSpreadAsInFloat32) {
  check({.a = constant(infinity), .b = constant(1)});
  const auto faint_nan = std::bit_cast<float>(0x7f800001U);
  check({.m = 150,
         .n = 140,
         .k = 300,
         .beta = 1,
         .a = with(with(uniform_entries(1), 3, 5, infinity), 140, 299, faint_nan),
         .b = with(with(uniform_entries(2), 5, 7, 0), 9, 133, -infinity)});
  check({.m = 20, .n = 20, .k = 40, .a = constant(1e30F), .b = constant(1e30F)});
}

TEST_P(Gemm, LinesOfAnyScaleKeepTheirAccuracy) {
  const auto extremes = [](Index line) { return std::array{1e30, 1e-30, 1.0, 1e-41, 0.0}[line % 5]; };
  check({.m = 140, .n = 130, .k = 280, .a = scaled(uniform_entries(1), [&](Index i, Index) { return extremes(i); })});
  check({.m = 140,
         .n = 130,
         .k = 280,
         .a = scaled(uniform_entries(1, 0.5F, 1), [&](Index i, Index) { return extremes(i); }),
         .b = scaled(uniform_entries(2, 0.5F, 1), [&](Index, Index j) { return extremes(j); })});
}

TEST_P(Gemm, SmallValuesBesideLargeOnesInOneLineAreNotLost) {
  // Each huge value of A meets a tiny one of B, so that every term counts.
  const auto factor = [](Index k) { return std::pow(10.0, static_cast<double>((k % 31) - 15)); };
  check({.m = 140,
         .n = 130,
         .k = 280,
         .beta = 1,
         .a = scaled(uniform_entries(1), [&](Index, Index k) { return factor(k); }),
         .b = scaled(uniform_entries(2), [&](Index k, Index) { return 1 / factor(k); })});
  // The identity brings out each value on its own. Of an ordinary matrix only a few are tiny.
  const Entries identity = [](Index, Index i, Index j) { return i == j ? 1.0F : 0.0F; };
  check({.m = 300,
         .n = 300,
         .k = 300,
         .batches = 2,
         .a = with(with(normal_entries(1), 200, 17, 1e-12F), 3, 299, -3e-7F),
         .b = identity});
}

TEST_P(Gemm, MoreBatchesThanAGridDimensionHolds) {
  for (const Algorithm algorithm : algorithms()) {
    const Place place = algorithm == Algorithm::sharedmem_multioutput_multistream ? Place::pinned : Place::device;
    Trial{.m = 2, .n = 3, .k = 2, .batches = 70'000, .beta = 1, .places = {place, place, place}}.expect_right(
        context(), {.algorithm = algorithm});
  }
}

TEST_P(Gemm, HostMatricesStreamInAnyMixOfMemories) {
  const std::array places{Place::device, Place::pinned, Place::pageable};
  for (int mix = 1; mix < 27; ++mix) {
    const Trial trial{.m = mix % 2 == 0 ? 300 : 40,
                      .n = 170,
                      .k = 90,
                      .batches = mix % 4 == 0 ? 5 : 1,
                      .beta = mix % 5 == 0 ? 0.0F : 1.0F,
                      .column_major = mix % 7 < 3,
                      .transpose_a = mix % 5 < 2,
                      .transpose_b = mix % 4 < 2,
                      .share_b = mix % 8 == 0,
                      .padding = mix % 2,
                      .places = {places.at(mix % 3), places.at(mix / 3 % 3), places.at(mix / 9)}};
    for (const Algorithm algorithm : algorithms())
      trial.expect_right(context(), {.algorithm = algorithm, .streams = mix % 6});
  }
  // Larger than the ring of staging chunks.
  Trial{.m = 3001,
        .n = 3003,
        .k = 5,
        .beta = 1,
        .padding = 1,
        .places = {Place::pageable, Place::pageable, Place::pageable}}
      .expect_right(context(), {.streams = 1});
}

TEST_P(Gemm, MatricesLargerThanTheMemoryLimitPassInTiles) {
  for (const Algorithm algorithm : algorithms()) {
    for (const Place place : {Place::pinned, Place::pageable}) {
      constexpr Index limit = 700'000;
      const auto capped = open_target(GetParam(), 0, limit);
      Trial{.m = 500,
            .n = 450,
            .k = 600,
            .alpha = 2,
            .beta = -1,
            .transpose_a = place == Place::pinned,
            .places = {place, place, place}}
          .expect_right(*capped, {.algorithm = algorithm});
      EXPECT_LE(capped->pool().usage().peak, limit);
    }
  }
}

TEST_P(Gemm, TheDefaultIsAsAccurateAsCublasAndTf32IsOnlyOnRequest) {
  if (!is_hopper()) GTEST_SKIP() << "this is about Hopper's kernels";
  const auto wild = [](Index i, Index) { return std::pow(10.0, static_cast<double>((i % 13) - 6)); };
  for (const Entries& entries : {uniform_entries(1, 0, 1), normal_entries(1), scaled(normal_entries(1), wild)}) {
    const Trial trial{
        .m = 1024, .n = 1536, .k = 1024, .transpose_b = true, .a = entries, .b = [&](Index, Index k, Index j) {
          return entries(1, j, k);
        }};
    const double error = trial.relative_error(context(), {});
    EXPECT_EQ(error, trial.relative_error(context(), {.algorithm = Algorithm::split}));
    EXPECT_LE(error, trial.relative_error(context(), {.algorithm = Algorithm::cublas}));
  }
  const Trial trial{.m = 512, .n = 512, .k = 512};
  EXPECT_THAT(trial.relative_error(context(), {.precision = Precision::tf32}), AllOf(Gt(1e-5), Lt(2e-3)));
  EXPECT_LT(trial.relative_error(context(), {}), 1e-6);
}

TEST_P(Gemm, TheDefaultDoesWithoutItsWorkspaceUnderALimit) {
  if (!is_hopper()) GTEST_SKIP() << "this is about Hopper's kernels";
  constexpr Index limit = 19 << 20;  // Hardly more than the three matrices.
  const auto capped = open_target(GetParam(), 0, limit);
  const Trial trial{.m = 1280, .n = 1280, .k = 1280};
  EXPECT_LT(trial.relative_error(*capped, {}), 3e-7);
  EXPECT_LT(trial.relative_error(*capped, {.algorithm = Algorithm::split}), 3e-7);
  EXPECT_LE(capped->pool().usage().peak, limit);
}

TEST_P(Gemm, IsRightToTheLastOfMoreThanTwoBillionEntries) {
  constexpr Index side = 46'400;
  if (available_host_memory() < (Index{12} << 30) || context().device().memory < (Index{12} << 30))
    GTEST_SKIP() << "needs 12 GiB";
  std::vector<float> factor(side);
  for (Index i = 0; i < side; ++i) factor[i] = static_cast<float>((i % 1000) + 1);
  const Buffer<float> line(context().pool(), side, "a test");
  const Buffer<float> c(context().pool(), side * side, "a test");
  context().copy(line.data(), factor.data(), line.bytes());
  float alpha = 0;
  for (const Algorithm algorithm : algorithms()) {
    alpha += 1;
    multiply(context(), {false, side, side, 1, 1, alpha, 0, {line.data(), 1}, {line.data(), side}, c.data(), side},
             {.algorithm = algorithm});
    for (const Index row : {Index{0}, side / 2, side - 1}) {
      std::vector<float> found(side);
      context().copy(found.data(), c.data() + (row * side), line.bytes());
      for (Index j = 0; j < side; ++j) ASSERT_EQ(found[j], alpha * factor[row] * factor[j]) << name_of(algorithm);
    }
  }
}

}  // namespace
}  // namespace libgpu::gemm
