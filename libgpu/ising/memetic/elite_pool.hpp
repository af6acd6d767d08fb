// The good solutions that the methods share, kept apart from each other by crowding.
#pragma once

#include <vector>

#include "libgpu/ising/memetic/spin_graph.hpp"

namespace libgpu::ising {

struct Elite {
  double cost = 0;
  Spins spins;
  Index tenure = 0;  ///< Of the walk that found it, which its children inherit; 0 if none did.
};

class ElitePool {
 public:
  static constexpr Index usual_capacity = 24;

  /// With `mirrored`, a solution and its mirror image are one.
  ElitePool(Index capacity, bool mirrored) : capacity_(capacity), mirrored_(mirrored) {}

  /// From the lowest cost up.
  [[nodiscard]] const std::vector<Elite>& members() const { return members_; }
  [[nodiscard]] bool full() const { return std::ssize(members_) == capacity_; }

  /// A solution competes with the members that are near it, or else with the worst. Returns whether the pool gained.
  bool offer(Elite elite);
  void clear() { members_.clear(); }
  void keep_only_best() { members_.resize(std::min<std::size_t>(members_.size(), 1)); }
  /// Whether `other` is closer to the mirror image of `spins`, where that is the same solution.
  [[nodiscard]] bool opposed(const Spins& spins, const Spins& other) const;

 private:
  [[nodiscard]] bool near(const Spins& spins, const Spins& other) const;

  Index capacity_;
  bool mirrored_;
  std::vector<Elite> members_;
};

}  // namespace libgpu::ising
