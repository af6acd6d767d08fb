#include "libgpu/ising/modelling/program.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"

namespace libgpu::ising {
namespace {

constexpr Index largest_bound = Index{1} << 31;
/// Its square, times the square of any bound, stays far within float64.
constexpr double largest_weight = 1e100;
constexpr double relative_tolerance = 1e-9;

void check_weight(double weight, Index term) {
  require(std::abs(weight) <= largest_weight, "the weight of term {} is {}; it must be finite, and within {} of 0",
          term, weight, largest_weight);
}

}  // namespace

bool Answer::feasible() const {
  return std::ranges::all_of(violations, [](double miss) { return miss == 0; });
}

Index Program::add_variables(Index count, Bounds bounds) {
  require(count >= 0, "count is {}; it must not be negative", count);
  require(bounds.lower <= bounds.upper, "the lower bound {} is above the upper bound {}", bounds.lower, bounds.upper);
  require(bounds.lower >= -largest_bound && bounds.upper <= largest_bound,
          "the bounds are {} and {}; they must lie within 2^31 of 0", bounds.lower, bounds.upper);
  check_variable_count(count);
  const Index first = variables();
  check_variable_count(first + count);
  linear_.resize(first + count);
  bounds_.resize(first + count, bounds);
  return first;
}

std::vector<Coefficient> Program::checked(std::span<const Index> variables, std::span<const double> weights) const {
  std::vector<Coefficient> terms;
  for (Index term = 0; term < std::ssize(variables); ++term) {
    require(variables[term] >= 0 && variables[term] < this->variables(),
            "term {} has variable {}, but the model has {} variables", term, variables[term], this->variables());
    check_weight(weights[term], term);
    terms.push_back({variables[term], weights[term]});
  }
  return terms;
}

void Program::add_linear(std::span<const Index> variables, std::span<const double> weights, double offset) {
  require(std::abs(offset) <= largest_weight, "the offset is {}; it must be finite", offset);
  for (const auto& [variable, weight] : checked(variables, weights)) linear_[variable] += weight;
  offset_ += offset;
}

void Program::add_quadratic(std::span<const Index> rows, std::span<const Index> columns,
                            std::span<const double> weights) {
  const std::vector<Term> terms = terms_from_arrays(variables(), rows, columns, weights);
  for (Index term = 0; term < std::ssize(terms); ++term) check_weight(terms[term].weight, term);
  quadratic_.insert(quadratic_.end(), terms.begin(), terms.end());
}

Index Program::add_constraint(std::span<const Index> variables, std::span<const double> weights, double lower,
                              double upper) {
  require(lower <= upper && lower <= largest_weight && upper >= -largest_weight,
          "the constraint's bounds are {} and {}, and no number lies between them", lower, upper);
  std::vector<Coefficient> given = checked(variables, weights);
  std::ranges::stable_sort(given, {}, &Coefficient::index);
  Constraint constraint{.terms = {}, .lower = lower, .upper = upper};
  for (const Coefficient& term : given) {
    if (constraint.terms.empty() || constraint.terms.back().index != term.index)
      constraint.terms.push_back({term.index});
    constraint.terms.back().weight += term.weight;
  }
  std::erase_if(constraint.terms, [](const Coefficient& term) { return term.weight == 0; });

  if (!std::ranges::all_of(constraint.terms, [](double w) { return w == std::floor(w); }, &Coefficient::weight)) {
    for (const auto& [variable, weight] : constraint.terms) {
      const auto reach = static_cast<double>(std::max(-bounds_[variable].lower, bounds_[variable].upper));
      constraint.tolerance = std::max(constraint.tolerance, relative_tolerance * std::abs(weight) * reach);
    }
  }
  constraints_.push_back(std::move(constraint));
  return std::ssize(constraints_) - 1;
}

Answer Program::evaluate(std::vector<Index> values) const {
  require(std::ssize(values) == variables(), "there are {} values, but the model has {} variables", values.size(),
          variables());
  const auto value = [&](Index variable) { return static_cast<double>(values[variable]); };
  double objective = offset_;
  for (Index i = 0; i < variables(); ++i) {
    require(values[i] >= bounds_[i].lower && values[i] <= bounds_[i].upper,
            "variable {} is {}; it must be from {} to {}", i, values[i], bounds_[i].lower, bounds_[i].upper);
    objective += linear_[i] * value(i);
  }
  for (const auto& [row, column, weight] : quadratic_) objective += weight * value(row) * value(column);

  std::vector<double> violations;
  for (const Constraint& constraint : constraints_) {
    double sum = 0;
    for (const auto& [variable, weight] : constraint.terms) sum += weight * value(variable);
    violations.push_back(constraint.violation(sum));
  }
  return {.values = std::move(values), .objective = objective, .violations = std::move(violations)};
}

}  // namespace libgpu::ising
