// Values at the edges, and arguments that are refused.
#include <cmath>

#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using TensorValues = WithTensors;
RUN_ON_BOTH(TensorValues);

TEST_P(TensorValues, NanSpreadsThroughReluMaxPoolingAndSoftmax) {
  for (const Index length : {6, 1000, 70'000}) {
    Array row = reference::random({1, length}, 1);
    row.values[length - 3] = NAN;
    const Tensor x = floats(row);
    EXPECT_THAT(made(gpu_tensor_relu, x).values()[length - 3], IsNan());
    EXPECT_THAT(made(gpu_tensor_max, x, 0, nullptr, 0).values(), ElementsAre(IsNan()));
    EXPECT_THAT(made(gpu_tensor_max, reshaped(x, {-1, 2}), 1, Shape{0}.data(), 0).values(),
                ElementsAre(Gt(-2), IsNan()));
    EXPECT_THAT(made(gpu_tensor_argmax, x, 0, nullptr, 0).values(), ElementsAre(length - 3));
    EXPECT_THAT(made(gpu_tensor_max_pool2d, x, 1, length, 1, 1, 0, 0).values(), ElementsAre(IsNan()));
    EXPECT_THAT(made(gpu_tensor_softmax, x, 1).values()[0], IsNan());
  }
}

TEST_P(TensorValues, ExtremeOperandsGiveTheirLimits) {
  const Tensor x = floats({{4}, {-1000, 1000, -INFINITY, 999}});
  EXPECT_TRUE(is_close(made(gpu_tensor_softmax, x, 0).read(), {{4}, {0, 0.7310585786, 0, 0.2689414214}}));
  EXPECT_THAT(made(gpu_tensor_sigmoid, x).values(), ElementsAre(0, 1, 0, 1));
  EXPECT_THAT(made(gpu_tensor_tanh, x).values(), ElementsAre(-1, 1, -1, 1));
  EXPECT_THAT(made(gpu_tensor_exp, x).values(), ElementsAre(0, INFINITY, 0, INFINITY));
  EXPECT_THAT(made(gpu_tensor_cross_entropy, x, integers({{}, {0}})).values(),
              ElementsAre(DoubleNear(2000.313, 0.001)));
  EXPECT_THAT(made(gpu_tensor_mean, full({0}, 1), 0, nullptr, 0).values(), ElementsAre(IsNan()));
}

TEST_P(TensorValues, ALongSumStaysAccurate) {
  constexpr Index count = 1 << 25;
  EXPECT_THAT(made(gpu_tensor_mean, full({count}, 0.1), 0, nullptr, 0).values(), Each(DoubleNear(0.1, 1e-6)));
  EXPECT_THAT(made(gpu_tensor_mean, full({count / 4, 4}, 0.1), 1, Shape{0}.data(), 0).values(),
              Each(DoubleNear(0.1, 1e-6)));
}

TEST_P(TensorValues, MoreBatchesThanAGridDimensionHolds) {
  const Array a = reference::random({70'000, 2, 3}, 1);
  const Array turned = reference::permute(a, {0, 2, 1});
  const Tensor x = floats(a);
  const Tensor y = made(gpu_tensor_transpose, x, 1, 2);
  EXPECT_TRUE(is_close(y.read(), turned, 0));
  EXPECT_TRUE(is_close(made(gpu_tensor_matmul, x, y).read(), reference::matmul(a, turned)));
  EXPECT_TRUE(is_close(made(gpu_tensor_log_softmax, x, 2).read(), reference::log_softmax(a, 2)));
  const Array images{{70'000, 1, 2, 3}, a.values};
  const Array weights = reference::random({2, 1, 2, 2}, 2);
  EXPECT_TRUE(is_close(made(gpu_tensor_conv2d, floats(images), floats(weights), nullptr, 1, 1, 0, 0).read(),
                       reference::conv2d(images, weights, {{}, {0}}, {1, 1, 0, 0})));
}

TEST_P(TensorValues, MoreElementsThanThirtyTwoBitsCount) {
  constexpr Index rows = 65'540;
  constexpr Index columns = 32'768;
  gpu_device_info device;
  ASSERT_OK(gpu_device_get_info(GetParam() == "cpu" ? 0 : 1, &device, sizeof device));
  if (device.memory < Index{32} << 30) GTEST_SKIP() << "this needs a device with 32 GiB";
  const auto corner = [](const Tensor& a) {
    return made(gpu_tensor_slice, made(gpu_tensor_slice, a, 0, -1, INT64_MAX, 1), 1, -2, INT64_MAX, 1);
  };
  const Tensor x = full({rows, columns}, 1);
  ASSERT_OK(gpu_tensor_assign(corner(x), floats({{2}, {2, 20}})));
  ASSERT_OK(gpu_tensor_add_in_place(x, full({columns}, 1)));
  EXPECT_THAT(corner(made(gpu_tensor_neg, x)).values(), ElementsAre(-3, -21));
  EXPECT_THAT(corner(made(gpu_tensor_neg, made(gpu_tensor_slice, x, 1, 1, INT64_MAX, 1))).values(),
              ElementsAre(-3, -21));
  EXPECT_THAT(corner(made(gpu_tensor_contiguous, made(gpu_tensor_transpose, x, 0, 1))).values(), ElementsAre(2, 21));
  EXPECT_THAT(corner(made(gpu_tensor_sum, x, 1, Shape{0}.data(), 1)).values(),
              ElementsAre((2 * rows) + 1, (2 * rows) + 19));
  EXPECT_THAT(corner(made(gpu_tensor_sum, x, 1, Shape{1}.data(), 1)).values(), ElementsAre((2 * columns) + 20));
  EXPECT_THAT(corner(made(gpu_tensor_softmax, x, 1)).values(), ElementsAre(Lt(1e-7), Gt(0.999)));
  EXPECT_THAT(made(gpu_tensor_argmax, x, 0, nullptr, 0).values(), ElementsAre((rows * columns) - 1));
  EXPECT_THAT(made(gpu_tensor_select, reshaped(x, {-1}), 0, integers({{1}, {(rows * columns) - 1}})).values(),
              ElementsAre(21));
}

TEST_P(TensorValues, AnOutputMayOverlapItsOperands) {
  for (const Index side : {3, 100}) {
    const Array a = reference::random({side, side}, 1);
    const Tensor x = floats(a);
    ASSERT_OK(gpu_tensor_add_in_place(x, made(gpu_tensor_transpose, x, 0, 1)));
    const Array symmetric = reference::zip(a, reference::permute(a, {1, 0}), std::plus());
    EXPECT_TRUE(is_close(x.read(), symmetric));
    ASSERT_OK(gpu_tensor_sub_in_place(x, made(gpu_tensor_slice, x, 0, 0, 1, 1)));
    EXPECT_TRUE(is_close(x.read(), reference::zip(symmetric, reference::slice(symmetric, 0, 0, 1), std::minus())));
  }
}

TEST_P(TensorValues, ManySmallOperationsKeepTheirOrder) {
  Array expected = reference::random({32, 32}, 1);
  Tensor x = floats(expected);
  for (int i = 0; i < 75; ++i) {
    x = made(gpu_tensor_add_scalar, made(gpu_tensor_transpose, made(gpu_tensor_mul_scalar, x, -1.0F), 0, 1), 1.0F);
    expected = reference::map(reference::permute(expected, {1, 0}), [](double value) { return 1 - value; });
  }
  EXPECT_TRUE(is_close(x.read(), expected));
}

TEST_P(TensorValues, RandomNumbersFollowTheirSeedAndDistribution) {
  const Index count = 100'000;
  const auto uniform = [&](int seed) {
    return made(gpu_tensor_random_uniform, context_, 1, &count, 1.0F, 3.0F, seed).values();
  };
  EXPECT_EQ(uniform(1), uniform(1));
  EXPECT_NE(uniform(1), uniform(2));
  EXPECT_THAT(uniform(1), Each(AllOf(Ge(1), Lt(3))));
  EXPECT_NEAR(reference::average(uniform(1)), 2, 0.01);
  const Array normal = made(gpu_tensor_random_normal, context_, 1, &count, 5.0F, 2.0F, 1).read();
  for (const auto& [power, moment] : {std::pair{1, 0}, {2, 1}, {4, 3}}) {
    const Array powers = reference::map(normal, [power = power](double x) { return std::pow((x - 5) / 2, power); });
    EXPECT_NEAR(reference::average(powers.values), moment, 0.02 * power);
  }
}

TEST_P(TensorValues, IntegersAreExactAndConvertInArithmetic) {
  const Shape large{(Index{1} << 60) + 1, -7};
  const Tensor x = made(gpu_tensor_create, context_, GPU_TENSOR_TYPE_INT64, 1, Shape{2}.data(), large.data());
  Shape copies(4);
  ASSERT_OK(gpu_tensor_get_values(made(gpu_tensor_repeat, x, 0, 2), GPU_TENSOR_TYPE_INT64, copies.data(), 4));
  EXPECT_THAT(copies, ElementsAre(large[0], -7, large[0], -7));
  const Tensor picked = made(gpu_tensor_select, x, 0, integers({{4}, {1, 0, 0, 1}}));
  ASSERT_OK(gpu_tensor_get_values(picked, GPU_TENSOR_TYPE_INT64, copies.data(), 4));
  EXPECT_THAT(copies, ElementsAre(-7, large[0], large[0], -7));
  EXPECT_THAT(made(gpu_tensor_div_scalar, x, 2.0F).values(), ElementsAre(0x1p59, -3.5));
  EXPECT_THAT(made(gpu_tensor_convert, floats({{2}, {2.9, -2.9}}), GPU_TENSOR_TYPE_INT64).values(), ElementsAre(2, -2));
  EXPECT_THAT(made(gpu_tensor_argmax, x, 0, nullptr, 0).values(),
              ElementsAre(std::ranges::max_element(large) - large.begin()));
  EXPECT_THAT(message_of(gpu_tensor_fill(x, 0.5)), HasSubstr("cannot be filled with 0.5"));
}

TEST_P(TensorValues, AMismatchNamesBothSides) {
  const Tensor a = full({2, 3}, 1);
  const Tensor b = full({4, 5}, 1);
  const auto both = AllOf(HasSubstr("[2, 3]"), HasSubstr("[4, 5]"));
  EXPECT_THAT(refusal(gpu_tensor_add, a, b), both);
  EXPECT_THAT(refusal(gpu_tensor_matmul, a, b), both);
  EXPECT_THAT(refusal(gpu_tensor_reshape, a, 2, Shape{4, 5}.data()), both);
  EXPECT_THAT(refusal(gpu_tensor_concatenate, 2, std::vector<gpu_tensor*>{a, b}.data(), 0), both);
  EXPECT_THAT(refusal(gpu_tensor_conv2d, a, b, nullptr, 1, 1, 0, 0), both);
  EXPECT_THAT(refusal(gpu_tensor_cross_entropy, a, b), both);
  EXPECT_THAT(refusal(gpu_tensor_select, a, 0, b), both);
  EXPECT_THAT(message_of(gpu_tensor_mul_into(a, a, b)), both);
  EXPECT_THAT(b.values(), Each(1));

  gpu_context_options options;
  ASSERT_OK(gpu_context_options_init(&options, sizeof options));
  options.device = "cpu";
  gpu_context* other = nullptr;
  ASSERT_OK(gpu_context_create(&options, &other));
  const Tensor moved = made(gpu_tensor_to_context, a, other);
  gpu_context_destroy(other);
  EXPECT_THAT(refusal(gpu_tensor_add, a, moved), ContainsRegex("on " + GetParam() + ".*on cpu"));
  EXPECT_THAT(moved.values(), ElementsAre(1, 1, 1, 1, 1, 1));
}

TEST_P(TensorValues, AnIndexOutOfRangeIsAnErrorAndChangesNothing) {
  const Tensor a = full({2, 3}, 1);
  const Tensor computed = made(gpu_tensor_convert, floats({{2, 1}, {0, 3}}), GPU_TENSOR_TYPE_INT64);
  EXPECT_THAT(refusal(gpu_tensor_select, a, 1, computed), HasSubstr("index 3 at position 1"));
  EXPECT_THAT(refusal(gpu_tensor_cross_entropy, a, integers({{2}, {-1, 0}})), HasSubstr("index -1 at position 0"));
  EXPECT_THAT(message_of(gpu_tensor_select_set(a, 1, computed, 5)), HasSubstr("out of range"));
  const Tensor changed = integers({{2, 1}, {0, 1}});
  ASSERT_OK(gpu_tensor_fill(made(gpu_tensor_slice, changed, 0, 1, 2, 1), 9));
  EXPECT_THAT(refusal(gpu_tensor_select, a, 1, changed), HasSubstr("index 9"));
  EXPECT_THAT(a.values(), Each(1));
}

TEST_P(TensorValues, BadArgumentsAreNamed) {
  const Tensor a = full({2, 3}, 1);
  const auto shaped = [&](const Shape& shape) {
    return refusal(gpu_tensor_create, context_, GPU_TENSOR_TYPE_FLOAT32, std::ssize(shape), shape.data(), nullptr);
  };
  EXPECT_THAT(shaped({2, -1}), HasSubstr("a length is -1"));
  EXPECT_THAT(shaped(Shape(9, 1)), HasSubstr("at most 8 axes"));
  EXPECT_EQ(shaped({Index{1} << 22, Index{1} << 22}), "(status 4)");
  EXPECT_EQ(shaped({INT64_MAX, INT64_MAX}), "(status 4)");
  EXPECT_THAT(refusal(gpu_tensor_add, a, nullptr), HasSubstr("b is NULL"));
  EXPECT_THAT(refusal(gpu_tensor_softmax, a, 2), HasSubstr("no axis 2"));
  EXPECT_THAT(refusal(gpu_tensor_sum, a, 2, Shape{1, -1}.data(), 0), HasSubstr("twice"));
  EXPECT_THAT(refusal(gpu_tensor_max, full({0}, 1), 0, nullptr, 0), HasSubstr("empty"));
  EXPECT_THAT(refusal(gpu_tensor_slice, a, 0, 0, 1, 0), HasSubstr("step is 0"));
  EXPECT_THAT(refusal(gpu_tensor_max_pool2d, a, 3, 3, 1, 1, 0, 0), HasSubstr("does not fit"));
  EXPECT_THAT(message_of(gpu_tensor_get_values(a, GPU_TENSOR_TYPE_FLOAT32, nullptr, 5)), HasSubstr("count is 5"));
  EXPECT_THAT(message_of(gpu_tensor_fill(made(gpu_tensor_expand, a, 3, Shape{2, 2, 3}.data()), 0)),
              HasSubstr("repeats its elements"));
}

}  // namespace
