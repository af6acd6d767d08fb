#include "tests/ising/reference.hpp"

#include <algorithm>
#include <random>

namespace libgpu::ising {

double PlainProblem::objective(const Assignment& values) const {
  double total = offset;
  for (const auto& [i, j, weight] : terms) {
    if (kind == Kind::maxcut) total += values[i] != values[j] ? weight : 0;
    if (kind == Kind::qubo) total += weight * values[i] * values[j];
    if (kind == Kind::ising) total -= weight * values[i] * values[j];
  }
  for (std::size_t i = 0; i < linear.size(); ++i) total += (kind == Kind::ising ? -1 : 1) * linear[i] * values[i];
  return total;
}

Assignment PlainProblem::assignment(std::uint64_t bits) const {
  Assignment values(variables, kind == Kind::qubo ? 0 : -1);
  for (Index i = 0; i < variables; ++i) {
    if (((bits >> (i % 64)) & 1U) != 0) values[i] = 1;
  }
  return values;
}

std::vector<double> PlainProblem::brute_force() const {
  const bool mirrored = kind != Kind::qubo && linear.empty() && variables > 0;
  std::vector<double> all(std::size_t{1} << (variables - (mirrored ? 1 : 0)));
  for (std::size_t bits = 0; bits < all.size(); ++bits) all[bits] = objective(assignment(bits));
  std::ranges::sort(all);
  if (sense == Sense::maximize) std::ranges::reverse(all);
  return all;
}

PlainProblem random_problem(Index variables, double degree, Weights weights, bool with_linear, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  const auto weight = [&]() -> double {
    switch (weights) {
      case Weights::ones: return -1;
      case Weights::signs: return (2 * between(0, 1)) - 1;
      case Weights::small_integers: return between(-9, 9);
      case Weights::large_integers: return between(-3000, 3000);
      default: return std::normal_distribution()(random);
    }
  };
  PlainProblem problem;
  problem.variables = variables;
  std::geometric_distribution<int> gap(std::min(0.999999, degree / static_cast<double>(variables)));
  const auto next = [&] { return degree >= static_cast<double>(variables) ? 1 : 1 + gap(random); };
  for (int i = 0; i < variables; ++i) {
    for (Index j = i + next(); j < variables; j += next()) {
      problem.terms.push_back({i, static_cast<int>(j), weight()});
    }
    if (with_linear) problem.linear.push_back(weight());
  }
  return problem;
}

}  // namespace libgpu::ising
