// Every way to cut up a split product, whichever the cost model would choose.
#include <cmath>
#include <limits>
#include <tuple>

#include "libgpu/gemm/cuda/split/plan.hpp"
#include "tests/gemm/harness.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::gemm {
namespace {

class Split : public testing::OnTarget {
 protected:
  void SetUp() override {
    OnTarget::SetUp();
    if (!IsSkipped() && !gpu().has_tensor_cores()) GTEST_SKIP() << "it needs sm_80";
  }

  [[nodiscard]] cuda::Context& gpu() const { return cuda::context_of(context()); }

  /// Runs a row-major trial on each kernel, with its last strips whole and sliced.
  void check(const Trial& trial, std::initializer_list<int> slice_counts = {1, 3}) const {
    std::vector<Trial::Method> methods;
    for (const auto& [prepares_a, prepares_b, strip_tiles] :
         {std::tuple{false, false, 1}, {true, false, 1}, {false, true, 1}, {true, true, 1}, {true, true, 2}}) {
      if ((strip_tiles == 2 || prepares_a != prepares_b) && !gpu().hopper_kernels()) continue;
      const Index strips =
          trial.batches * ceil_div(trial.m, split::side) * ceil_div(trial.n, Index{split::side} * strip_tiles);
      for (const int slices : slice_counts) {
        const split::Cut cut{strip_tiles, static_cast<int>(slices == 1 ? 0 : ceil_div(strips, 2)), slices};
        const split::Plan plan{prepares_a, prepares_b, cut, slices < 6};
        methods.emplace_back([this, plan](Context& /*context*/, const Call& call, const Options& /*options*/) {
          split::queue(gpu(), product_of(call), plan);
        });
      }
    }
    trial.expect_right_by_each(context(), methods);
  }

