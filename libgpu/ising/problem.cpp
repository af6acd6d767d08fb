#include "libgpu/ising/problem.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu::ising {

std::string_view name_of(Kind kind) {
  switch (kind) {
    case Kind::maxcut: return "maxcut";
    case Kind::qubo: return "qubo";
    default: return "ising";
  }
}

Sense usual_sense(Kind kind) { return kind == Kind::maxcut ? Sense::maximize : Sense::minimize; }

bool Problem::mirror_symmetric() const {
  return kind != Kind::qubo && std::ranges::all_of(linear, [](double term) { return term == 0; });
}

const char* Problem::formula() const {
  if (kind == Kind::maxcut) return "the weight of the cut edges";
  if (kind == Kind::qubo) return "x'Qx";
  return negated ? "sum J s s + sum h s" : "-s'Js/2 - h's";
}

double Problem::pair_factor() const {
  switch (kind) {
    case Kind::maxcut: return -0.5;
    case Kind::qubo: return 1;
    default: return -1;
  }
}

SpinForm Problem::spin_form() const {
  // A QUBO's x is (1 + s) / 2, and an edge is cut by (1 - s s) / 2.
  const bool binary = kind == Kind::qubo;
  SpinForm form{.constant = offset, .factor = -cost_sign() * pair_factor() / (binary ? 4 : 1), .fields = {}};
  for (Index i = 0; i < variables(); ++i) {
    const double row = couplings.summary().rows[i].sum;
    form.fields.push_back(-cost_sign() * (binary ? ((2 * linear[i]) + row) / 4 : linear_factor() * linear[i]));
    if (binary) form.constant += (linear[i] / 2) + (row / 8);
    if (kind == Kind::maxcut) form.constant += row / 4;
  }
  form.constant *= cost_sign();
  return form;
}

void Problem::spins_to_values(Assignment& spins) const {
  for (std::int8_t& value : spins) value = std::max(value, low());
}

double Problem::objective(std::span<const std::int8_t> values, SimdLevel level, int threads) const {
  // A cut is summed over its own edges, from each vertex on one side to those on the other, so nothing cancels.
  const bool cut = kind == Kind::maxcut;
  std::vector<std::int16_t> partners(values.size());
  std::ranges::transform(values, partners.begin(), [&](std::int8_t v) { return cut ? (v == values[0] ? 0 : 1) : v; });
  std::vector<double> sums(values.size());
  couplings.multiply(partners, sums, level, threads);

  double pair_sum = 0;
  double linear_sum = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    pair_sum += sums[i] * (cut ? 1 - partners[i] : partners[i]);
    linear_sum += linear[i] * values[i];
  }
  return offset + ((cut ? pair_sum : pair_factor() * pair_sum / 2) + (linear_factor() * linear_sum));
}

void Problem::check_assignment(std::span<const std::int8_t> values, std::string_view what) const {
  require(std::ssize(values) == variables(), "{} has {} values, but the problem has {} variables", what, values.size(),
          variables());
  for (std::size_t i = 0; i < values.size(); ++i) {
    require(values[i] == 1 || values[i] == low(), "{} holds {} at index {}; a {} variable is {} or 1", what,
            int{values[i]}, i, name_of(kind), int{low()});
  }
}

void check_variable_count(Index variables) {
  require(variables >= 0, "variables is {}; it must not be negative", variables);
  constexpr double least_bytes_each = 128;
  require_host_memory(static_cast<double>(variables) * least_bytes_each, fmt::format("{} variables", variables));
  require(variables < std::numeric_limits<std::int32_t>::max(), "{} variables are more than the limit of 2^31 - 2",
          variables);
}

Problem make_problem(Kind kind, Sense sense, Couplings couplings, std::vector<double> linear, double offset) {
  if (linear.empty()) linear.resize(couplings.size());
  require(std::ssize(linear) == couplings.size(), "there are {} linear terms for {} variables", linear.size(),
          couplings.size());
  require(std::isfinite(offset), "the offset is {}; it must be finite", offset);
  double magnitude = std::abs(offset);
  for (Index i = 0; i < couplings.size(); ++i) {
    require(std::isfinite(linear[i]), "linear term {} is {}; it must be finite", i, linear[i]);
    magnitude += std::abs(linear[i]) + couplings.summary().rows[i].magnitudes;
  }
  require(std::isfinite(4 * magnitude), "the coefficients are so large that the objective overflows float64");
  Problem problem;
  problem.kind = kind;
  problem.sense = sense;
  problem.couplings = std::move(couplings);
  problem.linear = std::move(linear);
  problem.offset = offset;
  return problem;
}

std::vector<Term> terms_from_arrays(Index variables, std::span<const Index> rows, std::span<const Index> columns,
                                    std::span<const double> weights) {
  require_host_memory(static_cast<double>(rows.size()) * sizeof(Term), "the terms");
  std::vector<Term> terms(rows.size());
  for (std::size_t at = 0; at < terms.size(); ++at) {
    const double weight = weights.empty() ? 1 : weights[at];
    require(std::min(rows[at], columns[at]) >= 0 && std::max(rows[at], columns[at]) < variables,
            "term {} joins variables {} and {}, but they run from 0 to {}", at, rows[at], columns[at], variables - 1);
    require(std::isfinite(weight), "the weight of term {} is {}; it must be finite", at, weight);
    terms[at] = {static_cast<std::int32_t>(rows[at]), static_cast<std::int32_t>(columns[at]), weight};
  }
  return terms;
}

Problem problem_from_terms(Kind kind, Sense sense, Index variables, std::vector<Term> terms, std::vector<double> linear,
                           double offset) {
  check_variable_count(variables);
  if (linear.empty()) linear.resize(variables);
  const auto diagonal = std::ranges::partition(terms, [](const Term& term) { return term.row != term.column; });
  if (kind != Kind::maxcut) {
    std::ranges::sort(diagonal, {}, [](const Term& term) { return std::tie(term.row, term.weight); });
    for (const Term& term : diagonal) linear.at(term.row) += term.weight;
  }
  terms.erase(diagonal.begin(), diagonal.end());
  return make_problem(kind, sense, Couplings(variables, std::move(terms)), std::move(linear), offset);
}

}  // namespace libgpu::ising
