// A model while its file is read, when bounds, types and rows may still change.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "libgpu/optimize/expansion.hpp"
#include "libgpu/optimize/formats/model_file.hpp"
#include "libgpu/optimize/interval.hpp"

namespace libgpu::optimize::formats {

/// In LP and MPS, a bound of 1e20 or more is infinite.
inline double as_bound(double value) { return std::abs(value) >= 1e20 ? std::copysign(HUGE_VAL, value) : value; }

/// `name`, or if that is `taken`, the same with a number behind it.
std::string unused_name(const std::string& name, const NameIndex& taken);

/// The arrays of Monomials.
struct Polynomials {
  std::vector<Index> starts{0};
  std::vector<Index> factors;
  std::vector<double> weights;
  std::vector<Index> rows;  ///< The row of each term. The objective has none.

  [[nodiscard]] std::span<const Index> factors_of(std::size_t term) const {
    return {factors.data() + starts[term], factors.data() + starts[term + 1]};
  }
  [[nodiscard]] Monomials view() const { return {.factors = factors, .weights = weights, .starts = starts}; }
};

class Draft {
 public:
  /// The row that stands for the objective.
  static constexpr Index objective = -1;

  struct Row {
    double lower = -HUGE_VAL;
    double upper = HUGE_VAL;
    double weight = HUGE_VAL;  ///< Finite for a soft constraint.
    std::string name{};

    [[nodiscard]] bool possible() const { return lower <= upper && lower < HUGE_VAL && upper > -HUGE_VAL; }
  };

  explicit Draft(std::string file) : file_(std::move(file)) {}

  /// The variable of that name, which is added as `fresh` if there is none yet.
  Index variable(std::string_view name, Variable fresh);
  [[nodiscard]] std::optional<Index> find_variable(std::string_view name) const;
  /// Adds binary variables until there are `count`, which are named from x1 on.
  void number_variables(Index count);
  /// Adds a binary variable that the file does not have, with a name `like` this.
  Index extra_variable(const std::string& like) { return variable(unused_name(like, index_), {}); }
  /// It keeps any bounds that are tighter.
  void make_binary(Index variable);

  Index add_row(Row row);
  /// With no factors, it is a constant.
  void add_term(Index row, std::span<const Index> factors, double weight);
  void add_term(Index row, std::initializer_list<Index> factors, double weight) {
    add_term(row, std::span(factors), weight);
  }
  /// The number of the next term for `row`, from which scale_terms() can start.
  [[nodiscard]] Index terms_so_far(Index row) const {
    return std::ssize((row == objective ? objective_ : terms_).weights);
  }
  void scale_terms(Index row, Index first, double factor);
  /// Gives row copies[r] the terms of row r, unless that is negative.
  void copy_terms(std::span<const Index> copies);
  /// No values of the variables take a row's sum outside of its range.
  [[nodiscard]] std::vector<Interval> row_ranges() const;

  void warn(std::string_view message);

  ModelFile finish(std::string_view format) &&;

  Sense sense = Sense::minimize;
  std::vector<Variable> variables;
  std::vector<std::string> names;  ///< Of the variables.
  std::vector<Row> rows;

 private:
  void check_variables();

  std::string file_;
  NameIndex index_;
  Polynomials objective_;
  Polynomials terms_;
  std::vector<std::string> warnings_;
};

}  // namespace libgpu::optimize::formats
