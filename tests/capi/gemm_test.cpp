#include <array>
#include <complex>
#include <functional>
#include <vector>

#include "tests/capi/support.hpp"

namespace {

using namespace testing;

using GemmApi = WithContext;
RUN_ON_BOTH(GemmApi);

/// A valid call of 2 by 3 times 3 by 2, to be spoilt.
struct Arguments {
  std::array<float, 6> first{1, 2, 3, 4, 5, 6};
  std::array<float, 6> second{7, 8, 9, 10, 11, 12};
  std::array<float, 8> result{1, 1, 1, 1, 1, 1, 1, 1};
  gpu_layout layout = GPU_LAYOUT_ROW_MAJOR;
  gpu_transpose transpose_a = GPU_TRANSPOSE_NO;
  int64_t m = 2, k = 3, lda = 3, ldb = 2, ldc = 2, stride_c = 4, batches = 1;
  const float* a = first.data();
  float* c = result.data();
  gpu_gemm_options options{sizeof options, GPU_GEMM_ALGORITHM_AUTO, GPU_PRECISION_FLOAT32, 0};

  gpu_status call(gpu_context* context) const {
    return gpu_sgemm_strided_batched(context, layout, transpose_a, GPU_TRANSPOSE_NO, m, 2, k, 1, a, lda, 0,
                                     second.data(), ldb, 0, 1, c, ldc, stride_c, batches, &options);
  }
};

TEST_P(GemmApi, MultipliesInTheDevicesOwnMemory) {
  const Arguments given;
  gpu_buffer* buffer = nullptr;
  ASSERT_OK(gpu_buffer_create(context_, GPU_MEMORY_DEVICE, 16 * sizeof(float), &buffer));
  auto* memory = static_cast<float*>(gpu_buffer_data(buffer));
  ASSERT_OK(gpu_memory_copy(context_, memory, given.first.data(), sizeof given.first));
  ASSERT_OK(gpu_memory_copy(context_, memory + 6, given.second.data(), sizeof given.second));
  ASSERT_OK(gpu_sgemm(context_, GPU_LAYOUT_COLUMN_MAJOR, GPU_TRANSPOSE_YES, GPU_TRANSPOSE_YES, 2, 2, 3, 1, memory, 3,
                      memory + 6, 2, 0, memory + 12, 2, nullptr));
  std::array<float, 4> result{};
  ASSERT_OK(gpu_memory_copy(context_, result.data(), memory + 12, sizeof result));
  EXPECT_THAT(result, ElementsAre(58, 139, 64, 154));
  gpu_context_destroy(std::exchange(context_, nullptr));
  gpu_buffer_destroy(buffer);
}

TEST_P(GemmApi, Float64KeepsItsDigitsAndAConjugateIsATranspose) {
  const std::array<double, 4> a{4097, 1, 0, 2};
  std::array<double, 4> c{};
  ASSERT_OK(gpu_dgemm(context_, GPU_LAYOUT_ROW_MAJOR, 113, GPU_TRANSPOSE_NO, 2, 2, 2, 1, a.data(), 2, a.data(), 2, 0,
                      c.data(), 2, nullptr));
  EXPECT_THAT(c, ElementsAre(16785409, 4097, 4097, 5));
  EXPECT_THAT(message_of(gpu_dgemm(context_, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, 2, 2, 2, 1,
                                   c.data(), 2, a.data(), 2, 0, c.data(), 2, nullptr)),
              HasSubstr("c overlaps a"));
  Arguments floats;
  floats.transpose_a = GPU_TRANSPOSE_CONJUGATE;
  floats.lda = 2;
  ASSERT_OK(floats.call(context_));
  EXPECT_EQ(floats.result[0], 1 + (1 * 7) + (3 * 9) + (5 * 11));
}

TEST_P(GemmApi, BlocksOfOneArrayMayLieSideBySide) {
  std::array<float, 12> rows{1, 2, 5, 6, 0, 0, 3, 4, 7, 8, 0, 0};
  ASSERT_OK(gpu_sgemm(context_, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, 2, 2, 2, 1, rows.data(), 6,
                      &rows[2], 6, 0, &rows[4], 6, nullptr));
  EXPECT_THAT(rows, ElementsAre(1, 2, 5, 6, 19, 22, 3, 4, 7, 8, 43, 50));
}

TEST_P(GemmApi, ABadArgumentIsNamedAndLeavesCUntouched) {
  const std::vector<std::pair<std::function<void(Arguments&)>, const char*>> faults{
      {[](Arguments& x) { x.lda = 2; }, "lda is 2"},
      {[](Arguments& x) { x.layout = GPU_LAYOUT_COLUMN_MAJOR; }, "ldb is 2"},
      {[](Arguments& x) { x.ldc = 1; }, "ldc is 1"},
      {[](Arguments& x) { x.m = -1; }, "m is -1"},
      {[](Arguments& x) { x.a = nullptr; }, "a is NULL"},
      {[](Arguments& x) { x.c = nullptr; }, "c is NULL"},
      {[](Arguments& x) { x.a = x.c; }, "c overlaps a"},
      {[](Arguments& x) { x.c = x.second.data() + 1; }, "c overlaps b"},
      {[](Arguments& x) { x.lda = INT64_MAX; }, "no memory holds"},
      {[](Arguments& x) { x.batches = 2, x.stride_c = 3; }, "stride_c is 3"},
      {[](Arguments& x) { x.layout = 0; }, "layout is 0"},
      {[](Arguments& x) { x.transpose_a = 1; }, "transpose_a is 1"},
      {[](Arguments& x) { x.options.algorithm = 10; }, "algorithm is 10"},
      {[](Arguments& x) { x.options.streams = -1; }, "streams is -1"}};
  for (const auto& [spoil, message] : faults) {
    Arguments arguments;
    spoil(arguments);
    EXPECT_THAT(message_of(arguments.call(context_)), HasSubstr(message));
    EXPECT_THAT(arguments.result, Each(1));
  }
  Arguments valid;
  valid.batches = 2;
  ASSERT_OK(valid.call(context_));
  EXPECT_THAT(valid.result, ElementsAre(59, 65, 140, 155, 59, 65, 140, 155));
}

TEST_P(GemmApi, ComplexFactorsMayBeConjugated) {
  using Complex = std::complex<float>;
  const std::array<Complex, 2> a{{{1, 2}, {3, -1}}};
  std::array<Complex, 1> c{{{1, 1}}};
  const Complex alpha{0, 1};
  const Complex beta{2, 0};
  ASSERT_OK(gpu_cgemm(context_, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_CONJUGATE, GPU_TRANSPOSE_NO, 1, 1, 2, &alpha,
                      a.data(), 1, a.data(), 1, &beta, c.data(), 1, nullptr));
  EXPECT_EQ(c[0], Complex(2, 17));
  EXPECT_THAT(message_of(gpu_cgemm(context_, GPU_LAYOUT_ROW_MAJOR, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_NO, 1, 1, 2, nullptr,
                                   a.data(), 2, a.data(), 1, &beta, c.data(), 1, nullptr)),
              HasSubstr("alpha is NULL"));
}

TEST_P(GemmApi, ABadGeneralProductIsNamedAndLeavesCUntouched) {
  const std::array<float, 4> a{1, 2, 3, 4};
  std::array<float, 4> c{};
  const std::array<int64_t, 2> batches{2, 2};
  const std::array<int64_t, 2> along_first{1, 0};
  const std::array<int64_t, 2> along_second{0, 1};
  const std::array<int64_t, 2> packed{2, 1};
  gpu_gemm_product valid;
  ASSERT_OK(gpu_gemm_product_init(&valid, sizeof valid));
  valid.m = valid.n = valid.k = valid.lda = valid.ldb = valid.ldc = 1;
  valid.a = a.data();
  valid.b = &a[2];
  valid.c = c.data();
  valid.rank = 2;
  valid.batches = batches.data();
  valid.strides_a = along_first.data();
  valid.strides_b = along_second.data();
  valid.strides_c = packed.data();
  gpu_gemm_weights* weights = nullptr;
  ASSERT_OK(gpu_gemm_weights_create(context_, GPU_LAYOUT_ROW_MAJOR, 2, 2, a.data(), 2, &weights));
  const std::array<const float*, 4> factors{a.data(), a.data(), a.data(), a.data()};
  const std::array<const float*, 4> with_null{a.data(), a.data(), nullptr, a.data()};
  std::array<float*, 4> repeated{c.data(), &c[1], &c[2], &c[1]};
  const auto indirect = [&](gpu_gemm_product& x, const void* left) {
    x.indirect = 1;
    x.a = left;
    x.b = static_cast<const void*>(factors.data());
    x.c = static_cast<void*>(repeated.data());
  };
  const std::vector<std::pair<std::function<void(gpu_gemm_product&)>, const char*>> faults{
      {[](gpu_gemm_product& x) { x.type = 3; }, "type is 3"},
      {[](gpu_gemm_product& x) { x.activation = 4; }, "activation is 4"},
      {[](gpu_gemm_product& x) { x.alpha_imaginary = 1; }, "imaginary part"},
      {[](gpu_gemm_product& x) { x.rank = -1; }, "must not be negative"},
      {[](gpu_gemm_product& x) { x.strides_b = nullptr; }, "strides_b is NULL"},
      {[](gpu_gemm_product& x) { x.strides_c = x.strides_a; }, "batches of c overlap"},
      {[&](gpu_gemm_product& x) { x.type = GPU_GEMM_TYPE_FLOAT64, x.bias = a.data(); }, "float32 products only"},
      {[&](gpu_gemm_product& x) { x.weights = weights; }, "the weights are 2 by 2"},
      {[&](gpu_gemm_product& x) { indirect(x, static_cast<const void*>(with_null.data())); }, "a is NULL"},
      {[&](gpu_gemm_product& x) { indirect(x, static_cast<const void*>(factors.data())); },
       "two matrices of c overlap"}};
  for (const auto& [spoil, message] : faults) {
    gpu_gemm_product product = valid;
    spoil(product);
    EXPECT_THAT(message_of(gpu_gemm_multiply(context_, &product, nullptr)), HasSubstr(message));
    EXPECT_THAT(c, Each(0));
  }
  gpu_gemm_weights_destroy(weights);
  EXPECT_THAT(message_of(gpu_gemm_weights_create(context_, GPU_LAYOUT_ROW_MAJOR, 2, 2, a.data(), 1, &weights)),
              HasSubstr("ldb is 1"));
  ASSERT_OK(gpu_gemm_multiply(context_, &valid, nullptr));
  EXPECT_THAT(c, ElementsAre(3, 4, 6, 8));
}

TEST_P(GemmApi, AnAlgorithmThatCannotRunSaysWhy) {
  Arguments arguments;
  arguments.options.algorithm = GPU_GEMM_ALGORITHM_SHAREDMEM;
  arguments.options.precision = GPU_PRECISION_TF32;
  EXPECT_THAT(message_of(arguments.call(context_)),
              HasSubstr(GetParam() == "cpu" ? "sharedmem needs a CUDA device" : "no TF32 form"));
}

}  // namespace
