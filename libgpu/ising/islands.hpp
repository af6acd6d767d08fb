// Selection among a GPU's replicas during a run, as in population annealing (Hukushima and Iba, 2003). Now and then the
// replicas of an island are paired, and the worse of a pair may become a copy of the better. Disjoint pairs need no
// sums over the population, and no second copy of its state.
#pragma once

#include "libgpu/core/random.hpp"

namespace libgpu::ising {

/// The first `count` times `size` replicas are in islands. The others stay independent.
struct Islands {
  Index count = 0;
  Index size = 0;

  [[nodiscard]] GPU_HOST_DEVICE Index replicas() const { return count * size; }
};

/// One round's pairs among `members`. With an odd number, one is left out.
class Pairing {
 public:
  GPU_HOST_DEVICE Pairing(const RandomStream& random, Index members)
      : members_(members), shift_(random.below(0, members)) {}

  [[nodiscard]] GPU_HOST_DEVICE Index one(Index pair) const { return (shift_ + pair) % members_; }
  [[nodiscard]] GPU_HOST_DEVICE Index other(Index pair) const { return (shift_ + members_ - 1 - pair) % members_; }

 private:
  Index members_;
  Index shift_;
};

}  // namespace libgpu::ising
