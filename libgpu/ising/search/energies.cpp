#include "libgpu/ising/search/energies.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace libgpu::ising {

std::vector<Index> best_replicas(std::span<const double> energies, Index most) {
  std::vector<Index> order;
  for (Index replica = 0; replica < std::ssize(energies); ++replica) {
    if (energies[replica] != HUGE_VAL) order.push_back(replica);
  }
  const auto ranked = order.begin() + std::min(std::ssize(order), most);
  std::ranges::partial_sort(order, ranked, {}, [&](Index replica) { return std::pair(energies[replica], replica); });
  order.erase(ranked, order.end());
  return order;
}

double score_of(std::span<const double> energies) {
  std::vector<double> lowest(std::min<std::size_t>(energies.size(), 4));
  std::ranges::partial_sort_copy(energies, lowest);
  return std::accumulate(lowest.begin(), lowest.end(), 0.0) / static_cast<double>(lowest.size());
}

void hide_relatives(std::span<double> energies, Islands islands) {
  constexpr std::size_t shown = 4;
  for (Index island = 0; island < islands.count; ++island) {
    const std::span<double> own = energies.subspan(island * islands.size, islands.size);
    std::map<double, std::size_t> lowest;
    for (std::size_t at = 0; at < own.size(); ++at) {
      if (lowest.size() < shown || own[at] < lowest.rbegin()->first) lowest.try_emplace(own[at], at);
      if (lowest.size() > shown) lowest.erase(std::prev(lowest.end()));
    }
    std::ranges::fill(own, HUGE_VAL);
    for (const auto& [energy, at] : lowest) own[at] = energy;
  }
}

void Agreement::note(std::span<const double> energies, double tolerance) {
  const double lowest = std::ranges::min(energies);
  const double margin = tolerance * std::abs(lowest);
  if (lowest < lowest_ - margin) *this = Agreement();
  lowest_ = std::min(lowest_, lowest);
  const auto hits = std::ranges::count_if(energies, [&](double energy) { return energy <= lowest_ + margin; });
  hits_ += hits;
  if (100 * hits > std::ranges::count_if(energies, [](double energy) { return energy < HUGE_VAL; })) ++runs_;
}

}  // namespace libgpu::ising
