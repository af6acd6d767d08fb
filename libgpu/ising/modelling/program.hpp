// An integer program in the user's own terms: bounded variables, a quadratic objective and linear constraints.
#pragma once

#include <span>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

struct Bounds {
  Index lower = 0;
  Index upper = 0;
};

struct Coefficient {
  Index index = 0;
  double weight = 0;
};

struct Constraint {
  std::vector<Coefficient> terms;  ///< One for each variable that it has, in order.
  double lower = 0;
  double upper = 0;
  double tolerance = 0;

  /// By how much a sum misses the bounds; 0 within the tolerance.
  [[nodiscard]] double violation(double sum) const {
    const double miss = sum < lower ? lower - sum : sum - upper;
    return miss > tolerance ? miss : 0;
  }
};

struct Answer {
  std::vector<Index> values;
  double objective = 0;
  std::vector<double> violations;

  [[nodiscard]] bool feasible() const;
};

/// Each call checks all of its arguments before it adds any.
class Program {
 public:
  explicit Program(Sense sense) : sense_(sense) {}

  /// These two return the number of the first thing that they add.
  Index add_variables(Index count, Bounds bounds);
  Index add_constraint(std::span<const Index> variables, std::span<const double> weights, double lower, double upper);
  void add_linear(std::span<const Index> variables, std::span<const double> weights, double offset);
  void add_quadratic(std::span<const Index> rows, std::span<const Index> columns, std::span<const double> weights);

  [[nodiscard]] Answer evaluate(std::vector<Index> values) const;

  [[nodiscard]] Sense sense() const { return sense_; }
  [[nodiscard]] double cost_sign() const { return sense_ == Sense::minimize ? 1 : -1; }
  [[nodiscard]] Index variables() const { return std::ssize(bounds_); }
  [[nodiscard]] const std::vector<Bounds>& bounds() const { return bounds_; }
  [[nodiscard]] const std::vector<double>& linear() const { return linear_; }
  /// As they were given, so a pair may have several.
  [[nodiscard]] const std::vector<Term>& quadratic() const { return quadratic_; }
  [[nodiscard]] double offset() const { return offset_; }
  [[nodiscard]] const std::vector<Constraint>& constraints() const { return constraints_; }

 private:
  [[nodiscard]] std::vector<Coefficient> checked(std::span<const Index> variables,
                                                 std::span<const double> weights) const;

  Sense sense_;
  std::vector<Bounds> bounds_;
  std::vector<double> linear_;
  std::vector<Term> quadratic_;
  double offset_ = 0;
  std::vector<Constraint> constraints_;
};

}  // namespace libgpu::ising
