#include "libgpu/ising/model.hpp"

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

Model::Model(const Problem& problem) : couplings_(problem.couplings) {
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
  divisor_ = problem.cost_sign() * problem.pair_factor() < 0 ? unit : -unit;
  largest_ = std::abs(coupling(found.largest));
  for (const Couplings::Row& row : found.rows) largest_row_sum_ = std::max(largest_row_sum_, row.magnitudes / unit);

  // A field beyond its row of couplings already decides its spin, so capping it far above that changes no optimum.
  const double cap = 1024 * (largest_row_sum_ + 1);
  for (Index i = 0; i < spins(); ++i) {
    const double linear = problem.linear[i] * problem.linear_factor() / problem.pair_factor();
    const double field = problem.kind == Kind::qubo ? (2 * linear) + found.rows[i].sum : linear;
    fields_.push_back(static_cast<float>(std::clamp(field / divisor_, -cap, cap)));
  }
}

SparseRows::SparseRows(const Model& model) {
  const Index entries = 2 * model.couplings().pairs();
  require_host_memory(8 * static_cast<double>(entries + model.spins()), "the couplings");
  starts.reserve(model.spins() + 1);
  columns.reserve(entries);
  weights.reserve(entries);
  for (Index row = 0; row < model.spins(); ++row) {
    model.for_each_in_row(row, [&](Index column, double coupling) {
      columns.push_back(static_cast<std::int32_t>(column));
      weights.push_back(static_cast<float>(coupling));
    });
    starts.push_back(std::ssize(columns));
  }
}

}  // namespace libgpu::ising
