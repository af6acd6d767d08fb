// What the annealing chains for letters and for words share. All of it is in integers, so every backend takes the same
// steps.
#pragma once

#include <cstdint>

#include "libgpu/core/random.hpp"

namespace libgpu::cipher {

/// A cost is a negative logarithm of probability, in fixed point with this many units to a nat.
constexpr int cost_per_nat = 12;
/// Temperatures and noise have this many parts to one unit.
constexpr int fine = 256;
/// A table of noise has this many places to start reading at.
constexpr int noise_starts = 4096;

/// The part of a cooling that one call makes.
struct Cooling {
  int first;
  int count;
  int length;
  int quenched;    ///< Of the last steps, which take no risk.
  int last_share;  ///< Of the heat, in fine parts, that is left before those.

  [[nodiscard]] GPU_HOST_DEVICE Index temperature(Index heat, int step) const {
    return step >= length - quenched ? 0 : heat - ((fine - last_share) * heat * step / (Index{fine} * length));
  }
};

}  // namespace libgpu::cipher
