// A problem in the user's own terms, and its objective.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libgpu/ising/couplings.hpp"

namespace libgpu::ising {

/// With w the weight of each pair i < j, l the linear terms, s in {-1, 1} and x in {0, 1}, the objective is the
/// offset plus:
enum class Kind : std::uint8_t {
  maxcut = 1,  ///< sum w [s_i != s_j] + sum l s_i
  qubo = 2,    ///< sum w x_i x_j + sum l x_i
  ising = 3,   ///< -sum w s_i s_j - sum l s_i
};

enum class Sense : std::uint8_t { minimize = 1, maximize = 2 };

std::string_view name_of(Kind kind);
/// Max-Cut is maximised; the others are minimised.
Sense usual_sense(Kind kind);

/// One value for each variable: 0 or 1 for a QUBO, else -1 or 1.
using Assignment = std::vector<std::int8_t>;

/// A problem's cost over spins: constant - sum (factor * w) s_i s_j - sum fields s_i.
struct SpinForm {
  double constant = 0;
  double factor = 0;
  std::vector<double> fields;
};

struct Problem {
  Kind kind = Kind::ising;
  Sense sense = Sense::minimize;
  Couplings couplings;
  std::vector<double> linear;
  double offset = 0;

  std::vector<std::string> names;  ///< Empty unless a file named the variables.
  std::string format;              ///< The file format it was read as, if any.
  std::vector<std::string> warnings;
  bool negated = false;  ///< An Ising file had dimod's signs, so the weights and linear terms here are its negatives.

  /// What other ranks need.
  auto tied() { return std::tie(kind, sense, couplings, linear, offset); }

  [[nodiscard]] Index variables() const { return couplings.size(); }
  /// The value of a variable whose spin is down.
  [[nodiscard]] std::int8_t low() const { return kind == Kind::qubo ? 0 : -1; }
  /// The factor that turns the objective into a cost, of which less is better.
  [[nodiscard]] double cost_sign() const { return sense == Sense::minimize ? 1 : -1; }
  /// Whether flipping every spin leaves the objective as it is.
  [[nodiscard]] bool mirror_symmetric() const;

  /// The objective as the user wrote it.
  [[nodiscard]] const char* formula() const;

  /// Up to a constant, the objective is pair_factor() * sum w v_i v_j + linear_factor() * sum l v_i for values v.
  [[nodiscard]] double pair_factor() const;
  [[nodiscard]] double linear_factor() const { return kind == Kind::ising ? -1 : 1; }

  [[nodiscard]] SpinForm spin_form() const;
  /// From spins of -1 and 1 to values, in place.
  void spins_to_values(Assignment& spins) const;

  /// From the original coefficients in float64, which is exact for integers while sums stay under 2^53.
  [[nodiscard]] double objective(std::span<const std::int8_t> values, SimdLevel level = SimdLevel::baseline,
                                 int threads = 1) const;
  /// Refuses the wrong length or a value that the kind does not have. `what` names the vector.
  void check_assignment(std::span<const std::int8_t> values, std::string_view what) const;
};

/// Refuses a count that is negative, beyond 32-bit indices or more than this machine could solve.
void check_variable_count(Index variables);

/// Checks and joins the parts. `linear` is empty or has one entry for each variable.
Problem make_problem(Kind kind, Sense sense, Couplings couplings, std::vector<double> linear, double offset);

/// Checks a caller's arrays. Empty `weights` are all 1.
std::vector<Term> terms_from_arrays(Index variables, std::span<const Index> rows, std::span<const Index> columns,
                                    std::span<const double> weights);

/// From terms within range that each count once. A term (i, i) is a linear term, except that Max-Cut ignores it: no cut
/// has a loop.
Problem problem_from_terms(Kind kind, Sense sense, Index variables, std::vector<Term> terms,
                           std::vector<double> linear = {}, double offset = 0);

}  // namespace libgpu::ising
