#include "tests/gemm/harness.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <Eigen/Core>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <optional>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/random.hpp"

namespace libgpu::gemm {
namespace {

/// A matrix as the caller stores it, with NaN in every gap, so that reading or writing one shows.
class Stored {
 public:
  Stored(Context& context, const Trial& trial, Place place, const Entries& entries, Index batches, Index rows,
         Index columns, bool transposed)
      : context_(context), by_columns_(transposed != trial.column_major), offset_(trial.offset) {
    leading = (by_columns_ ? rows : columns) + trial.padding;
    stride = (leading * (by_columns_ ? columns : rows)) + trial.padding;
    image.assign(offset_ + (batches * stride) + 1, std::numeric_limits<float>::quiet_NaN());
    for (Index batch = 0; batch < batches; ++batch) {
      for (Index row = 0; row < rows; ++row) {
        for (Index column = 0; column < columns; ++column)
          image[index_of(batch, row, column)] = entries(batch, row, column);
      }
    }
    if (place == Place::pageable) {
      pageable_ = image;
    } else {
      buffer_ =
          Buffer<float>(place == Place::device ? context.pool() : context.staging_pool(), std::ssize(image), "a test");
      context.copy(buffer_.data(), image.data(), buffer_.bytes());
    }
  }

  [[nodiscard]] Index index_of(Index batch, Index row, Index column) const {
    return offset_ + (batch * stride) + (by_columns_ ? (column * leading) + row : (row * leading) + column);
  }
  float* data() { return (pageable_.empty() ? buffer_.data() : pageable_.data()) + offset_; }
  std::vector<float> present() {
    std::vector<float> values(image.size());
    context_.copy(values.data(), data() - offset_, std::ssize(values) * Index{sizeof(float)});
    return values;
  }
  bool is_unchanged() { return std::memcmp(present().data(), image.data(), image.size() * sizeof(float)) == 0; }

  Index leading = 0;
  Index stride = 0;
  std::vector<float> image;

 private:
  Context& context_;
  bool by_columns_;
  Index offset_;
  std::vector<float> pageable_;
  Buffer<float> buffer_;
};

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

double activated(Activation activation, double x) {
  switch (activation) {
    case Activation::relu: return std::max(x, 0.0);
    case Activation::gelu: return x * (1 + std::erf(x / std::numbers::sqrt2)) / 2;
    case Activation::gelu_tanh:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))) / 2;
    default: return x;
  }
}

/// Calls visit(index in C, exact value, sum of the magnitudes of its terms).
void for_each_exact(const Trial& t, const std::function<void(Index, double, double)>& visit) {
  const auto matrix = [](const Entries& entries, Index batch, Index rows, Index columns) -> Matrix {
    return Matrix::NullaryExpr(rows, columns, [&](Index i, Index j) -> double { return entries(batch, i, j); });
  };
  for (Index batch = 0; batch < t.batches; ++batch) {
    const Index depth = t.alpha == 0 ? 0 : t.k;
    const Matrix a = t.alpha * matrix(t.a, batch, t.m, depth);
    const Matrix b = matrix(t.b, t.share_b || t.as_weights ? 0 : batch, depth, t.n);
    const Matrix c = t.beta == 0 ? Matrix::Zero(t.m, t.n).eval() : t.beta * matrix(t.c, batch, t.m, t.n);
    const Matrix bias = t.bias ? matrix(t.bias, 0, 1, t.n).replicate(t.m, 1).eval() : Matrix::Zero(t.m, t.n).eval();
    const Matrix sums = (a * b) + c + bias;
    const Matrix exact = sums.unaryExpr([&](double x) { return activated(t.activation, x); });
    const Matrix magnitude = (Matrix(a.cwiseAbs()) * Matrix(b.cwiseAbs())) + c.cwiseAbs() + bias.cwiseAbs();
    for (Index at = 0; at < t.m * t.n; ++at) visit((batch * t.m * t.n) + at, exact.data()[at], magnitude.data()[at]);
  }
}

Entries tabulated(const Entries& entries, Index batches, Index rows, Index columns) {
  std::vector<float> table(batches * rows * columns);
  for (Index at = 0; at < std::ssize(table); ++at)
    table[at] = entries(at / columns / rows, at / columns % rows, at % columns);
  return [table = std::move(table), rows, columns](Index batch, Index row, Index column) {
    return table[(((batch * rows) + row) * columns) + column];
  };
}

std::uint64_t position(Index row, Index column) { return (row << 32) + column; }

}  // namespace

Entries uniform_entries(std::uint64_t seed, float low, float high) {
  return [=](Index batch, Index row, Index column) {
    return static_cast<float>(low + ((high - low) * RandomStream(seed, batch).uniform(position(row, column))));
  };
}

