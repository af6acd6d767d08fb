// The float64 product, on integers whose sums float32 cannot hold and float64 holds exactly.
#include <gmock/gmock.h>

#include <random>

#include "libgpu/core/buffer.hpp"
#include "libgpu/gemm/gemm.hpp"
#include "tests/support/targets.hpp"

namespace libgpu::gemm {
namespace {

using Dgemm = testing::OnTarget;
RUN_ON(Dgemm, testing::kernel_sets());

/// Checks one product. Bit i of `form` transposes A, transposes B, and makes the layout column-major. Each base-3 digit
/// of `places` puts a matrix in device, pinned or ordinary memory.
void expect_exact(Context& context, std::array<Index, 4> sizes, int form, int places, double beta,
                  const Options& options) {
  const auto [m, n, k, batches] = sizes;
  const bool by_columns = (form & 4) != 0;
  std::mt19937 random(form);
  struct Stored {
    std::vector<double> values;
    Buffer<double> buffer;
    double* data;
    Index leading;
    Index stride;
    bool turned;

    [[nodiscard]] Index at(Index batch, Index row, Index column) const {
      return (batch * stride) + (turned ? (column * leading) + row : (row * leading) + column);
    }
  };
  const auto make = [&](Index rows, Index columns, bool turned) {
    const Index leading = (turned ? rows : columns) + 3;
    const Index stride = leading * (turned ? columns : rows);
    Stored made{std::vector<double>((sizes[3] * stride) + 1), {}, nullptr, leading, stride, turned};
    for (double& value : made.values) value = static_cast<double>(random() % 2'000'001) - 1e6;
    const int place = std::exchange(places, places / 3) % 3;
    if (place < 2) {
      made.buffer =
          Buffer<double>(place == 0 ? context.pool() : context.staging_pool(), std::ssize(made.values), "a matrix");
      context.copy(made.buffer.data(), made.values.data(), made.buffer.bytes());
    }
    made.data = place < 2 ? made.buffer.data() : made.values.data();
    return made;
  };
  const Stored a = make(m, k, ((form & 1) != 0) != by_columns);
  const Stored b = make(k, n, ((form & 2) != 0) != by_columns);
  Stored c = make(m, n, by_columns);
  std::vector<double> expected = c.values;
  for (Index entry = 0; entry < batches * m * n; ++entry) {
    const auto [batch, row, column] = std::array{entry / n / m, entry / n % m, entry % n};
    Index sum = 0;
    for (Index i = 0; i < k; ++i)
      sum += static_cast<Index>(a.values[a.at(batch, row, i)]) * static_cast<Index>(b.values[b.at(batch, i, column)]);
    double& value = expected[c.at(batch, row, column)];
    value = static_cast<double>(2 * sum) + (beta * value);
  }
  multiply(context,
           CallOf<double>{by_columns,
                          m,
                          n,
                          k,
                          batches,
                          2,
                          beta,
                          {a.data, a.leading, a.stride, (form & 1) != 0},
                          {b.data, b.leading, b.stride, (form & 2) != 0},
                          c.data,
                          c.leading,
                          c.stride},
           options);
  if (c.data != c.values.data()) context.copy(c.values.data(), c.data, c.buffer.bytes());
  EXPECT_TRUE(c.values == expected) << m << " by " << n << " by " << k << ", form " << form;
}

TEST_P(Dgemm, EveryLayoutAndPlaceIsExact) {
  for (int trial = 0; trial < 27; ++trial) {
    for (const auto& sizes : {std::array<Index, 4>{1, 1, 1, 1}, {37, 21, 300, 1}, {5, 70, 9, 3}, {4, 3, 0, 2}})
      expect_exact(context(), sizes, trial % 8, trial, trial % 2 == 0 ? 0 : -3, {.avoid_cublas = trial % 5 == 0});
  }
}

TEST_P(Dgemm, HostMatricesPassInPanels) {
  for (const int places : {13, 26}) expect_exact(context(), {1300, 900, 40, 1}, places % 8, places, 1, {.streams = 3});
}

TEST_P(Dgemm, Float32MethodsAreRefused) {
  EXPECT_THAT([&] { expect_exact(context(), {1, 1, 1, 1}, 0, 0, 0, {.precision = Precision::tf32}); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("this product is float64")));
}

}  // namespace
}  // namespace libgpu::gemm
