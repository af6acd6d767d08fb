// The weights between pairs of variables: a symmetric matrix with an empty diagonal.
#pragma once

#include <cstdint>
#include <span>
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

/// Storage depends only on the weights, never on their order or on the form they came in, so equal problems give
/// equal answers.
class Couplings {
 public:
  Couplings() = default;
  /// Each term joins two different variables, in either order. Terms of one pair add up.
  Couplings(Index size, std::vector<Term> terms);
  /// `symmetric` is row-major with a zero diagonal.
  Couplings(Index size, std::vector<double> symmetric);

  [[nodiscard]] Index size() const { return size_; }
  /// The number of pairs whose weight is not zero.
  [[nodiscard]] Index pairs() const { return pairs_; }
  /// The share of the matrix that is not zero.
  [[nodiscard]] double density() const;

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

  /// product = this * vector in float64, summed in an order that does not depend on `level` or `threads`.
  void multiply(std::span<const double> vector, std::span<double> product, SimdLevel level = SimdLevel::baseline,
                int threads = 1) const;

 private:
  struct Sparse {
    std::vector<Index> starts;
    std::vector<std::int32_t> columns;
    std::vector<double> weights;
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
  void store(const std::vector<Term>& merged);

  Index size_ = 0;
  Index pairs_ = 0;
  std::variant<Sparse, Dense<std::int8_t>, Dense<double>> storage_;
};

}  // namespace libgpu::ising
