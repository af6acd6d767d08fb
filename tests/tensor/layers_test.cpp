// What the table of cases cannot show of the layers: their state, their extreme values and their errors.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numbers>

#include "tests/support/files.hpp"
#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using TensorLayers = WithTensors;
INSTANTIATE_TEST_SUITE_P(On, TensorLayers, Values("cpu", "cpu_portable", "cuda"),
                         [](const auto& target) { return target.param; });

TEST_P(TensorLayers, ExponentialsAreAccurateOverTheWholeRange) {
  const Array inputs = reference::random({20'000}, 1, -87, 88.7);
  const std::vector<double> powers = made(gpu_tensor_exp, floats(inputs)).values();
  const Array small = reference::random({20'000}, 2, -6, 6);
  const std::vector<double> gelus = made(gpu_tensor_gelu, floats(small), GPU_TENSOR_APPROXIMATION_NONE).values();
  for (std::size_t i = 0; i < powers.size(); ++i) {
    ASSERT_NEAR(powers[i] / std::exp(inputs.values[i]), 1, 2.4e-7) << inputs.values[i];
    const double x = small.values[i];
    ASSERT_NEAR(gelus[i] / (x * std::erfc(-x / std::numbers::sqrt2) / 2), 1, 5e-7 * (1 + (x * x / 4))) << x;
  }
  EXPECT_THAT(made(gpu_tensor_exp, floats({{7}, {-HUGE_VAL, -200, -100, 0, 88.73, HUGE_VAL, NAN}})).values(),
              ElementsAre(0, 0, DoubleNear(std::exp(-100), 2e-45), 1, HUGE_VAL, HUGE_VAL, IsNan()));
  for (const auto form : {GPU_TENSOR_APPROXIMATION_NONE, GPU_TENSOR_APPROXIMATION_TANH}) {
    const Tensor x = leaf({{2}, {-0x1p100, 0x1p100}});
    const Tensor y = made(gpu_tensor_gelu, x, form);
    EXPECT_THAT(y.values(), ElementsAre(0, 0x1p100));
    sum_of(y).backward();
    EXPECT_THAT(x.gradient().values(), ElementsAre(0, 1));
  }
}

TEST_P(TensorLayers, NanKeepsItsPlaceInEveryOrder) {
  const Tensor x = floats({{5}, {2, NAN, -HUGE_VAL, 0, -0.0}});
  EXPECT_THAT(made(gpu_tensor_argsort, x, 0, 0).values(), ElementsAre(2, 3, 4, 0, 1));
  EXPECT_THAT(made(gpu_tensor_top_k, x, 2, 0, 0).values(), ElementsAre(IsNan(), 2));
  EXPECT_THAT(made(gpu_tensor_not_equal, x, x).values(), ElementsAre(0, 1, 0, 0, 0));
  EXPECT_THAT(made(gpu_tensor_less_equal_scalar, x, 0.0F).values(), ElementsAre(0, 0, 1, 1, 1));
  EXPECT_THAT(made(gpu_tensor_clamp, x, -1.0, 1.0).values(), ElementsAre(1, IsNan(), -1, 0, 0));
  for (const auto function : {gpu_tensor_minimum, gpu_tensor_maximum}) {
    EXPECT_THAT(made(function, x, full({}, 1)).values()[1], IsNan());
    EXPECT_THAT(made(function, full({}, 1), x).values()[1], IsNan());
  }
  const Tensor rows = made(gpu_tensor_repeat, reshaped(made(gpu_tensor_repeat, x, 0, 2), {1, 10}), 0, 40);
  for (const auto function : {gpu_tensor_argmin, gpu_tensor_argmax})
    EXPECT_THAT(made(function, rows, 1, Shape{1}.data(), 0).values(), Each(1));
  EXPECT_THAT(made(gpu_tensor_min, rows, 1, Shape{1}.data(), 0).values(), Each(IsNan()));
}

TEST_P(TensorLayers, AnInfinityReachesOnlyTheWindowsThatHoldIt) {
  for (const Index channels : {1, 20}) {
    // A stride of 2 never reads the middle of a row of 3.
    const Tensor images =
        leaf(reference::tabulate({1, channels, 1, 3}, [](const Shape& at) { return at[3] == 1 ? HUGE_VAL : 1; }));
    const Tensor weights = leaf(reference::tabulate({channels, channels, 1, 1}, [](const Shape&) { return 1; }));
    const Tensor out = made(gpu_tensor_conv2d, images, weights, nullptr, 2, 2, 0, 0);
    EXPECT_THAT(out.values(), Each(channels));
    sum_of(out).backward();
    EXPECT_THAT(weights.gradient().values(), Each(2));
  }
}

TEST_P(TensorLayers, BatchNormMovesItsRunningStatisticsOnlyWhileTraining) {
  const Array batch = reference::random({4, 2, 5, 5}, 1, 99, 101);
  const Tensor mean = full({2}, 10);
  const Tensor variance = full({2}, 3);
  made(gpu_tensor_batch_norm, floats(batch), mean, variance, nullptr, nullptr, 0, 0.25F, 0.0F);
  made(gpu_tensor_batch_norm, floats(batch), mean, variance, nullptr, nullptr, 1, 0.25F, 0.0F);
  const auto moved = [&](double from, reference::Fold fold) {
    return reference::map({{2}, reference::reduce(batch, {0, 2, 3}, fold).values},
                          [=](double to) { return std::lerp(from, to, 0.25); });
  };
  EXPECT_TRUE(is_close(mean.read(), moved(10, reference::average)));
  EXPECT_TRUE(is_close(variance.read(), moved(3, reference::sample_variance)));
}

TEST_P(TensorLayers, ClippingScalesAllGradientsTogether) {
  const Tensor a = leaf({{1}, {3}});
  const Tensor b = leaf({{2}, {0, 4}});
  for (const Tensor& each : {a, b}) ASSERT_OK(gpu_tensor_backward(each, each, 0));
  const Tensor unused = leaf({{}, {1}});
  const std::vector<gpu_tensor*> all{a, b, unused, a};
  EXPECT_THAT(made(gpu_tensor_clip_grad_norm, 4, all.data(), 6.0F).values(), ElementsAre(5));
  EXPECT_THAT(a.gradient().values(), ElementsAre(3));
  EXPECT_THAT(made(gpu_tensor_clip_grad_norm, 4, all.data(), 1.0F).values(), ElementsAre(5));
  EXPECT_TRUE(is_close(a.gradient().read(), {{1}, {0.6}}));
  EXPECT_TRUE(is_close(b.gradient().read(), {{2}, {0, 0.8}}));
}

void descend(const Tensor& x, const Optimizer& optimizer, int steps) {
  for (int step = 0; step < steps; ++step) {
    must(gpu_optimizer_zero_grad(optimizer.get()));
    sum_of(made(gpu_tensor_sin, x)).backward();
    must(gpu_optimizer_step(optimizer.get()));
  }
}

TEST_P(TensorLayers, ARestoredOptimizerGoesOnAsIfItHadNeverStopped) {
  const Scratch scratch;
  const std::string path = scratch.path("state");
  for (const auto& options : {options_of(GPU_OPTIMIZER_ALGORITHM_SGD), options_of(GPU_OPTIMIZER_ALGORITHM_SGD, 0.9),
                              options_of(GPU_OPTIMIZER_ALGORITHM_ADAM)}) {
    const Tensor x = leaf(reference::random({3, 4}, 1));
    const Optimizer first = optimizer_for({x}, options);
    ASSERT_OK(gpu_optimizer_set_learning_rate(first.get(), 0.3));
    descend(x, first, 3);
    ASSERT_OK(gpu_optimizer_write(first.get(), path.c_str()));
    const Tensor y = leaf(x.read());
    const Optimizer second = optimizer_for({y}, options);
    ASSERT_OK(gpu_optimizer_read(second.get(), path.c_str()));
    descend(x, first, 3);
    descend(y, second, 3);
    EXPECT_EQ(x.values(), y.values());
  }
  const auto refusal_of = [&](const Shape& shape, gpu_optimizer_algorithm algorithm) {
    const Optimizer other = optimizer_for({leaf(reference::random(shape, 1))}, options_of(algorithm));
    std::string message = message_of(gpu_optimizer_read(other.get(), path.c_str()), GPU_ERROR_BAD_FILE);
    double rate = 0;
    must(gpu_optimizer_get_learning_rate(other.get(), &rate));
    return rate == 0.05 ? message : "(it changed)";
  };
  EXPECT_THAT(refusal_of({4, 3}, GPU_OPTIMIZER_ALGORITHM_ADAM), AllOf(HasSubstr("[3, 4]"), HasSubstr("[4, 3]")));
  EXPECT_THAT(refusal_of({3, 4}, GPU_OPTIMIZER_ALGORITHM_SGD), AllOf(HasSubstr("Adam"), HasSubstr("SGD")));
  ASSERT_OK(gpu_tensor_write(full({2}, 1), (path + ".safetensors").c_str()));
  std::filesystem::rename(path + ".safetensors", path);
  EXPECT_THAT(refusal_of({3, 4}, GPU_OPTIMIZER_ALGORITHM_ADAM), HasSubstr("not the state of an optimizer"));
}

TEST_P(TensorLayers, AMismatchNamesBothSides) {
  const Tensor a = full({2, 3}, 1);
  const Tensor b = full({4, 5}, 1);
  const auto both = AllOf(HasSubstr("[2, 3]"), HasSubstr("[4, 5]"));
  EXPECT_THAT(refusal(gpu_tensor_less, a, b), both);
  EXPECT_THAT(refusal(gpu_tensor_where, made(gpu_tensor_logical_not, a), a, b), both);
  EXPECT_THAT(refusal(gpu_tensor_stack, 2, std::vector<gpu_tensor*>{a, b}.data(), 0), both);
  EXPECT_THAT(refusal(gpu_tensor_scatter_add, a, 0, integers({{2, 1}, {0, 0}}), b), both);
  EXPECT_THAT(refusal(gpu_tensor_linear, a, b, nullptr), both);
  EXPECT_THAT(refusal(gpu_tensor_linear, a, a, b), both);
  EXPECT_THAT(refusal(gpu_tensor_layer_norm, a, b, nullptr, 0.0F), both);
  EXPECT_THAT(refusal(gpu_tensor_batch_norm, a, nullptr, nullptr, nullptr, b, 1, 0.1F, 0.0F), both);
  EXPECT_THAT(refusal(gpu_tensor_attention, a, b, b, nullptr, 0, 0.0F), both);
  EXPECT_THAT(refusal(gpu_tensor_attention, a, full({3, 3}, 1), full({3, 3}, 1), b, 0, 0.0F), both);
  EXPECT_THAT(refusal(gpu_tensor_conv_transpose2d, a, b, nullptr, 1, 1, 0, 0, 0, 0, 1, 1, 1), both);
  EXPECT_THAT(refusal(gpu_tensor_mse_loss, a, b, GPU_TENSOR_REDUCTION_MEAN), both);
  EXPECT_THAT(refusal(gpu_tensor_cross_entropy, a, b), both);
  EXPECT_THAT(refusal(gpu_tensor_where, a, a, a), AllOf(HasSubstr("bool"), HasSubstr("float32")));
  EXPECT_THAT(refusal(gpu_tensor_attention, a, a, a, integers({{2}, {0, 1}}), 0, 0.0F),
              HasSubstr("convert it to bool"));
  EXPECT_THAT(refusal(gpu_tensor_top_k, a, 4, 1, 0), HasSubstr("k is 4"));
  EXPECT_THAT(refusal(gpu_tensor_split_part, a, 1, 2, 0), HasSubstr("2 equal parts"));
  EXPECT_THAT(refusal(gpu_tensor_pad, a, 2, Shape{3, 0}.data(), GPU_TENSOR_PADDING_REFLECT, 0.0),
              HasSubstr("too short"));
  EXPECT_THAT(refusal(gpu_tensor_take, a, 1, integers({{1}, {-4}})), HasSubstr("index -4"));
  EXPECT_THAT(refusal(gpu_tensor_embedding, a, integers({{1}, {-1}})), HasSubstr("index -1"));
  EXPECT_THAT(refusal(gpu_tensor_cross_entropy, a, integers({{2}, {-100, -1}})), HasSubstr("index -1 "));
}

TEST_P(TensorLayers, IntegersStayExactOrAreRefused) {
  constexpr Index large = (Index{1} << 62) + 1;
  const auto exact = [&](const std::vector<Index>& values) {
    return made(gpu_tensor_create, context_, GPU_TENSOR_TYPE_INT64, 1, Shape{std::ssize(values)}.data(), values.data());
  };
  const auto read = [](const Tensor& tensor) {
    std::vector<Index> values(tensor.info().size);
    must(gpu_tensor_get_values(tensor, tensor.info().type == GPU_TENSOR_TYPE_INT64 ? GPU_TENSOR_TYPE_INT64 : 0,
                               values.data(), std::ssize(values)));
    return values;
  };
  const Tensor a = exact({large, -7, 7, -large});
  const Tensor b = exact({2, 2, -2, large - 1});
  EXPECT_THAT(read(made(gpu_tensor_remainder, a, b)), ElementsAre(1, 1, -1, large - 2));
  EXPECT_THAT(read(made(gpu_tensor_floor_divide, a, b)), ElementsAre(large / 2, -4, -4, -2));
  EXPECT_THAT(read(made(gpu_tensor_clamp, a, 0.0, HUGE_VAL)), ElementsAre(large, 0, 7, 0));
  EXPECT_THAT(read(made(gpu_tensor_cumsum, a, 0)), ElementsAre(large, large - 7, large, 0));
  EXPECT_THAT(read(made(gpu_tensor_sort, a, 0, 1)), ElementsAre(large, 7, -7, -large));
  EXPECT_THAT(read(made(gpu_tensor_min, a, 0, nullptr, 0)), ElementsAre(-large));
  EXPECT_THAT(read(made(gpu_tensor_scatter_add, a, 0, exact({1, 1}), exact({large, 1}))),
              ElementsAre(large, large - 6, 7, -large));
  EXPECT_THAT(read(made(gpu_tensor_prod, exact({large, large, 0}), 0, nullptr, 0)), ElementsAre(0));
  EXPECT_THAT(read(made(gpu_tensor_prod, exact({large, -1, 1}), 0, nullptr, 0)), ElementsAre(-large));
  EXPECT_THAT(read(sum_of(made(gpu_tensor_greater, a, exact({large - 1})))), ElementsAre(1));
  EXPECT_THAT(read(made(gpu_tensor_arange, context_, GPU_TENSOR_TYPE_INT64, 5.0, -2.0, -3.0)), ElementsAre(5, 2, -1));
  EXPECT_THAT(made(gpu_tensor_arange, context_, GPU_TENSOR_TYPE_FLOAT32, 1.0, 2.0, 0.5).values(), ElementsAre(1, 1.5));
  // More values than a radix sort's threshold, over the whole range of its keys.
  const std::vector<Index> sorted =
      read(made(gpu_tensor_sort, made(gpu_tensor_repeat, exact({INT64_MAX, 3, INT64_MIN}), 0, 40), 0, 0));
  EXPECT_TRUE(std::ranges::is_sorted(sorted) && sorted[39] == INT64_MIN && sorted[80] == INT64_MAX);

  const auto overflows = HasSubstr("no integer that int64 holds");
  EXPECT_THAT(refusal(gpu_tensor_remainder, a, exact({0})), overflows);
  EXPECT_THAT(refusal(gpu_tensor_floor_divide, exact({INT64_MIN}), exact({-1})), overflows);
  EXPECT_THAT(refusal(gpu_tensor_prod, a, 0, nullptr, 0), overflows);
  EXPECT_THAT(refusal(gpu_tensor_cumsum, exact({large, large}), 0), overflows);
  EXPECT_THAT(refusal(gpu_tensor_scatter_add, a, 0, exact({0}), exact({large})), overflows);
  EXPECT_THAT(refusal(gpu_tensor_less_scalar, a, 0.5F), HasSubstr("float32 cannot hold"));
}

}  // namespace
