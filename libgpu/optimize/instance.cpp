#include "libgpu/optimize/instance.hpp"

#include <algorithm>
#include <cmath>

namespace libgpu::optimize {
namespace {

/// 0 times infinity counts as 0, since a bound of infinity is never reached.
Interval interval_of(const Variable& variable) { return {variable.lower, variable.upper}; }

/// The least of linear * x + square * x^2.
double least_of_parabola(double linear, double square, const Variable& x) {
  if (square == 0) return times({linear, linear}, interval_of(x)).low;
  const auto at = [&](double value) { return value * (linear + (square * value)); };
  if (square < 0) return std::min(at(x.lower), at(x.upper));
  const double vertex = std::clamp(-linear / (2 * square), x.lower, x.upper);
  return at(x.integer ? std::round(vertex) : vertex);
}

}  // namespace

bool Instance::all_binary() const { return permutations.empty() && std::ranges::all_of(variables, &Variable::binary); }

bool Instance::has_continuous() const { return !std::ranges::all_of(variables, &Variable::integer); }

bool Instance::has_soft_rows() const { return !std::ranges::all_of(rows, &Row::hard); }

bool Instance::linear() const {
  return pairs.items.empty() && products.size() == 0 && permutations.empty() &&
         std::ranges::all_of(squares, [](double weight) { return weight == 0; }) &&
         std::ranges::none_of(rows, [](const Row& row) { return row.kind == Row::Kind::squared; });
}

bool Instance::integral(int row) const {
  return std::ranges::all_of(matrix[row], [&](const Entry& entry) {
    return entry.weight == std::floor(entry.weight) &&
           std::ranges::all_of(factors(entry), [&](int variable) { return variables[variable].integer; });
  });
}

double Instance::term(const Entry& entry, std::span<const double> values) const {
  double product = entry.weight;
  for (const int variable : factors(entry)) product *= values[variable];
  return product;
}

double Instance::activity(int row, std::span<const double> values) const {
  double sum = 0;
  for (const Entry& entry : matrix[row]) sum += term(entry, values);
  return sum;
}

Merit Instance::merit(std::span<const double> values) const {
  Merit total{.miss = 0, .cost = offset};
  for (int i = 0; i < size(); ++i) {
    if (values[i] == 0) continue;
    double field = 0;
    for (const auto& [other, weight] : pairs[i]) field += weight * values[other];
    total.cost += values[i] * (costs[i] + (squares[i] * values[i]) + (field / 2));
  }
  for (int row = 0; row < row_count(); ++row) {
    const double sum = activity(row, values);
    total.cost += rows[row].cost(sum);
    const double miss = rows[row].hard() ? rows[row].violation(sum) : 0;
    double allowed = rows[row].tolerance;
    for (const Entry& entry : miss > 0 && rows[row].relative > 0 ? matrix[row] : Range<Entry>{}) {
      allowed += rows[row].relative * std::abs(term(entry, values));
    }
    total.miss += miss > allowed ? miss : 0;
  }
  for (const auto& [cost, number] : permutation_costs) {
    total.cost += cost_sign * cost->value(values.subspan(permutations[number].first));
  }
  return std::isnan(total.miss + total.cost) ? Merit{} : total;
}

double Instance::cutoff(double cost) const {
  constexpr double least_gain = 1e-7;  // Relative, where costs have no steps.
  if (!std::isfinite(cost)) return cost;
  if (cost_step > 0) return std::min(cost - (cost_step * 0.999), std::nextafter(cost, -HUGE_VAL));
  return cost - (least_gain * std::max(std::abs(cost), 1e-3 * cost_scale));
}

Interval Instance::range(const Entry& entry, std::span<const Variable> bounds) const {
  if (entry.index < size()) {
    const double a = entry.weight * bounds[entry.index].lower;
    const double b = entry.weight * bounds[entry.index].upper;
    return {smaller(a, b), larger(a, b)};
  }
  Interval product{entry.weight, entry.weight};
  const Factors all = factors(entry);
  for (std::size_t at = 0; at < all.size(); ++at) {
    Interval factor = interval_of(bounds[all[at]]);
    if (at + 1 < all.size() && all[at + 1] == all[at]) {
      const double nearest = std::clamp(0.0, factor.low, factor.high);
      factor = {nearest * nearest, times(factor, factor).high};
      ++at;
    }
    product = times(product, factor);
  }
  return product;
}

Interval Instance::range(int row, std::span<const Variable> bounds) const {
  Interval sum;
  for (const Entry& entry : matrix[row]) {
    const auto [low, high] = range(entry, bounds);
    sum = {sum.low + low, sum.high + high};
  }
  return sum;
}

double Instance::least_cost(std::span<const Variable> bounds) const {
  if (!permutation_costs.empty()) return -HUGE_VAL;
  double least = offset;
  for (int i = 0; i < size(); ++i) {
    if (bounds[i].lower == 0 && bounds[i].upper == 0) continue;
    least += least_of_parabola(costs[i], squares[i], bounds[i]);
    for (const auto& [other, weight] : pairs[i]) {
      if (other > i) break;
      least += times({weight, weight}, times(interval_of(bounds[i]), interval_of(bounds[other]))).low;
    }
  }
  for (int row = 0; row < row_count(); ++row) {
    if (rows[row].hard()) continue;
    const auto [low, high] = range(row, bounds);
    const double best = rows[row].kind == Row::Kind::objective ? low : std::clamp(rows[row].lower, low, high);
    least += std::isfinite(best) || rows[row].kind == Row::Kind::objective ? rows[row].cost(best) : 0;
  }
  return least;
}

Values plain_values(std::span<const Variable> variables, std::span<const Permutation> permutations) {
  Values values;
  for (const Variable& variable : variables) values.push_back(std::clamp(0.0, variable.lower, variable.upper));
  for (const auto& [first, size] : permutations) std::iota(&values[first], &values[first] + size, 0.0);
  return values;
}

}  // namespace libgpu::optimize
