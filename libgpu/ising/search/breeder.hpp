// Self-tuning: each replica has its own settings, and those of the next run descend from the ones that did best.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::ising {

/// A method's settings, with the meanings that it gives them.
using Traits = std::array<float, 5>;

/// Where untried settings come from: each trait is uniform between two values.
struct Family {
  Traits low{};
  Traits high{};
};

struct Heredity {
  std::vector<Family> families;  ///< Taken in turn.
  Traits mutation{};             ///< The most that a child differs from its parent.
  Family bounds;
};

class Breeder {
 public:
  Breeder(Heredity heredity, Index count, std::uint64_t seed);

  [[nodiscard]] const std::vector<Traits>& traits() const { return traits_; }
  /// `scores` has one for each of the present traits, and less is better.
  void breed(std::span<const double> scores);

 private:
  [[nodiscard]] Traits newcomer(Index place, Index family) const;

  Heredity heredity_;
  std::uint64_t seed_;
  Index generation_ = 0;
  std::vector<Traits> traits_;
};

}  // namespace libgpu::ising
