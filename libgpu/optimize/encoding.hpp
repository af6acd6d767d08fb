// An integer program as a QUBO: its variables in binary, and its constraints as quadratic penalties with slack bits.
#pragma once

#include <span>
#include <vector>

#include "libgpu/optimize/model.hpp"

namespace libgpu::optimize {

/// What a constraint adds to the cost: square * r^2 + slope * r, for its residual r.
struct Penalty {
  double square = 0;
  double slope = 0;
};

/// The variables' bits come first, and then those of the slacks. It borrows the model.
class Encoding {
 public:
  explicit Encoding(const Model& model);

  [[nodiscard]] Index bits() const { return bits_; }
  [[nodiscard]] std::vector<Index> decode(std::span<const std::int8_t> bits) const;
  /// The constraint's sum less its slack and lower bound, in its own steps.
  [[nodiscard]] double residual(Index constraint, std::span<const std::int8_t> bits) const;
  /// Whether its slope may be set: a constraint that allows two neighbouring sums has no slack to follow one.
  [[nodiscard]] bool takes_a_slope(Index constraint) const { return !residuals_[constraint].two_values; }

  /// Large enough that violating a constraint never pays, if its weights are multiples of one step.
  [[nodiscard]] std::vector<Penalty> safe_penalties() const;
  /// Under these, missing a constraint by one of its typical terms costs about what a typical bit can gain.
  [[nodiscard]] std::vector<Penalty> initial_penalties() const;
  [[nodiscard]] ising::Problem to_problem(std::span<const Penalty> penalties) const;

 private:
  struct WeightedBit {
    Index index = 0;
    double weight = 0;
  };
  /// constant + sum weight * bit.
  struct Sum {
    double constant = 0;
    std::vector<WeightedBit> bits;

    [[nodiscard]] double value(std::span<const std::int8_t> values) const;
  };
  struct Residual {
    Sum sum;
    Index own_bits = 0;       ///< How many are not the slack's.
    bool two_values = false;  ///< It may be 0 or 1, and is charged r (r - 1).
  };
  struct Quadratic;

  /// New bits whose sums are exactly the integers from 0 to `range`, times `step`.
  void append_bits(Sum& sum, double range, double step);
  Residual residual_of(const Constraint& constraint);
  [[nodiscard]] Quadratic objective() const;

  const Model& model_;
  Index bits_ = 0;
  std::vector<Sum> variables_;
  std::vector<Residual> residuals_;
};

}  // namespace libgpu::optimize
