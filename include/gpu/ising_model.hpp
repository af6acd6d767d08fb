/// @file
/// Integer variables and constraints, for C++20. core.hpp states the conventions, and ising_model.h documents each
/// call.
#pragma once

#include <algorithm>
#include <limits>

#include "gpu/ising.hpp"

namespace gpu::ising {

struct Variable {
  Index index = 0;
};

/// A polynomial of degree two at most. Build a long one with +=, which appends.
class Expression {
 public:
  Expression(double constant = 0) {  // NOLINT(*-explicit-*)
    if (constant != 0) append(none, none, constant);
  }
  Expression(Variable variable) : degree_(1) {  // NOLINT(*-explicit-*)
    detail::require(variable.index >= 0, "a variable's index is negative");
    append(variable.index, none, 1);
  }

  Expression& operator+=(const Expression& other) { return add(1, other); }
  Expression& operator-=(const Expression& other) { return add(-1, other); }
  Expression& operator*=(const Expression& other) {
    Expression product;
    product.degree_ = weights_.empty() || other.weights_.empty() ? 0 : degree_ + other.degree_;
    detail::require(product.degree_ <= 2, "a product has a degree above two");
    for (std::size_t i = 0; i < weights_.size(); ++i) {
      for (std::size_t j = 0; j < other.weights_.size(); ++j) {
        Index four[] = {factors_[2 * i], factors_[(2 * i) + 1], other.factors_[2 * j], other.factors_[(2 * j) + 1]};
        std::ranges::partition(four, [](Index factor) { return factor != none; });
        product.append(four[0], four[1], weights_[i] * other.weights_[j]);
      }
    }
    return *this = std::move(product);
  }

 private:
  friend class Model;
  static constexpr Index none = -1;

  void append(Index first, Index second, double weight) {
    factors_.push_back(first);
    factors_.push_back(second);
    weights_.push_back(weight);
  }

  Expression& add(double sign, const Expression& other) {
    degree_ = std::max(degree_, other.degree_);
    // By position, since `other` may be this.
    for (std::size_t i = 0, count = other.weights_.size(); i < count; ++i) {
      append(other.factors_[2 * i], other.factors_[(2 * i) + 1], sign * other.weights_[i]);
    }
    return *this;
  }

  // Like terms stay apart here. The library adds them up, and so knows how much rounding is in each sum.
  int degree_ = 0;
  std::vector<Index> factors_;  ///< Two for each term.
  std::vector<double> weights_;
};

inline Expression operator+(Expression a, const Expression& b) { return std::move(a += b); }
inline Expression operator-(Expression a, const Expression& b) { return std::move(a -= b); }
inline Expression operator*(Expression a, const Expression& b) { return std::move(a *= b); }
inline Expression operator-(const Expression& a) { return Expression() - a; }

/// lower <= sum <= upper, for a linear sum.
struct Constraint {
  Expression sum;
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
};

inline Constraint operator<=(const Expression& a, const Expression& b) { return {.sum = a - b, .upper = 0}; }
inline Constraint operator>=(const Expression& a, const Expression& b) { return {.sum = a - b, .lower = 0}; }
inline Constraint operator==(const Expression& a, const Expression& b) {
  return {.sum = a - b, .lower = 0, .upper = 0};
}

struct Answer {
  double objective = 0;
  std::vector<Index> values{};
  std::vector<double> violations{};  ///< One for each constraint; 0 where it holds.

  [[nodiscard]] bool feasible() const {
    return std::ranges::all_of(violations, [](double miss) { return miss == 0; });
  }
  [[nodiscard]] Index operator[](Variable variable) const { return values.at(variable.index); }
};

class Model : public detail::Owner<gpu_ising_model> {
 public:
  explicit Model(Sense sense = Sense::minimize)
      : Owner(detail::create<gpu_ising_model>(gpu_ising_model_create, detail::code(sense))) {}

  [[nodiscard]] gpu_ising_model_info info() const {
    return detail::filled<gpu_ising_model_info>(gpu_ising_model_get_info, get());
  }

  std::vector<Variable> add_variables(Index count, Index lower = 0, Index upper = 1) {
    Index next = 0;
    check(gpu_ising_model_add_variables(get(), count, lower, upper, &next));
    std::vector<Variable> added(count);
    for (Variable& variable : added) variable.index = next++;
    return added;
  }
  Variable add_variable(Index lower = 0, Index upper = 1) { return add_variables(1, lower, upper)[0]; }

  void add_objective(const Expression& e) {
    check(gpu_ising_model_add_objective(get(), std::ssize(e.weights_), 2, e.factors_.data(), e.weights_.data()));
  }

  /// Returns its index among an answer's violations.
  Index add_constraint(const Constraint& constraint) { return add_constraints({&constraint, 1}); }
  /// Adds all of them or none, and returns the index of the first.
  Index add_constraints(std::span<const Constraint> constraints) {
    std::vector<double> lower;
    std::vector<double> upper;
    std::vector<Index> rows;
    Expression all;
    for (const Constraint& constraint : constraints) {
      rows.insert(rows.end(), constraint.sum.weights_.size(), std::ssize(lower));
      lower.push_back(constraint.lower);
      upper.push_back(constraint.upper);
      all += constraint.sum;
    }
    Index first = 0;
    check(gpu_ising_model_add_constraints(get(), std::ssize(lower), lower.data(), upper.data(), std::ssize(rows),
                                          rows.data(), 2, all.factors_.data(), all.weights_.data(), &first));
    return first;
  }

  [[nodiscard]] Answer evaluate(std::vector<Index> values) const {
    Answer answer{.values = std::move(values), .violations = std::vector<double>(info().constraints)};
    check(gpu_ising_model_evaluate(get(), answer.values.data(), std::ssize(answer.values), &answer.objective,
                                   answer.violations.data(), std::ssize(answer.violations)));
    return answer;
  }

  [[nodiscard]] Problem to_problem() const {
    return Problem(detail::create<gpu_ising_problem>(gpu_ising_model_to_problem, get()));
  }
  /// Converts a solution of that problem to the model's variables.
  [[nodiscard]] Answer decode(std::span<const std::int8_t> bits) const {
    std::vector<Index> values(info().variables);
    check(gpu_ising_model_decode(get(), bits.data(), std::ssize(bits), values.data(), std::ssize(values)));
    return evaluate(std::move(values));
  }
};

class Answers : public detail::Owner<gpu_ising_answers> {
 public:
  using Owner::Owner;

  [[nodiscard]] gpu_ising_answers_info info() const {
    return detail::filled<gpu_ising_answers_info>(gpu_ising_answers_get_info, get());
  }
  [[nodiscard]] Ending ending() const { return static_cast<Ending>(info().ending); }
  /// The best is at index 0.
  [[nodiscard]] Answer answer(Index index = 0) const {
    const gpu_ising_answers_info sizes = info();
    const auto found = detail::filled<gpu_ising_answer>(gpu_ising_answers_get_answer, get(), index);
    return {.objective = found.objective,
            .values = {found.values, found.values + sizes.variables},
            .violations = {found.violations, found.violations + sizes.constraints}};
  }
};

inline Answers solve(const Context& context, const Model& model, const Options& options = {}) {
  detail::Relay relay(options.monitor);
  const gpu_ising_options given = detail::convert(options, &relay);
  return Answers(relay.create<gpu_ising_answers>(gpu_ising_model_solve, context.get(), model.get(), &given));
}

}  // namespace gpu::ising