Entries normal_entries(std::uint64_t seed) {
  return [=](Index batch, Index row, Index column) {
    const RandomStream random(seed, batch);
    return static_cast<float>(std::sqrt(-2 * std::log(1 - random.uniform(2 * position(row, column)))) *
                              std::cos(2 * std::numbers::pi * random.uniform((2 * position(row, column)) + 1)));
  };
}

Entries constant(float value) {
  return [=](Index, Index, Index) { return value; };
}

Entries with(const Entries& entries, Index row, Index column, float value) {
  return [=](Index batch, Index i, Index j) { return i == row && j == column ? value : entries(batch, i, j); };
}

Entries scaled(const Entries& entries, const std::function<double(Index, Index)>& factor) {
  return [=](Index batch, Index i, Index j) { return static_cast<float>(entries(batch, i, j) * factor(i, j)); };
}

std::string Trial::describe() const {
  return fmt::format(
      "{} times {} by {} by {}, alpha {}, beta {}, column-major {}, transposes {} {}, padding {}, offset {}, places "
      "{}{}{}",
      batches, m, n, k, alpha, beta, column_major, transpose_a, transpose_b, padding, offset,
      static_cast<int>(places[0]), static_cast<int>(places[1]), static_cast<int>(places[2]));
}

std::vector<float> Trial::run(Context& context, const Options& options) const {
  Stored first(context, *this, places[0], a, batches, m, k, transpose_a);
  Stored second(context, *this, places[1], b, share_b ? 1 : batches, k, n, transpose_b);
  Stored result(context, *this, places[2], c, batches, m, n, false);
  std::optional<Stored> added;
  if (bias) added.emplace(context, Trial{}, places[2], bias, 1, 1, n, false);
  Buffer<float> copy;
  std::optional<Weights> weights;
  if (as_weights) {
    const Operand given{second.data(), second.leading, 0, transpose_b != column_major};
    weights.emplace(context, copy_factor(context, given, n, k, copy), n, k);
  }
  method(context,
         {column_major,
          m,
          n,
          k,
          batches,
          alpha,
          beta,
          {first.data(), first.leading, first.stride, transpose_a},
          {second.data(), second.leading, share_b ? 0 : second.stride, transpose_b},
          result.data(),
          result.leading,
          result.stride,
          {},
          false,
          added ? added->data() : nullptr,
          activation,
          weights ? &*weights : nullptr},
         options);
  const std::vector<float> after = result.present();
  std::vector<float> entries(batches * m * n);
  for (Index at = 0; at < std::ssize(entries); ++at) {
    const Index index = result.index_of(at / n / m, at / n % m, at % n);
    result.image[index] = entries[at] = after[index];
  }
  EXPECT_TRUE(first.is_unchanged() && second.is_unchanged() && result.is_unchanged()) << describe();
  return entries;
}

void Trial::expect_right(Context& context, const Options& options) const {
  expect_right_by_each(context, {method}, options);
}

void Trial::expect_right_by_each(Context& context, const std::vector<Method>& methods, const Options& options) const {
  Trial trial = *this;
  trial.a = tabulated(a, batches, m, k);
  trial.b = tabulated(b, batches, k, n);
  trial.c = tabulated(c, batches, m, n);
  std::vector<std::pair<double, double>> references;
  for_each_exact(trial,
                 [&](Index /*at*/, double exact, double magnitude) { references.emplace_back(exact, magnitude); });
  const double allowed = 0x1p-24 * (12 + (2 * std::sqrt(static_cast<double>(k))));
  const double underflow = static_cast<double>(k) * std::numeric_limits<float>::denorm_min();
  for (std::size_t number = 0; number < methods.size(); ++number) {
    trial.method = methods[number];
    const std::vector<float> found = trial.run(context, options);
    for (Index at = 0; at < std::ssize(found); ++at) {
      const auto [exact, magnitude] = references[at];
      const auto rounded = static_cast<float>(exact);
      if (std::isfinite(rounded) ? std::abs(found[at] - exact) <= (allowed * magnitude) + underflow
                                 : found[at] == rounded || (std::isnan(rounded) && std::isnan(found[at])))
        continue;
      ADD_FAILURE() << fmt::format("{}, method {}: {}: entry ({}, {}, {}) is {} and should be {}",
                                   name_of(options.algorithm), number, describe(), at / n / m, at / n % m, at % n,
                                   found[at], exact);
      break;
    }
  }
}

double Trial::relative_error(Context& context, const Options& options) const {
  const std::vector<float> found = run(context, options);
  double errors = 0;
  double values = 0;
  for_each_exact(*this, [&](Index at, double exact, double /*magnitude*/) {
    errors += (found[at] - exact) * (found[at] - exact);
    values += exact * exact;
  });
  return std::sqrt(errors / values);
}

}  // namespace libgpu::gemm
