#include "libgpu/optimize/model.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"

namespace libgpu::optimize {
namespace {

constexpr Index largest_bound = Index{1} << 31;
/// Its square, times the square of any bound, stays far within float64.
constexpr double largest_weight = 1e100;

void check_weight(double weight, Index term) {
  require(std::abs(weight) <= largest_weight, "the weight of term {} is {}, which is not finite or not within {} of 0",
          term, weight, largest_weight);
}

/// Sorts the terms and adds up like ones. A sum that is only rounding, as that of 0.1, 0.2 and -0.3 is, counts as 0.
void merge_like_terms(std::vector<Coefficient>& terms) {
  std::ranges::stable_sort(terms, {}, &Coefficient::index);
  auto kept = terms.begin();
  for (auto term = terms.begin(); term != terms.end();) {
    Coefficient merged{.index = term->index};
    CompensatedSum sum;
    for (; term != terms.end() && term->index == merged.index; ++term) {
      sum.add(term->weight);
      merged.rounding += term->rounding;
    }
    merged.weight = sum.value();
    if (std::abs(merged.weight) > merged.rounding) *kept++ = merged;
  }
  terms.erase(kept, terms.end());
}

/// A constant beyond the largest weight moves to the bounds, so that `x <= infinity` is no bound at all.
void add_constant(Constraint& constraint, double constant) {
  if (std::abs(constant) <= largest_weight) {
    constraint.constant.sum.add(constant);
    constraint.constant.rounding += rounding_of(constant);
    return;
  }
  require(!std::isnan(constant), "a constraint has a constant that is not a number");
  for (double* bound : {&constraint.lower, &constraint.upper}) {
    if (!std::isinf(*bound)) *bound -= constant;
  }
}

}  // namespace

bool Answer::feasible() const {
  return std::ranges::all_of(violations, [](double miss) { return miss == 0; });
}

Index Model::add_variables(Index count, Bounds bounds) {
  require(count >= 0, "count is {}; it must not be negative", count);
  require(bounds.lower <= bounds.upper, "the lower bound {} is above the upper bound {}", bounds.lower, bounds.upper);
  require(bounds.lower >= -largest_bound && bounds.upper <= largest_bound,
          "the bounds are {} and {}; they must lie within 2^31 of 0", bounds.lower, bounds.upper);
  ising::check_variable_count(count);
  const Index first = variables();
  ising::check_variable_count(first + count);
  linear_.resize(first + count);
  bounds_.resize(first + count, bounds);
  return first;
}

void Model::check_variable(Index variable, Index term) const {
  require(variable >= 0 && variable < variables(), "term {} has variable {}, but the model has {} variables", term,
          variable, variables());
}

void Model::check_variables(std::span<const Index> variables) const {
  for (Index term = 0; term < std::ssize(variables); ++term) check_variable(variables[term], term);
}

Model::Factors Model::factors_of(const Monomials& terms, Index term) const {
  Factors found;
  for (const Index factor : terms.factors.subspan(term * terms.degree, terms.degree)) {
    if (factor == Monomials::no_factor) continue;
    check_variable(factor, term);
    require(found.degree < 2, "term {} is a product of three or more variables; a model is quadratic at most", term);
    found.variables[found.degree++] = factor;
  }
  return found;
}

void Model::add_objective(const Monomials& terms) {
  for (Index term = 0; term < std::ssize(terms.weights); ++term) {
    (void)factors_of(terms, term);
    check_weight(terms.weights[term], term);
  }
  for (Index term = 0; term < std::ssize(terms.weights); ++term) {
    const auto [degree, variables] = factors_of(terms, term);
    const double weight = terms.weights[term];
    if (degree < 2) {
      (degree == 0 ? offset_ : linear_[variables[0]]) += weight;
    } else if (weight != 0) {
      quadratic_.push_back({static_cast<std::int32_t>(variables[0]), static_cast<std::int32_t>(variables[1]), weight});
    }
  }
}

Index Model::add_constraints(std::span<const double> lower, std::span<const double> upper, std::span<const Index> rows,
                             const Monomials& terms) {
  std::vector<Constraint> added(lower.size());
  for (std::size_t row = 0; row < added.size(); ++row) added[row] = {{}, {}, lower[row], upper[row]};
  for (Index term = 0; term < std::ssize(terms.weights); ++term) {
    const Index row = rows.empty() ? 0 : rows[term];
    require(row >= 0 && row < std::ssize(added), "term {} belongs to constraint {}, but {} are being added", term, row,
            added.size());
    const auto [degree, variables] = factors_of(terms, term);
    const double weight = terms.weights[term];
    if (degree == 0) {
      add_constant(added[row], weight);
      continue;
    }
    check_weight(weight, term);
    require(degree == 1 || weight == 0, "the constraint has a product of variables; constraints must be linear");
    added[row].terms.push_back({variables[0], weight, rounding_of(weight)});
  }
  for (Constraint& constraint : added) {
    const double crossing = constraint.lower - constraint.upper;
    require(crossing <= constraint.lower_rounding + constraint.upper_rounding && constraint.lower <= largest_weight &&
                constraint.upper >= -largest_weight,
            "no value lies between a constraint's bounds, {} and {}", constraint.lower, constraint.upper);
    // Bounds such as 0.1 + 0.2 and 0.3 were meant to be equal.
    if (crossing > 0) {
      std::swap(constraint.lower, constraint.upper);
      std::swap(constraint.lower_rounding, constraint.upper_rounding);
    }
    merge_like_terms(constraint.terms);
  }
  const Index first = std::ssize(constraints_);
  constraints_.insert(constraints_.end(), std::move_iterator(added.begin()), std::move_iterator(added.end()));
  return first;
}

void Model::add_linear(std::span<const Index> variables, std::span<const double> weights, double offset) {
  require(std::abs(offset) <= largest_weight, "the offset is {}; it must be finite", offset);
  check_variables(variables);
  add_objective({.degree = 1, .factors = variables, .weights = weights});
  offset_ += offset;
}

void Model::add_quadratic(std::span<const Index> rows, std::span<const Index> columns,
                          std::span<const double> weights) {
  check_variables(rows);
  check_variables(columns);
  std::vector<Index> factors;
  for (std::size_t term = 0; term < rows.size(); ++term) factors.insert(factors.end(), {rows[term], columns[term]});
  add_objective({.degree = 2, .factors = factors, .weights = weights});
}

Index Model::add_constraint(std::span<const Index> variables, std::span<const double> weights, double lower,
                            double upper) {
  check_variables(variables);
  return add_constraints({&lower, 1}, {&upper, 1}, {}, {.degree = 1, .factors = variables, .weights = weights});
}

Answer Model::evaluate(std::vector<Index> values) const {
  require(std::ssize(values) == variables(), "there are {} values, but the model has {} variables", values.size(),
          variables());
  const auto value = [&](Index variable) { return static_cast<double>(values[variable]); };
  CompensatedSum objective;
  objective.add(offset_);
  for (Index i = 0; i < variables(); ++i) {
    require(values[i] >= bounds_[i].lower && values[i] <= bounds_[i].upper,
            "variable {} is {}; it must be from {} to {}", i, values[i], bounds_[i].lower, bounds_[i].upper);
    objective.add_product(linear_[i], value(i));
  }
  // A square such as (x - 1e8)^2 is a small difference of large terms, so no product may be rounded.
  for (const auto& [row, column, weight] : quadratic_) {
    const double part = weight * value(row);
    objective.add_product(part, value(column));
    objective.add(std::fma(weight, value(row), -part) * value(column));
  }

  std::vector<double> violations;
  violations.reserve(constraints_.size());
  for (const Constraint& row : constraints_) violations.push_back(row.violation(row.activity(values)));
  return {.values = std::move(values), .objective = objective.value(), .violations = std::move(violations)};
}

}  // namespace libgpu::optimize
