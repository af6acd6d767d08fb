#include "libgpu/ising/hamiltonian.hpp"

#include <algorithm>

#include "libgpu/core/host_memory.hpp"

namespace libgpu::ising {
namespace {

constexpr double largest_exact_float = 0x1p24;

/// True for weights such as 0.1, 0.2 and 0.3, which are multiples of the smallest only to rounding.
bool all_multiples_of(const Couplings& couplings, double unit) {
  bool all = true;
  for (Index row = 0; all && row < couplings.size(); ++row) {
    couplings.for_each_in_row(row, [&](Index /*column*/, double weight) {
      const double ratio = weight / unit;
      all = all && std::abs(ratio - nearest_integer(ratio)) <= 1e-13 * std::abs(ratio);
    });
  }
  return all;
}

}  // namespace

Hamiltonian::Hamiltonian(const Problem& problem) : couplings_(problem.couplings) {
  const Couplings::Summary& found = couplings_.summary();
  double unit = 0;
  if (couplings_.pairs() == 0) {
    for (const double term : problem.linear) unit = std::max(unit, std::abs(term));
    if (unit == 0) unit = 1;
  } else {
    unit = found.integers ? static_cast<double>(found.common_divisor) : found.smallest;
    integral_ = found.largest / unit <= largest_exact_float && (found.integers || all_multiples_of(couplings_, unit));
    if (!integral_) unit = found.largest;
  }
  const SpinForm form = problem.spin_form();
  divisor_ = std::copysign(unit, form.factor);
  cost_unit_ = unit * std::abs(form.factor);
  cost_at_zero_ = form.constant;
  largest_ = std::abs(coupling(found.largest));
  for (const Couplings::Row& row : found.rows) largest_row_sum_ = std::max(largest_row_sum_, row.magnitudes / unit);

  // A field beyond its row of couplings already decides its spin, so capping it far above that changes no optimum.
  const double cap = 1024 * (largest_row_sum_ + 1);
  for (const double field : form.fields) {
    fields_.push_back(static_cast<float>(std::clamp(in_energy(field), -cap, cap)));
    cost_at_zero_ -= std::max(0.0, std::abs(field) - (cap * cost_unit_));
    has_fields_ = has_fields_ || fields_.back() != 0;
  }
}

double Hamiltonian::energy_at(double cost) const {
  const double energy = in_energy(cost - cost_at_zero_);
  return energy + (std::abs(energy) * (integral_ && !has_fields_ ? 1e-12 : 1e-7));
}

SparseRows::SparseRows(const Hamiltonian& hamiltonian, std::span<const std::int32_t> order) {
  std::vector<std::int32_t> number(order.size());
  for (std::size_t i = 0; i < order.size(); ++i) number[order[i]] = static_cast<std::int32_t>(i);
  const Index entries = 2 * hamiltonian.couplings().pairs();
  require_host_memory(8 * static_cast<double>(entries + hamiltonian.spins()), "the couplings");
  starts.reserve(hamiltonian.spins() + 1);
  columns.reserve(entries);
  weights.reserve(entries);
  for (Index row = 0; row < hamiltonian.spins(); ++row) {
    hamiltonian.for_each_in_row(order.empty() ? row : order[row], [&](Index column, double coupling) {
      columns.push_back(order.empty() ? static_cast<std::int32_t>(column) : number[column]);
      weights.push_back(static_cast<float>(coupling));
    });
    starts.push_back(std::ssize(columns));
  }
}

}  // namespace libgpu::ising
