#include "libgpu/ising/search/polisher.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/search/costs.hpp"
#include "libgpu/ising/search/energies.hpp"

namespace libgpu::ising {
namespace {

/// With more neighbours than this, the places where two solutions differ are nearly always one cluster.
constexpr Index most_neighbours_to_borrow = 16;
constexpr double most_donors = 2048;
constexpr double most_spares = 64;
/// Of fetching a replica's spins.
constexpr double fetch_cost = 15;

}  // namespace

Polisher::Polisher(const Context& context, const Problem& problem, Index top, Stop stop)
    : context_(context), problem_(problem), top_(top), stop_(std::move(stop)), best_(problem, top, context.simd()) {}

Assignment Polisher::core_spins(Assignment values) const {
  std::ranges::replace(values, 0, -1);
  return reduction_ ? reduction_->project(std::move(values)) : values;
}

Assignment Polisher::best_core_spins() const {
  Assignment spins = current_->values;
  std::ranges::replace(spins, 0, -1);
  return spins;
}

std::vector<Solution> Polisher::polished(const Problem& problem, std::span<const Assignment> candidates) const {
  const int threads = problem.couplings.pairs() > 20'000 ? context_.threads() : 1;
  const int each = candidates.size() == 1 ? threads : 1;
  std::vector<Solution> solutions(candidates.size());
  parallel_for(threads, std::ssize(candidates), [&](Index at) {
    if (at > 0 && stop_()) return;
    Neighbourhood around(problem, candidates[at], context_.simd(), each);
    around.descend(stop_);
    solutions[at] = evaluate(problem, around.values(), context_.simd(), each);
  });
  std::erase_if(solutions,
                [&](const Solution& each_one) { return std::ssize(each_one.values) != problem.variables(); });
  return solutions;
}

void Polisher::add(std::vector<Assignment> candidates) {
  for (Solution& solution : polished(problem_, candidates)) best_.offer(std::move(solution));
  if (top_ == 1) return;
  for (Assignment& values : candidates) best_.offer(evaluate(problem_, std::move(values), context_.simd()));
}

void Polisher::add_to_core(std::vector<Assignment> candidates) {
  for (const Solution& solution : polished(core(), candidates)) offer(solution);
  if (top_ == 1) return;
  for (Assignment& values : candidates) best_.offer(evaluate(problem_, std::move(values), context_.simd()));
}

void Polisher::offer(const Solution& of_core) {
  const double gain = current_ ? core().cost_sign() * (current_->objective - of_core.objective) : 1;
  if (gain >= 0) current_ = of_core;
  if (!reduction_) {
    best_.offer(of_core);
  } else if (gain > 0) {
    add({reduction_->expand(of_core.values)});
  }
}

Index Polisher::collect(const std::function<Assignment(Index replica)>& spins_of, std::span<const double> energies,
                        double cost) {
  const Couplings& couplings = core().couplings;
  const double affordable = cost / (fetch_cost + (4 * pass_cost(couplings)));
  const bool borrows = 2 * couplings.pairs() <= most_neighbours_to_borrow * couplings.size();
  const Index wanted = top_ + static_cast<Index>(std::min(borrows ? affordable / 8 : affordable, most_spares));
  const Index donors = borrows ? static_cast<Index>(std::min(affordable, most_donors)) : 0;

  const std::vector<Index> order = best_replicas(energies, std::max(4 * wanted, donors));
  const auto values_of = [&](Index replica) {
    Assignment values = spins_of(replica);
    core().spins_to_values(values);
    return values;
  };

  std::vector<Assignment> candidates;
  for (std::size_t at = 0; at < order.size() && std::ssize(candidates) < wanted; ++at) {
    // Replicas of one energy are usually one solution, which is worth polishing once.
    if (at > 0 && top_ == 1 && (energies[order[at]] == energies[order[at - 1]] || stop_())) continue;
    candidates.push_back(values_of(order[at]));
  }
  add_to_core(std::move(candidates));

  if (donors > 1 && !stop_()) {
    Neighbourhood around(core(), current_->values, context_.simd());
    for (Index at = 0; at < std::min(donors, std::ssize(order)) && !stop_(); ++at)
      around.borrow_from(values_of(order[at]));
    around.descend(stop_);
    offer(evaluate(core(), around.values(), context_.simd()));
  }
  return order.front();
}

}  // namespace libgpu::ising
