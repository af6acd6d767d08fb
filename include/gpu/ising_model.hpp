// Integer variables and constraints, for C++20. core.hpp states the conventions, and ising_model.h documents each call.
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
  Expression(double constant = 0) : constant_(constant) {}                    // NOLINT(*-explicit-*)
  Expression(Variable variable) : variables_{variable.index}, weights_{1} {}  // NOLINT(*-explicit-*)

  Expression& operator+=(const Expression& other) { return add(1, other); }
  Expression& operator-=(const Expression& other) { return add(-1, other); }
  Expression& operator*=(const Expression& other) {
    detail::require(degree() + other.degree() <= 2, "a product has a degree above two");
    Expression product;
    product.add(other.constant_, *this).add(constant_, other).constant_ = constant_ * other.constant_;
    for (std::size_t i = 0; i < variables_.size(); ++i) {
      for (std::size_t j = 0; j < other.variables_.size(); ++j) {
        product.rows_.push_back(variables_[i]);
        product.columns_.push_back(other.variables_[j]);
        product.pair_weights_.push_back(weights_[i] * other.weights_[j]);
      }
    }
    return *this = std::move(product);
  }

 private:
  friend class Model;

  [[nodiscard]] int degree() const { return rows_.empty() ? static_cast<int>(!variables_.empty()) : 2; }

  Expression& add(double factor, const Expression& other) {
    if (factor == 0) return *this;
    // By position, since `other` may be this.
    const auto append = [](auto& to, const auto& from, auto scale) {
      for (std::size_t i = 0, count = from.size(); i < count; ++i) to.push_back(scale * from[i]);
    };
    constant_ += factor * other.constant_;
    append(variables_, other.variables_, 1);
    append(weights_, other.weights_, factor);
    append(rows_, other.rows_, 1);
    append(columns_, other.columns_, 1);
    append(pair_weights_, other.pair_weights_, factor);
    return *this;
  }

  double constant_ = 0;
  std::vector<Index> variables_;
  std::vector<double> weights_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  std::vector<double> pair_weights_;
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
    check(gpu_ising_model_add_quadratic(get(), std::ssize(e.rows_), e.rows_.data(), e.columns_.data(),
                                        e.pair_weights_.data()));
    check(gpu_ising_model_add_linear(get(), std::ssize(e.variables_), e.variables_.data(), e.weights_.data(),
                                     e.constant_));
  }

  /// Returns its place among an answer's violations.
  Index add_constraint(const Constraint& constraint) {
    const Expression& sum = constraint.sum;
    detail::require(sum.degree() < 2, "a constraint must be linear");
    Index index = 0;
    check(gpu_ising_model_add_constraint(get(), std::ssize(sum.variables_), sum.variables_.data(), sum.weights_.data(),
                                         constraint.lower - sum.constant_, constraint.upper - sum.constant_, &index));
    return index;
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
  /// From a solution of that problem.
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
