// A model in the form that presolve and the search work on: minimised, in sparse matrices, with like terms added up.
#pragma once

#include <span>
#include <vector>

#include "libgpu/optimize/interval.hpp"
#include "libgpu/optimize/lists.hpp"
#include "libgpu/optimize/model.hpp"
#include "libgpu/optimize/poll.hpp"
#include "libgpu/optimize/row.hpp"

namespace libgpu::optimize {

using Values = std::vector<double>;

/// The rounding in a computed sum, as a share of the sizes of its terms.
constexpr double sum_rounding = 0x1p-48;

/// The cost is the offset, plus the linear, square and pair terms, plus the costs of the rows and the permutations.
struct Instance {
  std::vector<Variable> variables;
  double offset = 0;
  Values costs;
  Values squares;  ///< 0 for a binary variable, which is its own square.
  Matrix pairs;    ///< Symmetric, so each pair is listed twice. Its lists are sorted.

  std::vector<Row> rows;
  /// By row. An index from size() on stands for the product with the number index - size().
  Matrix matrix;
  Lists<std::int32_t> products;
  /// By variable: each row that has it, in order, with its linear weight there, which may be 0 if it is in a product.
  Matrix columns;

  std::vector<Permutation> permutations;
  /// They belong to the model. Each applies to the permutation with the number beside it.
  std::vector<std::pair<const PermutationCost*, int>> permutation_costs;
  double cost_sign = 1;  ///< Multiplies the permutation costs.

  /// The costs of any two solutions differ by a multiple of this. It is 0 if no such step is known.
  double cost_step = 0;
  double cost_scale = 0;  ///< The smallest weight in the cost.

  [[nodiscard]] int size() const { return static_cast<int>(variables.size()); }
  [[nodiscard]] int row_count() const { return static_cast<int>(rows.size()); }
  [[nodiscard]] Index nonzeros() const {
    return size() + std::ssize(pairs.items) + std::ssize(matrix.items) + std::ssize(products.items);
  }
  /// The variables of an entry of `matrix`.
  [[nodiscard]] Factors factors(const Entry& entry) const {
    if (entry.index < size()) return {&entry.index, 1};
    return {products[entry.index - size()].begin(), products[entry.index - size()].end()};
  }

  [[nodiscard]] bool all_binary() const;
  [[nodiscard]] bool has_continuous() const;
  [[nodiscard]] bool has_soft_rows() const;
  /// Whether it is a mixed-integer linear program, once each soft row has a slack variable.
  [[nodiscard]] bool linear() const;
  /// Whether all of the row's variables and weights are integers.
  [[nodiscard]] bool integral(int row) const;

  [[nodiscard]] double term(const Entry& entry, std::span<const double> values) const;
  [[nodiscard]] double activity(int row, std::span<const double> values) const;
  [[nodiscard]] Merit merit(std::span<const double> values) const;
  /// A solution is better than one of this cost only if it costs no more than the result.
  [[nodiscard]] double cutoff(double cost) const;

  // Interval arithmetic, for variables within `bounds`.
  [[nodiscard]] Interval range(const Entry& entry, std::span<const Variable> bounds) const;
  [[nodiscard]] Interval range(int row, std::span<const Variable> bounds) const;
  [[nodiscard]] double least_cost(std::span<const Variable> bounds) const;
};

/// Takes the terms in any order. The variables come first.
class InstanceBuilder {
 public:
  InstanceBuilder(std::vector<Variable> variables, Poll& poll);

  void add_cost(Factors factors, double weight);
  /// Adds a term to the row that end_row() will close.
  void add_term(Factors factors, double weight);
  void end_row(Row row);
  [[nodiscard]] Instance& instance() { return instance_; }
  [[nodiscard]] Instance finish() &&;

 private:
  /// Without the repeats of binary variables.
  Factors simplified(Factors factors);
  void finish_pairs();

  Instance instance_;
  Poll& poll_;
  std::vector<ising::Term> pairs_;
  Terms higher_;
  std::vector<std::int32_t> scratch_;
  std::vector<std::int32_t> places_;  ///< Of each variable's latest entry in the matrix.
  double constant_ = 0;               ///< Of the open row.
  double constant_sizes_ = 0;
  Values cost_sizes_;  ///< Of all that was added to each linear cost.
};

/// It borrows the model's permutation costs. Where a hard constraint has integer variables and weights that are
/// multiples of one step, it is scaled to integers, so that its sums are exact.
Instance instance_of(const Model& model, Poll& poll);

/// The value nearest to 0 that each variable allows, with each permutation in its natural order.
Values plain_values(std::span<const Variable> variables, std::span<const Permutation> permutations);

}  // namespace libgpu::optimize
