// Small tables that several kinds of chain read.
#pragma once

#include <cmath>
#include <vector>

#include "libgpu/cipher/kernels/annealing.hpp"

namespace libgpu::cipher {

/// The quantiles of the exponential distribution, in fine parts.
inline const std::vector<int>& exponential_noise() {
  static const std::vector<int> noise = [] {
    std::vector<int> all(noise_starts);
    for (int i = 0; i < noise_starts; ++i)
      all[i] = static_cast<int>(std::lround(-fine * std::log((i + 0.5) / noise_starts)));
    return all;
  }();
  return noise;
}

/// A letter that is used n times must also say which of its symbols each use is. Up to a constant, the entropy of that
/// choice is n log n.
inline std::vector<int> choice_costs_up_to(Index most_uses) {
  std::vector<int> costs{0};
  for (Index uses = 1; uses <= most_uses; ++uses) {
    const auto n = static_cast<double>(uses);
    costs.push_back(static_cast<int>(std::lround(cost_per_nat * n * std::log(n))));
  }
  return costs;
}

}  // namespace libgpu::cipher
