// The simulated bifurcation step, written once for every kernel of both backends.
#pragma once

#include <cmath>
#include <cstdint>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/random.hpp"

namespace libgpu::ising {

/// What the couplings multiply.
enum class Drive : std::uint8_t { signs, positions };

/// A replica's parameters, premultiplied by its time step.
struct alignas(16) Gains {
  float dt = 0;
  float push = 0;   ///< dt * xi
  float drift = 0;  ///< dt * delta
  float heat = 0;   ///< dt * gamma
};

/// Steps [first, first + count) of a run in which the pump p rises from 0 at step 0 to 1 at step total - 1.
struct Schedule {
  Index first = 0;
  Index count = 0;
  Index total = 0;
  float delta = 1;

  /// p - delta.
  [[nodiscard]] GPU_HOST_DEVICE float detuning(Index step) const {
    return (total > 1 ? static_cast<float>(step) / static_cast<float>(total - 1) : 0) - delta;
  }
};

/// Moves one oscillator. `field` is (J g(x) + h) for the positions before the step.
GPU_HOST_DEVICE inline void move(float& x, float& y, float field, float detuning, const Gains& gains) {
  const float pushed = y + (gains.dt * detuning * x) + (gains.push * field);
  const float moved = x + (gains.drift * pushed);
  const bool at_wall = std::fabs(moved) > 1;
  x = at_wall ? std::copysign(1.0F, moved) : moved;
  y = (at_wall ? 0.0F : pushed) + (gains.heat * y);
}

/// The sign bit decides, so a spin is never 0.
GPU_HOST_DEVICE inline float spin_of(float x) { return std::copysign(1.0F, x); }

/// What a drive of this type holds for a position: a spin in a byte, or the position itself.
template <class Value>
GPU_HOST_DEVICE inline Value drive_of(float x) {
  return static_cast<Value>(sizeof(Value) == 1 ? spin_of(x) : x);
}

/// A fresh state for every replica.
struct Scatter {
  std::uint64_t seed = 0;
  Index first_stream = 0;  ///< Replica r draws from stream first_stream + r.
  float spread = 0.1F;     ///< Positions and momenta are uniform within this of their centre.

  /// `centre` is 0, or a spin to start near.
  GPU_HOST_DEVICE void place(float& x, float& y, Index replica, Index spin, float centre) const {
    const RandomStream random(seed, first_stream + replica);
    x = (centre * (1 - spread)) + (spread * random.centered(2 * spin));
    y = spread * random.centered((2 * spin) + 1);
  }
};

}  // namespace libgpu::ising
