// The weights between pairs of variables: a symmetric matrix with an empty diagonal.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <tuple>
#include <variant>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/simd.hpp"

namespace libgpu::ising {

struct Term {
  std::int32_t row = 0;
  std::int32_t column = 0;
  double weight = 0;
};

/// For magnitudes under 2^51. Inline, where std::nearbyint is a call in baseline x86-64 code.
inline double nearest_integer(double value) { return (value + 0x1.8p52) - 0x1.8p52; }

inline bool fits_byte(double weight) { return std::abs(weight) <= 127 && weight == static_cast<std::int8_t>(weight); }

/// Storage depends only on the weights, never on their order or on the form they came in, so equal problems give
/// equal answers.
class Couplings {
 public:
  struct Row {
    double sum = 0;
    double magnitudes = 0;
    double lowest = 0;  ///< This and the next count the zero on the diagonal.
    double highest = 0;
    Index entries = 0;
  };
  /// Of the weights that are not zero.
  struct Summary {
    double smallest = std::numeric_limits<double>::infinity();  ///< In magnitude, as is the next.
    double largest = 0;
    bool integers = true;
    std::int64_t common_divisor = 0;  ///< If they are.
    std::vector<Row> rows;
  };

  Couplings() = default;
  /// Each term joins two different variables, in either order. Terms of one pair add up.
  Couplings(Index size, std::vector<Term> terms);
  /// `symmetric` is row-major with a zero diagonal.
  Couplings(Index size, std::vector<double> symmetric);
  Couplings(Index size, std::vector<std::int8_t> symmetric);

  [[nodiscard]] Index size() const { return size_; }
  /// The number of pairs whose weight is not zero.
  [[nodiscard]] Index pairs() const { return pairs_; }
  /// The share of the matrix that is not zero.
  [[nodiscard]] double density() const;

  [[nodiscard]] const Summary& summary() const { return summary_; }
  /// The whole matrix if it is stored in bytes, and otherwise null.
  [[nodiscard]] const std::int8_t* bytes() const {
    const auto* stored = std::get_if<Dense<std::int8_t>>(&storage_);
    return stored == nullptr ? nullptr : stored->data();
  }

  /// Calls visit(column, weight) for each weight of `row` that is not zero, by rising column.
  template <class Visit>
  void for_each_in_row(Index row, const Visit& visit) const {
    if (const auto* sparse = std::get_if<Sparse>(&storage_)) {
      for (Index at = sparse->starts[row]; at < sparse->starts[row + 1]; ++at) {
        visit(Index{sparse->columns[at]}, sparse->weights[at]);
      }
    } else if (const auto* bytes = std::get_if<Dense<std::int8_t>>(&storage_)) {
      visit_dense(bytes->data() + (row * size_), visit);
    } else {
      visit_dense(std::get<Dense<double>>(storage_).data() + (row * size_), visit);
    }
  }

  /// Returns use(weights, row starts, columns). The last two are empty if the whole matrix is stored.
  template <class Use>
  [[nodiscard]] auto with_storage(const Use& use) const {
    if (const auto* sparse = std::get_if<Sparse>(&storage_))
      return use(sparse->weights, sparse->starts, sparse->columns);
    const auto* bytes = std::get_if<Dense<std::int8_t>>(&storage_);
    return bytes != nullptr ? use(*bytes, {}, {}) : use(std::get<Dense<double>>(storage_), {}, {});
  }

  /// product = this * vector in float64, summed in an order that does not depend on `level` or `threads`.
  void multiply(std::span<const double> vector, std::span<double> product, SimdLevel level = SimdLevel::baseline,
                int threads = 1) const;
  /// The same for small integers, such as a solution's values. With weights in bytes, it is exact and much faster.
  void multiply(std::span<const std::int16_t> vector, std::span<double> product, SimdLevel level,
                int threads = 1) const;
  /// sums += factor * this row.
  void add_row(Index row, double factor, std::span<double> sums, SimdLevel level = SimdLevel::baseline) const;

  auto tied() {
    return std::tie(size_, pairs_, summary_.smallest, summary_.largest, summary_.integers, summary_.common_divisor,
                    summary_.rows, storage_);
  }

 private:
  struct Sparse {
    std::vector<Index> starts;
    std::vector<std::int32_t> columns;
    std::vector<double> weights;

    auto tied() { return std::tie(starts, columns, weights); }
  };
  template <class T>
  using Dense = std::vector<T>;

  template <class T, class Visit>
  void visit_dense(const T* row, const Visit& visit) const {
    for (Index column = 0; column < size_; ++column) {
      if (row[column] != 0) visit(column, static_cast<double>(row[column]));
    }
  }
  [[nodiscard]] bool prefers_dense() const;
  void store_terms(const std::vector<Term>& merged);
  template <class T>
  void store(Dense<T> symmetric);
  void summarize();
  [[nodiscard]] Index rows_per_task() const;

  Index size_ = 0;
  Index pairs_ = 0;
  Summary summary_;
  std::variant<Sparse, Dense<std::int8_t>, Dense<double>> storage_;
};

}  // namespace libgpu::ising
