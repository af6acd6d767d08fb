// What a replay does anew: fused chains, random numbers and comparisons.
#include <array>
#include <cmath>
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

TEST_P(TensorReplay, ALongChainKeepsManyValuesAtOnce) {
  for (const Index size : {1001, 600'000}) {
    const Tensor x = full({size}, 0);
    Tensor result;
    const Recording recording = record(context_, [&] {
      std::vector<Tensor> terms;
      for (int i = 1; i <= 15; ++i) terms.push_back(made(gpu_tensor_add_scalar, x, static_cast<float>(i)));
      for (result = x; !terms.empty(); terms.pop_back()) result = made(gpu_tensor_sub, terms.back(), result);
    });
    const Array values = reference::random({size}, 1);
    ASSERT_OK(gpu_tensor_assign(x, floats(values)));
    ASSERT_OK(gpu_recording_replay(recording.get()));
    EXPECT_TRUE(is_close(result.read(), reference::map(values, [](double /*cancels*/) { return 8; })));
  }
}

TEST_P(TensorReplay, ArithmeticWithNumbersRoundsAtEachStepAndKeepsTheSignOfZero) {
  const Tensor x = full({3}, 1);
  std::vector<Tensor> results;
  const Recording recording = record(context_, [&] {
    const auto same = [&] { return made(gpu_tensor_neg, made(gpu_tensor_neg, x)); };
    results = {made(gpu_tensor_mul_scalar, same(), 3.0F),
               made(gpu_tensor_sub_scalar, made(gpu_tensor_mul_scalar, same(), 3.0F), 1.0F),
               made(gpu_tensor_add_scalar, made(gpu_tensor_mul, same(), x), 2.0F)};
  });
  ASSERT_OK(gpu_tensor_assign(x, floats({{3}, {-0.0, 1.0 / 3, 2}})));
  ASSERT_OK(gpu_recording_replay(recording.get()));
  EXPECT_TRUE(std::signbit(results[0].values()[0]));
  EXPECT_THAT(results[1].values(), ElementsAre(-1, 0, 5));
  EXPECT_TRUE(is_close(results[2].read(), {{3}, {2, 2 + (1.0 / 9), 6}}));
}

/// Residual blocks around both kinds of norm. It gives the result, the running statistics and the gradients. With
/// `keeps`, it also holds and gives every step, so that none may be skipped.
std::vector<Tensor> run_blocks(const std::vector<Tensor>& leaves, const Tensor& mean, const Tensor& variance,
                               bool keeps) {
  std::vector<Tensor> results{mean, variance};
  const auto step = [&](const Tensor& value) {
    if (keeps) results.push_back(value);
    return value;
  };
  const auto by_channel = [&](const Tensor& x) {
    return step(made(gpu_tensor_batch_norm, x, mean, variance, leaves[1], leaves[2], 1, 0.25F, 1e-3F));
  };
  const auto by_row = [&](const Tensor& x) {
    return step(made(gpu_tensor_layer_norm, x, leaves[3], leaves[4], 1e-3F));
  };
  Tensor x = step(made(gpu_tensor_relu, by_channel(leaves[0])));
  x = step(made(gpu_tensor_relu, step(made(gpu_tensor_add, by_channel(made(gpu_tensor_sin, x)), x))));
  for (int block = 0; block < 2; ++block) {
    const Tensor hidden = made(gpu_tensor_relu, step(made(gpu_tensor_linear, by_row(x), leaves[5], leaves[4])));
    x = step(made(gpu_tensor_add, x, hidden));
  }
  results.push_back(made(gpu_tensor_sin, x));
  for (const Tensor& each : leaves) must(gpu_tensor_zero_grad(each));
  sum_of(results.back()).backward();
  for (const Tensor& each : leaves) results.push_back(each.gradient());
  return results;
}

TEST_P(TensorReplay, NormsAndProductsWithTheirNeighboursGiveWhatSingleOperationsDo) {
  for (const Shape& shape : std::vector<Shape>{{4, 3, 21}, {600, 3, 40}}) {
    for (const bool keeps : {false, true}) {
      const auto make_leaves = [&](unsigned seed) {
        std::vector<Tensor> leaves;
        for (const Shape& each : std::vector<Shape>{shape, {3}, {3}, {shape[2]}, {shape[2]}, {shape[2], shape[2]}})
          leaves.push_back(leaf(reference::random(each, ++seed, -0.5, 1)));
        return leaves;
      };
      const std::vector<Tensor> leaves = make_leaves(0);
      std::vector<Tensor> recorded;
      const std::vector running{full({3}, 0), full({3}, 0)};
      const Recording recording =
          record(context_, [&] { recorded = run_blocks(leaves, running[0], running[1], keeps); });
      const std::vector<Tensor> others = make_leaves(10);
      for (std::size_t i = 0; i < leaves.size(); ++i)
        ASSERT_OK(gpu_tensor_assign(made(gpu_tensor_detach, leaves[i]), made(gpu_tensor_detach, others[i])));
      for (const Tensor& each : running) ASSERT_OK(gpu_tensor_fill(each, 1));
      ASSERT_OK(gpu_recording_replay(recording.get()));
      const std::vector<Tensor> expected = run_blocks(others, full({3}, 1), full({3}, 1), keeps);
      for (std::size_t i = 0; i < expected.size(); ++i)
        EXPECT_TRUE(is_close(recorded[i].read(), expected[i].read())) << i;
    }
  }
}

TEST_P(TensorReplay, SmallerTensorsReuseTheMemoryOfALargeOne) {
  constexpr Index size = 1 << 17;
  const Tensor x = floats(reference::random({4, size}, 1));
  const Index before = usage().memory_in_use;
  std::vector<Tensor> rows;
  const Recording recording = record(context_, [&] {
    made(gpu_tensor_neg, x);
    for (Index row = 0; row < 4; ++row)
      rows.push_back(made(gpu_tensor_neg, made(gpu_tensor_slice, x, 0, row, row + 1, 1)));
  });
  EXPECT_LT(usage().memory_in_use - before, 6 * size * sizeof(float));
  const Array values = reference::random({4, size}, 2);
  ASSERT_OK(gpu_tensor_assign(x, floats(values)));
  ASSERT_OK(gpu_recording_replay(recording.get()));
  for (Index row = 0; row < 4; ++row)
    EXPECT_TRUE(is_close(rows[row].read(), reference::map(reference::slice(values, 0, row, 1), std::negate()), 0));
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
