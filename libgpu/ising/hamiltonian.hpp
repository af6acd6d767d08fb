// A problem as the kernels see it: minimise E = -s'Js / 2 - h's over spins, in units that suit float32.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

/// J is the problem's weights, with the sign that its kind and sense ask for, divided by unit(). It borrows the
/// problem and copies no coupling.
class Hamiltonian {
 public:
  explicit Hamiltonian(const Problem& problem);

  [[nodiscard]] Index spins() const { return couplings_.size(); }
  [[nodiscard]] const Couplings& couplings() const { return couplings_; }
  /// h.
  [[nodiscard]] const std::vector<float>& fields() const { return fields_; }
  /// The weights' greatest common divisor if they have one, else the largest of them.
  [[nodiscard]] double unit() const { return std::abs(divisor_); }
  /// Whether every entry of J is an integer that float32 holds exactly.
  [[nodiscard]] bool integral() const { return integral_; }
  /// The largest magnitude in J.
  [[nodiscard]] double largest() const { return largest_; }
  /// The largest sum of magnitudes in a row of J.
  [[nodiscard]] double largest_row_sum() const { return largest_row_sum_; }

  [[nodiscard]] bool has_fields() const { return has_fields_; }

  /// A change of the problem's cost, as one of energy.
  [[nodiscard]] double in_energy(double cost) const { return cost / cost_unit_; }
  /// The energy of spins that have this cost, with the slack that the kernels' rounding needs.
  [[nodiscard]] double energy_at(double cost) const;

  /// The entry of J for a weight.
  [[nodiscard]] double coupling(double weight) const {
    const double scaled = weight / divisor_;
    return integral_ ? nearest_integer(scaled) : scaled;
  }
  /// What a weight is divided by to give J.
  [[nodiscard]] double divisor() const { return divisor_; }

  /// Calls visit(column, J) for each coupling of `row`.
  template <class Visit>
  void for_each_in_row(Index row, const Visit& visit) const {
    couplings_.for_each_in_row(row, [&](Index column, double weight) { visit(column, coupling(weight)); });
  }

 private:
  const Couplings& couplings_;
  std::vector<float> fields_;
  double divisor_ = 1;
  bool integral_ = true;
  bool has_fields_ = false;
  double cost_unit_ = 1;
  double cost_at_zero_ = 0;
  double largest_ = 0;
  double largest_row_sum_ = 0;
};

/// J by rows, in float32.
struct SparseRows {
  /// With an `order`, spin order[i] is renumbered i.
  explicit SparseRows(const Hamiltonian& hamiltonian, std::span<const std::int32_t> order = {});

  std::vector<Index> starts{0};
  std::vector<std::int32_t> columns;
  std::vector<float> weights;
};

}  // namespace libgpu::ising
