// The step of simulated bifurcation (Goto, Tatsumura and Dixon), written once for every kernel of both backends.
#pragma once

#include <cmath>
#include <cstdint>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/random.hpp"

namespace libgpu::ising {

/// The drive is what the couplings multiply: the positions, their signs, or the positions rounded to -1, 0 or 1. With
/// rounded positions each spin also has a pump of its own.
enum class Drive : std::uint8_t { signs, rounded, positions };

/// A replica's parameters, premultiplied by its time step.
struct alignas(16) Gains {
  float dt = 0;
  float push = 0;   ///< dt * xi
  float drift = 0;  ///< dt * delta
  float heat = 0;   ///< dt * gamma
  // For a rounded drive. With both at 0 it moves as a drive of signs does.
  float control = 0;    ///< How much a spin near a wall holds its pump back.
  float threshold = 0;  ///< Positions nearer to 0 are rounded to it.
};

/// One step of a spin's own pump, which is kept as q = 1 - p.
struct OwnPump {
  float pace = 0;  ///< 1 / the steps that are left.
  float last_detuning = 0;

  /// Returns p - delta.
  GPU_HOST_DEVICE float raise(float& q, float x, float control) const {
    q -= (1 - (control * x * x)) * (q * pace);
    return last_detuning - q;
  }
};

/// Steps [first, first + count) of a run in which the pump p rises from 0 at step 0 to 1 at step total - 1.
struct Schedule {
  Index first = 0;
  Index count = 0;
  Index total = 0;
  float delta = 1;

  /// p.
  [[nodiscard]] GPU_HOST_DEVICE float fraction(Index step) const {
    return total > 1 ? static_cast<float>(step) / static_cast<float>(total - 1) : 0;
  }
  /// p - delta.
  [[nodiscard]] GPU_HOST_DEVICE float detuning(Index step) const { return fraction(step) - delta; }
  [[nodiscard]] GPU_HOST_DEVICE OwnPump own_pump(Index step) const {
    return {.pace = 1 / static_cast<float>(total - step), .last_detuning = 1 - delta};
  }

  [[nodiscard]] Index look_interval() const { return greater_of(100, total / 40); }

  /// Calls run(part, look) for consecutive parts, with `look` set where the energies are then worth comparing with a
  /// target: some twenty times in the second half of a run.
  template <class Run>
  void between_looks(const Run& run) const {
    const Index interval = look_interval();
    for (Schedule part = *this; part.first < first + count; part.first += part.count) {
      const Index look = round_up(greater_of(part.first + 1, total / 2), interval);
      part.count = lesser_of(look, first + count) - part.first;
      run(part, part.first + part.count == look && look < total);
    }
  }
};

/// The first half of move(), which may leave x beyond a wall. Returns the momentum that took it there.
GPU_HOST_DEVICE inline float move_freely(float& x, float y, float field, float detuning, const Gains& gains) {
  const float pushed = y + (gains.dt * detuning * x) + (gains.push * field);
  x += gains.drift * pushed;
  return pushed;
}

/// The second half.
GPU_HOST_DEVICE inline void stop_at_wall(float& x, float& y, float pushed, const Gains& gains) {
  const bool at_wall = std::fabs(x) > 1;
  x = at_wall ? std::copysign(1.0F, x) : x;
  y = (at_wall ? 0.0F : pushed) + (gains.heat * y);
}

/// Moves one oscillator. `field` is (J g(x) + h) for the positions before the step.
GPU_HOST_DEVICE inline void move(float& x, float& y, float field, float detuning, const Gains& gains) {
  float moved = x;
  const float pushed = move_freely(moved, y, field, detuning, gains);
  stop_at_wall(moved, y, pushed, gains);
  x = moved;
}

/// The sign bit decides, so a spin is never 0.
GPU_HOST_DEVICE inline float spin_of(float x) { return std::copysign(1.0F, x); }

/// The mean of two signs, which kernels may keep as two bits.
GPU_HOST_DEVICE inline float rounded_of(float x, float threshold) {
  return (spin_of(x - threshold) + spin_of(x + threshold)) / 2;
}

/// For a drive other than positions.
GPU_HOST_DEVICE inline float discrete_drive_of(Drive drive, float x, float threshold) {
  return drive == Drive::rounded ? rounded_of(x, threshold) : spin_of(x);
}

GPU_HOST_DEVICE inline float drive_of(Drive drive, float x, float threshold) {
  if (drive == Drive::positions) return x;
  return discrete_drive_of(drive, x, threshold);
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
