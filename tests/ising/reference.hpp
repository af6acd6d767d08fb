// Problems written out plainly, and the slow, obvious way to evaluate and solve them.
#pragma once

#include <cstdint>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

enum class Weights : std::uint8_t { ones, signs, small_integers, large_integers, reals };

struct PlainProblem {
  Kind kind = Kind::ising;
  Sense sense = Sense::minimize;
  Index variables = 0;
  std::vector<Term> terms;  ///< No loops.
  std::vector<double> linear;
  double offset = 0;

  [[nodiscard]] Problem build() const { return problem_from_terms(kind, sense, variables, terms, linear, offset); }
  /// Straight from the definitions in ising.h.
  [[nodiscard]] double objective(const Assignment& values) const;
  /// Bit i set is variable i at 1.
  [[nodiscard]] Assignment assignment(std::uint64_t bits) const;
  /// The objectives of all assignments, best first, with one of each mirror pair where those are alike.
  [[nodiscard]] std::vector<double> brute_force() const;
};

/// An Ising problem with about `degree` neighbours for each variable, and fields if `with_linear`.
PlainProblem random_problem(Index variables, double degree, Weights weights, bool with_linear, std::uint64_t seed);

}  // namespace libgpu::ising
