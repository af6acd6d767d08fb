// An integer program in the user's own terms: bounded variables, a quadratic objective and linear constraints.
#pragma once

#include <span>
#include <vector>

#include "libgpu/ising/problem.hpp"
#include "libgpu/optimize/constraint.hpp"

namespace libgpu::optimize {

using ising::Sense;

struct Bounds {
  Index lower = 0;
  Index upper = 0;
};

/// The terms of one or more polynomials as a caller wrote them: in any order, and with like terms not yet added up.
/// Term t is weights[t] times the variables factors[t * degree] to factors[t * degree + degree - 1].
struct Monomials {
  static constexpr Index no_factor = -1;

  Index degree = 1;
  std::span<const Index> factors;
  std::span<const double> weights;
};

struct Answer {
  std::vector<Index> values;
  double objective = 0;
  std::vector<double> violations;

  [[nodiscard]] bool feasible() const;
};

/// Each call checks all of its arguments before it adds anything.
class Model {
 public:
  explicit Model(Sense sense) : sense_(sense) {}

  /// Returns the number of the first.
  Index add_variables(Index count, Bounds bounds);
  void add_objective(const Monomials& terms);
  /// Adds a constraint for each pair of bounds, and returns the number of the first. Term t belongs to the new
  /// constraint rows[t], or to the first if `rows` is empty.
  Index add_constraints(std::span<const double> lower, std::span<const double> upper, std::span<const Index> rows,
                        const Monomials& terms);

  // The same for terms that all have their factors.
  void add_linear(std::span<const Index> variables, std::span<const double> weights, double offset);
  void add_quadratic(std::span<const Index> rows, std::span<const Index> columns, std::span<const double> weights);
  Index add_constraint(std::span<const Index> variables, std::span<const double> weights, double lower, double upper);

  [[nodiscard]] Answer evaluate(std::vector<Index> values) const;

  [[nodiscard]] Sense sense() const { return sense_; }
  [[nodiscard]] double cost_sign() const { return sense_ == Sense::minimize ? 1 : -1; }
  [[nodiscard]] Index variables() const { return std::ssize(bounds_); }
  [[nodiscard]] const std::vector<Bounds>& bounds() const { return bounds_; }
  [[nodiscard]] const std::vector<double>& linear() const { return linear_; }
  /// As they were given, so a pair may have several.
  [[nodiscard]] const std::vector<ising::Term>& quadratic() const { return quadratic_; }
  [[nodiscard]] double offset() const { return offset_; }
  [[nodiscard]] const std::vector<Constraint>& constraints() const { return constraints_; }

 private:
  /// The variables of one term.
  struct Factors {
    Index degree = 0;
    Index variables[2] = {};
  };

  void check_variable(Index variable, Index term) const;
  void check_variables(std::span<const Index> variables) const;
  [[nodiscard]] Factors factors_of(const Monomials& terms, Index term) const;

  Sense sense_;
  std::vector<Bounds> bounds_;
  std::vector<double> linear_;
  std::vector<ising::Term> quadratic_;
  double offset_ = 0;
  std::vector<Constraint> constraints_;
};

}  // namespace libgpu::optimize
