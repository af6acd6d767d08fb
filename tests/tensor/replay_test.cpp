// What a replay does anew: fused chains, random numbers and comparisons.
#include <array>
#include <random>
#include <set>

#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using TensorReplay = WithTensors;
RUN_ON_BOTH(TensorReplay);

/// A random program of elementwise operations on a square matrix and a row. It reads through views and broadcasts,
/// writes in place, and lets most of its results go.
std::vector<Tensor> run_program(unsigned seed, const Tensor& matrix, const Tensor& row) {
  std::mt19937 bits(seed);
  std::vector<Tensor> held{made(gpu_tensor_clone, matrix)};
  for (int step = 0; step < 30; ++step) {
    const Tensor a = held[bits() % held.size()];
    const Tensor b = held[bits() % held.size()];
    switch (bits() % 10) {
      case 0: held.push_back(made(gpu_tensor_tanh, made(gpu_tensor_mul, a, b))); break;
      case 1: held.push_back(made(gpu_tensor_add, a, row)); break;
      case 2: held.push_back(made(gpu_tensor_maximum, a, made(gpu_tensor_transpose, b, 0, 1))); break;
      case 3: held.push_back(made(gpu_tensor_sub, a, made(gpu_tensor_slice, b, 0, 2, 3, 1))); break;
      case 4:
        held.push_back(made(gpu_tensor_add, a, made(gpu_tensor_mean, made(gpu_tensor_sin, b), 0, nullptr, 0)));
        break;
      case 5: must(gpu_tensor_sub_in_place(a, made(gpu_tensor_mul_scalar, b, 0.5F))); break;
      case 6:
        must(gpu_tensor_assign(made(gpu_tensor_slice, a, 0, 1, INT64_MAX, 1),
                               made(gpu_tensor_cos, made(gpu_tensor_slice, b, 0, 0, -1, 1))));
        break;
      default: held.push_back(made(gpu_tensor_sub, made(gpu_tensor_sigmoid, a), matrix)); break;
    }
    if (held.size() > 3) held.erase(held.begin() + static_cast<Index>(bits() % held.size()));
  }
  return held;
}

TEST_P(TensorReplay, FusedChainsGiveWhatSingleOperationsDo) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Index side = std::array{5, 37, 190}[seed % 3];
    const Tensor matrix = floats(reference::random({side, side}, 1));
    const Tensor row = floats(reference::random({side}, 2));
    std::vector<Tensor> recorded;
    const Recording recording = record(context_, [&] { recorded = run_program(seed, matrix, row); });
    ASSERT_OK(gpu_tensor_assign(matrix, floats(reference::random({side, side}, 3))));
    ASSERT_OK(gpu_recording_replay(recording.get()));
    const std::vector<Tensor> expected = run_program(seed, matrix, row);
    for (std::size_t i = 0; i < expected.size(); ++i)
      ASSERT_TRUE(is_close(recorded[i].read(), expected[i].read(), 0)) << "seed " << seed;
  }
}

TEST_P(TensorReplay, WhatBackwardSavedIsStillStored) {
  const Tensor x = leaf({{2}, {1, 2}});
  Tensor loss;
  const Recording recording = record(context_, [&] {
    loss = sum_of(made(gpu_tensor_pow_scalar, made(gpu_tensor_mul_scalar, x, 3.0F), 2.0F));
    must(gpu_tensor_zero_grad(x));
    loss.backward();
  });
  ASSERT_OK(gpu_tensor_assign(made(gpu_tensor_detach, x), full({}, 5)));
  ASSERT_OK(gpu_recording_replay(recording.get()));
  EXPECT_THAT(loss.values(), ElementsAre(450));
  EXPECT_THAT(x.gradient().values(), Each(90));
}

TEST_P(TensorReplay, RandomOperationsDrawFreshNumbersThatFollowTheSeed) {
  const auto draws = [&] {
    const Tensor x = leaf({{4000}, std::vector<double>(4000, 3)});
    std::vector<Tensor> results;
    const Recording recording = record(context_, [&] {
      results = {made(gpu_tensor_random_uniform, context_, 1, Shape{9}.data(), 0.0F, 1.0F, 7),
                 made(gpu_tensor_random_normal, context_, 1, Shape{9}.data(), 0.0F, 1.0F, 7),
                 made(gpu_tensor_dropout, x, 0.25F, 7)};
      must(gpu_tensor_zero_grad(x));
      sum_of(results[2]).backward();
    });
    EXPECT_EQ(results[0].values(),
              made(gpu_tensor_random_uniform, context_, 1, Shape{9}.data(), 0.0F, 1.0F, 7).values());
    std::set<std::vector<double>> seen;
    for (int replay = 0; replay < 4; ++replay, must(gpu_recording_replay(recording.get()))) {
      for (const Tensor& result : results) seen.insert(result.values());
      EXPECT_THAT(results[2].values(), Each(AnyOf(0, 4)));
      EXPECT_NEAR(reference::average(results[2].values()), 3, 0.12);
      EXPECT_TRUE(
          is_close(x.gradient().read(), reference::map(results[2].read(), [](double kept) { return kept / 3; })));
    }
    return seen;
  };
  const auto first = draws();
  EXPECT_EQ(first.size(), 12);
  EXPECT_EQ(first, draws());
  EXPECT_THAT(made(gpu_tensor_dropout, full({9}, 2), 0.0F, 1).values(), Each(2));
  EXPECT_THAT(made(gpu_tensor_dropout, full({9}, 2), 1.0F, 1).values(), Each(0));
}

TEST_P(TensorReplay, ComparisonsAndIndicesFollowTheirInputs) {
  const Tensor x = floats({{3}, {1, -2, 3}});
  const Tensor labels = integers({{1}, {0}});
  std::vector<Tensor> results;
  const Recording recording = record(context_, [&] {
    results = {
        made(gpu_tensor_masked_fill, x, made(gpu_tensor_less_scalar, x, 0.0F), 9.0), made(gpu_tensor_sort, x, 0, 0),
        made(gpu_tensor_take, x, 0, labels),
        made(gpu_tensor_cross_entropy_ex, reshaped(x, {1, 3}), labels, nullptr, -1, 0.5F, GPU_TENSOR_REDUCTION_SUM)};
  });
  ASSERT_OK(gpu_tensor_assign(x, floats({{3}, {-1, 5, -4}})));
  ASSERT_OK(gpu_tensor_fill(labels, -1));
  ASSERT_OK(gpu_recording_replay(recording.get()));
  EXPECT_THAT(results[0].values(), ElementsAre(9, 5, 9));
  EXPECT_THAT(results[1].values(), ElementsAre(-4, -1, 5));
  EXPECT_THAT(results[2].values(), ElementsAre(-4));
  EXPECT_THAT(results[3].values(), ElementsAre(0));
}

}  // namespace