  static Product product_of(const Call& call) {
    return {.m = call.m,
            .n = call.n,
            .k = call.k,
            .batches = call.batches,
            .alpha = call.alpha,
            .beta = call.beta,
            .a = {call.a.data, call.a.leading, call.a.stride, !call.a.transposed},
            .b = call.weights != nullptr ? call.weights->operand()
                                         : Operand{call.b.data, call.b.leading, call.b.stride, call.b.transposed},
            .c = call.c,
            .ldc = call.ldc,
            .stride_c = call.stride_c,
            .epilogue = {call.bias, false, call.activation}};
  }
};
RUN_ON(Split, (std::vector<std::string>{"cuda", "cuda_portable"}));

// It is short enough for a race checker, and has a chunk of each form.
TEST_P(Split, SmallProductsInEveryKernel) {
  const Entries a = with(with(uniform_entries(1), 5, 40, 1e-30F), 70, 100, 1e25F);
  check({.m = 100, .n = 140, .k = 260, .a = a}, {1});
}

TEST_P(Split, RaggedTilesInEveryOrientationAndAlignment) {
  for (unsigned round = 0; round < 8; ++round) {
    check({.m = round < 4 ? 257 : 60,
           .n = round % 3 == 0 ? 321 : 130,
           .k = 321 + (round * 9),
           .batches = 1 + (round % 2),
           .alpha = round < 2 ? 1.0F : -0.5F,
           .beta = static_cast<float>(round / 2 % 2),
           .transpose_a = (round & 1U) != 0,
           .transpose_b = (round & 2U) != 0,
           .share_b = round == 5,
           .padding = round % 3,
           .offset = round % 4,
           .bias = round % 3 == 1 ? uniform_entries(4) : nullptr,
           .activation = static_cast<Activation>(round / 2),
           .as_weights = round == 7},
          {1, 2, 6});
  }
}

TEST_P(Split, BlocksTakeManyUnitsOfAnyNumberOfChunks) {
  for (const Index k : {1, 33, 96}) check({.m = 2200, .n = 140, .k = k, .batches = 9}, {1});
}

TEST_P(Split, SumsDoNotShrink) {
  const Trial trial{.m = 130, .n = 130, .k = 512, .a = normal_entries(1), .b = normal_entries(2)};
  const std::vector<float> c = trial.run(context(), {.algorithm = Algorithm::split});
  double along = 0;
  double squares = 0;
  for (Index at = 0; at < trial.m * trial.n; at += 7) {
    double exact = 0;
    for (Index k = 0; k < trial.k; ++k) exact += double{trial.a(0, at / trial.n, k)} * trial.b(0, k, at % trial.n);
    along += (c[at] - exact) * exact;
    squares += exact * exact;
  }
  EXPECT_NEAR(along / squares, 0, 0x1p-24);
}

TEST_P(Split, SumsOfBytesAreExact) {
  const Entries bytes = [](Index, Index row, Index column) { return static_cast<float>(row * (column + 7) % 251); };
  const Trial trial{.m = 70, .n = 70, .k = 200, .a = bytes, .b = bytes};
  EXPECT_EQ(trial.relative_error(context(), {.algorithm = Algorithm::split}), 0);
}

TEST_P(Split, RareUnfitValuesAreAddedExactly) {
  // With only one value in each column of B, every entry of C is one of A.
  const Entries picks = [](Index, Index k, Index j) { return k == 7 * j ? 1.0F : 0.0F; };
  const Entries a = with(with(normal_entries(1), 3, 7 * 20, 3e-13F), 131, 7 * 299, -2e-25F);
  check({.m = 140, .n = 300, .k = 2100, .a = a, .b = picks});
  const Entries transposed = [&](Index batch, Index k, Index j) { return a(batch, j, k); };
  check({.m = 300, .n = 140, .k = 2100, .a = [&](Index, Index i, Index k) { return picks(0, k, i); }, .b = transposed});
}

TEST_P(Split, TilesOfWildValuesLieBesideOrdinaryOnes) {
  const auto decades = [](Index k) { return std::pow(10.0, static_cast<double>((k % 31) - 15)); };
  for (const Index wild : {0, 1, 2}) {
    check({.m = 260,
           .n = 380,
           .k = 400,
           .beta = 1,
           .a = scaled(normal_entries(1), [&](Index i, Index k) { return i >= 256 ? 1 / decades(k) : 1; }),
           .b = scaled(normal_entries(2), [&](Index k, Index j) { return j / 128 == wild ? decades(k) : 1; })});
  }
}

TEST_P(Split, InfinitiesNansAndTheEndsOfTheRange) {
  constexpr float infinite = std::numeric_limits<float>::infinity();
  check({.m = 150,
         .n = 270,
         .k = 300,
         .a = with(with(uniform_entries(1), 3, 5, infinite), 140, 299, std::numeric_limits<float>::quiet_NaN()),
         .b = with(with(uniform_entries(2), 5, 7, 0), 9, 260, -infinite)});
  for (const auto& [left, right] :
       {std::pair{1e-42, 1e30}, {1e-20, 1e-20}, {1e-14, 1e-14}, {1e17, 1e17}, {1e36, 1e-36}}) {
    check({.m = 40,
           .n = 140,
           .k = 200,
           .a = scaled(uniform_entries(1), [factor = left](Index, Index) { return factor; }),
           .b = scaled(uniform_entries(2), [factor = right](Index, Index) { return factor; })});
  }
}

TEST_P(Split, ACallersGraphOwnsItsWorkspace) {
  Trial trial{.m = 300, .n = 300, .k = 3000};
  trial.method = [&](Context& /*context*/, const Call& call, const Options& options) {
    const Index pooled = context().pool().usage().peak;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    ASSERT_EQ(cudaStreamBeginCapture(gpu().stream(), cudaStreamCaptureModeGlobal), cudaSuccess);
    multiply(context(), call, options);
    ASSERT_EQ(cudaStreamEndCapture(gpu().stream(), &graph), cudaSuccess);
    ASSERT_EQ(cudaGraphInstantiate(&ready, graph), cudaSuccess);
    for (int replay = 0; replay < 2; ++replay) EXPECT_EQ(cudaGraphLaunch(ready, gpu().stream()), cudaSuccess);
    context().synchronize();
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(graph);
    EXPECT_EQ(context().pool().usage().peak, pooled);
  };
  trial.expect_right(context(), {.algorithm = Algorithm::split});
}

TEST_P(Split, ItIsChosenOnlyWhereTheRatesShowThatItPays) {
  const Product product{.m = 4096, .n = 4096, .k = 4096, .a = {nullptr, 4096}, .b = {nullptr, 4096}, .ldc = 4096};
  const auto pays = [&](const Rates& rates) {
    return split::plan_product(gpu(), product, rates, Index{1} << 40).microseconds <
           cublas_microseconds(product, rates, gpu().multiprocessors());
  };
  EXPECT_FALSE(pays({.online = 8, .one_sided = 8, .prepared = 7, .plain = 6, .bytes_per_microsecond = 1e6}));
  EXPECT_TRUE(pays({.online = 8, .one_sided = 8, .prepared = 3, .plain = 6, .bytes_per_microsecond = 1e6}));
  const Rates own = split::rates_of(gpu()).value_or(Rates{});
  EXPECT_GT(std::min({own.online, own.prepared, own.plain, own.bytes_per_microsecond}), 0);
}

}  // namespace
}  // namespace libgpu::gemm
