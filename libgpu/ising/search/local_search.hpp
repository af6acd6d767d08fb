// Searches on the host, in float64 and on the original coefficients, so they see terms too small for the kernels.
#pragma once

#include <functional>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

/// Returns true once a search should end.
using Stop = std::function<bool()>;

/// An assignment, and what flipping each of its variables would cost.
class Neighbourhood {
 public:
  Neighbourhood(const Problem& problem, Assignment values, SimdLevel simd, int threads = 1);

  [[nodiscard]] std::int8_t flipped(Index variable) const { return values_[variable] == 1 ? problem_.low() : 1; }
  /// The change in cost; negative is better.
  [[nodiscard]] double change(Index variable) const;
  void flip(Index variable);
  [[nodiscard]] const Assignment& values() const { return values_; }

  /// Flips single variables for as long as that helps, or until `stop` says so.
  void descend(const Stop& stop);
  /// Where `other` differs falls into clusters that share no coupling, so each can be judged alone. Takes over those
  /// that do no harm.
  void borrow_from(const Assignment& other);

 private:
  const Problem& problem_;
  SimdLevel simd_;
  Assignment values_;
  std::vector<double> sums_;  ///< The couplings times the values.
  double pair_factor_;
  double linear_factor_;
};

/// The most variables that may be enumerated, which then takes about a quarter of a second.
constexpr Index most_enumerated = 24;

/// The `count` best of all assignments, a mirror image counting as the same one where it is.
std::vector<Assignment> enumerate_best(const Problem& problem, Index count);

}  // namespace libgpu::ising
