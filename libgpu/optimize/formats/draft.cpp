#include "libgpu/optimize/formats/draft.hpp"

#include <algorithm>
#include <utility>

#include "libgpu/io/records.hpp"

namespace libgpu::optimize::formats {

std::string unused_name(const std::string& name, const NameIndex& taken) {
  std::string unused = name;
  for (std::size_t number = taken.size(); taken.contains(unused); ++number) unused = fmt::format("{}_{}", name, number);
  return unused;
}

Index Draft::variable(std::string_view name, Variable fresh) {
  if (const auto found = find_variable(name)) return *found;
  variables.push_back(fresh);
  names.emplace_back(name);
  return index_[names.back()] = std::ssize(variables) - 1;
}

std::optional<Index> Draft::find_variable(std::string_view name) const {
  const auto found = index_.find(name);
  return found == index_.end() ? std::nullopt : std::optional(found->second);
}

void Draft::number_variables(Index count) {
  while (std::ssize(variables) < count) variable(fmt::format("x{}", variables.size() + 1), {});
}

void Draft::make_binary(Index variable) {
  variables[variable] = {std::max(variables[variable].lower, 0.0), std::min(variables[variable].upper, 1.0), true};
}

Index Draft::add_row(Row row) {
  rows.push_back(std::move(row));
  return std::ssize(rows) - 1;
}

void Draft::add_term(Index row, std::span<const Index> factors, double weight) {
  Polynomials& to = row == objective ? objective_ : terms_;
  for (const Index factor : factors) to.factors.push_back(factor);
  to.starts.push_back(std::ssize(to.factors));
  to.weights.push_back(weight);
  if (row != objective) to.rows.push_back(row);
}

void Draft::scale_terms(Index row, Index first, double factor) {
  for (double& weight : std::span((row == objective ? objective_ : terms_).weights).subspan(first)) weight *= factor;
}

void Draft::copy_terms(std::span<const Index> copies) {
  for (std::size_t term = 0, count = terms_.weights.size(); term < count; ++term) {
    if (copies[terms_.rows[term]] < 0) continue;
    const std::span<const Index> factors = terms_.factors_of(term);
    add_term(copies[terms_.rows[term]], std::vector(factors.begin(), factors.end()), terms_.weights[term]);
  }
}

std::vector<Interval> Draft::row_ranges() const {
  std::vector<Interval> ranges(rows.size());
  for (std::size_t term = 0; term < terms_.weights.size(); ++term) {
    Interval product{terms_.weights[term], terms_.weights[term]};
    for (const Index factor : terms_.factors_of(term))
      product = times(product, {variables[factor].lower, variables[factor].upper});
    ranges[terms_.rows[term]].low += product.low;
    ranges[terms_.rows[term]].high += product.high;
  }
  return ranges;
}

void Draft::check_variables() {
  constexpr double largest_integer = 0x1p53;
  Index widened = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    auto& [lower, upper, integer] = variables[i];
    if (integer && lower < -largest_integer) widened += std::isfinite(std::exchange(lower, -HUGE_VAL)) ? 1 : 0;
    if (integer && upper > largest_integer) widened += std::isfinite(std::exchange(upper, HUGE_VAL)) ? 1 : 0;
    const bool empty = integer && std::ceil(lower - rounding_of(lower)) > upper + rounding_of(upper);
    if (lower > upper || empty || lower == HUGE_VAL || upper == -HUGE_VAL) {
      fail(Status::bad_file, "{}: variable {} has no {} from its lower bound {} to its upper bound {}", file_,
           io::quoted(names[i]), integer ? "integer" : "value", lower, upper);
    }
  }
  if (widened > 0) warn(fmt::format("{} bounds of integers lie beyond 2^53, and count as infinite", widened));
}

void Draft::warn(std::string_view message) { warnings_.push_back(fmt::format("{}: {}", file_, message)); }

ModelFile Draft::finish(std::string_view format) && {
  check_variables();
  index_ = {};
  Model model(sense);
  model.add_variables(variables);
  model.name_variables(0, std::move(names));
  model.add_objective(objective_.view());
  objective_ = {};

  std::vector<double> lower;
  std::vector<double> upper;
  std::vector<double> weights;
  std::vector<std::string> row_names;
  for (Row& row : rows) {
    lower.push_back(row.lower);
    upper.push_back(row.upper);
    weights.push_back(row.weight);
    row_names.push_back(std::move(row.name));
  }
  rows = {};
  model.add_constraints(lower, upper, terms_.rows, terms_.view());
  model.soften(0, weights, false);
  model.name_constraints(0, std::move(row_names));
  return {std::move(model), std::string(format), std::move(warnings_)};
}

}  // namespace libgpu::optimize::formats
