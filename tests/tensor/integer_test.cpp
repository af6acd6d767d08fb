// Int64 tensors are exact, or refuse.
#include <algorithm>
#include <random>

#include "tests/support/files.hpp"
#include "tests/tensor/support.hpp"

namespace {

using namespace testing;
using Integers = std::vector<Index>;
constexpr Index date = 20240101;
constexpr Index vast = (Index{1} << 62) + 1;

class TensorIntegers : public WithTensors {
 protected:
  [[nodiscard]] Tensor exact(const Integers& values, Shape shape = {}) const {
    if (shape.empty()) shape = {std::ssize(values)};
    return made(gpu_tensor_create, context_, GPU_TENSOR_TYPE_INT64, std::ssize(shape), shape.data(), values.data());
  }
};
RUN_ON_BOTH(TensorIntegers);

Integers values_of(const Tensor& tensor) {
  EXPECT_EQ(tensor.info().type, GPU_TENSOR_TYPE_INT64);
  Integers values(tensor.info().size);
  must(gpu_tensor_get_values(tensor, GPU_TENSOR_TYPE_INT64, values.data(), std::ssize(values)));
  return values;
}

Integers random_integers(Index count, Index most) {
  std::mt19937_64 random(count);
  Integers values(count);
  for (Index& value : values) value = static_cast<Index>(random() % (2 * most)) - most;
  return values;
}

TEST_P(TensorIntegers, ElementwiseArithmeticIsExact) {
  const Tensor a = exact({date, -vast});
  EXPECT_THAT(values_of(made(gpu_tensor_add, a, exact({1, 2}, {2, 1}))),
              ElementsAre(date + 1, 1 - vast, date + 2, 2 - vast));
  EXPECT_THAT(values_of(made(gpu_tensor_sub, made(gpu_tensor_scalar_like, a, -date), a)),
              ElementsAre(-2 * date, vast - date));
  EXPECT_THAT(values_of(made(gpu_tensor_mul, a, exact({date, -1}))), ElementsAre(date * date, vast));
  EXPECT_THAT(values_of(made(gpu_tensor_neg, a)), ElementsAre(-date, vast));
  EXPECT_THAT(values_of(made(gpu_tensor_abs, a)), ElementsAre(date, vast));
  EXPECT_THAT(values_of(made(gpu_tensor_relu, a)), ElementsAre(date, 0));
  EXPECT_THAT(values_of(made(gpu_tensor_pow, exact({4097, -2, -1, 0, 0}), exact({2, 63, vast, vast, 0}))),
              ElementsAre(16785409, INT64_MIN, -1, 0, 1));
  ASSERT_OK(gpu_tensor_add_in_place(a, made(gpu_tensor_slice, a, 0, 0, 1, 1)));
  EXPECT_THAT(values_of(a), ElementsAre(2 * date, date - vast));
  ASSERT_OK(gpu_tensor_select_set(a, 0, exact({0}), 7));
  EXPECT_THAT(values_of(a), ElementsAre(7, date - vast));
  EXPECT_THAT(made(gpu_tensor_div, exact({7}), exact({2})).values(), ElementsAre(3.5));
}

TEST_P(TensorIntegers, AnOverflowIsRefusedAndChangesNothing) {
  const Tensor a = exact({1, vast, vast});
  EXPECT_THAT(refusal(gpu_tensor_add, a, a), HasSubstr("add: a result is no integer that int64 holds"));
  EXPECT_THAT(refusal(gpu_tensor_sum, a, 0, nullptr, 0), HasSubstr("sum: a result"));
  EXPECT_THAT(refusal(gpu_tensor_matmul, a, a), HasSubstr("matmul: a result"));
  EXPECT_THAT(refusal(gpu_tensor_neg, exact({INT64_MIN})), HasSubstr("neg: a result"));
  for (const Index power : {Index{-1}, Index{63}, vast})
    EXPECT_THAT(refusal(gpu_tensor_pow, exact({2}), exact({power})), HasSubstr("pow: a result"));
  EXPECT_THAT(message_of(gpu_tensor_mul_in_place(a, exact({2}))), HasSubstr("mul: a result"));
  EXPECT_THAT(values_of(a), ElementsAre(1, vast, vast));
  EXPECT_THAT(values_of(sum_of(exact({vast, vast, -vast}))), ElementsAre(vast));
}

TEST_P(TensorIntegers, ReductionsMatchPlainLoops) {
  for (const auto& [rows, columns] : {std::pair<Index, Index>{3, 70'001}, {5000, 4}, {1, 1}}) {
    const Integers values = random_integers(rows * columns, Index{1} << 44);
    const Tensor a = exact(values, {rows, columns});
    for (const Index axis : {0, 1}) {
      const Index length = axis == 0 ? rows : columns;
      Integers sums(rows * columns / length);
      Integers most(sums.size(), INT64_MIN);
      Integers places(sums.size());
      for (Index at = 0; at < rows * columns; ++at) {
        const Index line = axis == 0 ? at % columns : at / columns;
        sums[line] += values[at];
        if (values[at] > most[line]) places[line] = axis == 0 ? at / columns : at % columns;
        most[line] = std::max(most[line], values[at]);
      }
      EXPECT_EQ(values_of(made(gpu_tensor_sum, a, 1, &axis, 0)), sums);
      EXPECT_EQ(values_of(made(gpu_tensor_max, a, 1, &axis, 0)), most);
      EXPECT_EQ(values_of(made(gpu_tensor_argmax, a, 1, &axis, 0)), places);
      EXPECT_EQ(made(gpu_tensor_mean, a, 1, &axis, 0).values()[0],
                static_cast<float>(static_cast<double>(sums[0]) / static_cast<double>(length)));
    }
  }
  const Tensor cube = exact({date, 1, 2, 3, 4, 5, 6, 7}, {2, 2, 2});
  EXPECT_THAT(values_of(made(gpu_tensor_sum, cube, 2, Shape{0, 2}.data(), 0)), ElementsAre(date + 10, 18));
  EXPECT_THAT(made(gpu_tensor_mean, exact({vast, vast, vast}), 0, nullptr, 0).values(), ElementsAre(0x1p62));
  EXPECT_THAT(values_of(sum_of(exact({}))), ElementsAre(0));
}

TEST_P(TensorIntegers, ProductsAreExactWithinAndBeyondFloat64) {
  constexpr Index m = 5;
  constexpr Index k = 33;
  constexpr Index n = 7;
  for (const Index most : {Index{1} << 20, Index{1} << 28}) {
    const Integers a = random_integers(m * k, most);
    const Integers b = random_integers(2 * n * k, most);
    Integers expected(2 * m * n);
    for (Index at = 0; at < 2 * m * n; ++at) {
      for (Index i = 0; i < k; ++i)
        expected[at] += a[(at / n % m * k) + i] * b[(((at / n / m * n) + (at % n)) * k) + i];
    }
    EXPECT_EQ(
        values_of(made(gpu_tensor_matmul, exact(a, {m, k}), made(gpu_tensor_transpose, exact(b, {2, n, k}), 1, 2))),
        expected);
  }
}

TEST_P(TensorIntegers, OnlyAConversionRoundsAnInteger) {
  const Tensor a = exact({date}, {1, 1, 1});
  const Tensor real = full({1, 1, 1}, 1);
  const auto refused = HasSubstr("float32 cannot hold the integer 20240101");
  float value = 0;
  EXPECT_THAT(refusal(gpu_tensor_sub, a, real), refused);
  EXPECT_THAT(refusal(gpu_tensor_add_scalar, a, 1.0F), refused);
  EXPECT_THAT(refusal(gpu_tensor_matmul, real, a), refused);
  EXPECT_THAT(refusal(gpu_tensor_max_pool2d, a, 1, 1, 1, 1, 0, 0), refused);
  EXPECT_THAT(refusal(gpu_tensor_concatenate, 2, std::vector<gpu_tensor*>{a, real}.data(), 0), refused);
  EXPECT_THAT(message_of(gpu_tensor_assign(real, a)), refused);
  EXPECT_THAT(message_of(gpu_tensor_set_values(real, GPU_TENSOR_TYPE_INT64, &date, 1)), refused);
  EXPECT_THAT(message_of(gpu_tensor_get_values(a, GPU_TENSOR_TYPE_FLOAT32, &value, 1)), refused);
  EXPECT_THAT(refusal(gpu_tensor_conv2d, exact({4097}, {1, 1, 1}), exact({4097}, {1, 1, 1, 1}), nullptr, 1, 1, 0, 0),
              HasSubstr("convert them to float32"));
  double item = 0;
  EXPECT_THAT(message_of(gpu_tensor_get_item(exact({vast}), &item)), HasSubstr("a double cannot hold"));
  EXPECT_THAT(real.values(), ElementsAre(1));
  EXPECT_THAT(made(gpu_tensor_convert, a, GPU_TENSOR_TYPE_FLOAT32).values(), ElementsAre(date - 1));
  EXPECT_THAT(made(gpu_tensor_mul, exact({date + 1}), real).values(), ElementsAre(date + 1));
}

TEST_P(TensorIntegers, AReplayFollowsNewIntegersAndReportsAnOverflow) {
  const Tensor a = exact({1, 2});
  ASSERT_OK(gpu_recording_begin(context_));
  const Tensor result = made(gpu_tensor_add, made(gpu_tensor_matmul, a, a), sum_of(a));
  const auto recording = owned(gpu_recording_destroy, gpu_recording_end, context_);
  const auto replay = [&](const Integers& values) {
    must(gpu_tensor_set_values(a, GPU_TENSOR_TYPE_INT64, values.data(), 2));
    must(gpu_recording_replay(recording.get()));
    return values_of(result);
  };
  EXPECT_THAT(replay({1'000'000'001, 3}), ElementsAre(1'000'000'003'000'000'014));
  EXPECT_THAT([&] { replay({vast, 0}); }, FailsWith("a replay.*no integer that int64 holds"));
}

TEST_P(TensorIntegers, FilesKeepTheirIntegers) {
  const Scratch scratch;
  const auto read = [&](const std::string& path, gpu_tensor_type type = GPU_TENSOR_TYPE_AUTO) {
    return made(gpu_tensor_read, context_, path.c_str(), type);
  };
  EXPECT_THAT(values_of(read(scratch.write("a.csv", "day,n\n20240101,3\n"))), ElementsAre(date, 3));
  EXPECT_THAT(values_of(read(scratch.write("a.csv", "4611686018427387905,-9007199254740993\n7,4611686018427387906\n"))),
              ElementsAre(vast, -9007199254740993, 7, vast + 1));
  const std::vector<double> doubles{date, 3};
  for (const std::string& path : {scratch.path("d.npy"), scratch.path("d.safetensors")}) {
    ASSERT_OK(gpu_array_write_float64(path.c_str(), 1, Shape{2}.data(), doubles.data()));
    EXPECT_THAT(values_of(read(path)), ElementsAre(date, 3));
  }
  const std::string mixed = scratch.write("b.csv", "20240101,0.5\n");
  EXPECT_THAT([&] { read(mixed); }, FailsWith("20240101.*--type"));
  EXPECT_THAT(read(mixed, GPU_TENSOR_TYPE_FLOAT32).values(), ElementsAre(date - 1, 0.5));
  for (const char* content : {"1,2\n", "1e11,0.5\n", "6.02e23,1\n"})
    EXPECT_EQ(read(scratch.write("c.csv", content)).info().type, GPU_TENSOR_TYPE_FLOAT32) << content;
  ASSERT_OK(gpu_tensor_write(full({1}, 123456792), scratch.path("e.csv").c_str()));
  EXPECT_THAT(read(scratch.path("e.csv")).values(), ElementsAre(123456792));
}

}  // namespace
