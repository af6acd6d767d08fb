// The tasks that draw random numbers.
#pragma once

#include <cmath>

#include "libgpu/core/random.hpp"
#include "libgpu/tensor/tasks/task.hpp"

namespace libgpu::tensor {

/// A draw depends on the seed, the kind of task, the number of the replay and the position alone.
struct Draws {
  enum class Kind : std::uint8_t { uniform, normal, dropout };
  std::uint64_t seed;
  Kind kind;
  Source<Index> replays;

  [[nodiscard]] GPU_HOST_DEVICE std::uint64_t bits(Index position) const {
    return RandomStream(seed, (static_cast<std::uint64_t>(replays[0]) << 8) + static_cast<std::uint64_t>(kind))
        .bits(position);
  }
  /// In [0, 1).
  [[nodiscard]] GPU_HOST_DEVICE float fraction(Index position) const {
    return static_cast<float>(static_cast<int>(bits(position) >> 40)) * 0x1p-24F;
  }
};

/// The first call of a recording that draws random numbers.
struct CountReplay : Positions {
  Index* replays;

  GPU_HOST_DEVICE void operator()(Index /*position*/) const { ++*replays; }
};

struct RandomUniform : Positions {
  Draws draws;
  float low;
  float high;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const float value = fmaf(draws.fraction(position), high - low, low);
    to[position] = value < high ? value : low;  // It may have been rounded up.
  }
};

/// The Box-Muller transform.
struct RandomNormal : Positions {
  Draws draws;
  float mean;
  float deviation;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const {
    const std::uint64_t bits = draws.bits(position);
    const float radius = sqrtf(-2 * logf(static_cast<float>((bits >> 24) + 1) * 0x1p-40F));
    const float angle = static_cast<float>(bits & 0xffffffU) * (6.283185307F * 0x1p-24F);
    to[position] = mean + (deviation * radius * cosf(angle));
  }
};

/// Of a contiguous array. The same task gives the gradient, so no mask is stored.
struct Dropout : Positions {
  Draws draws;
  float probability;
  float scale;
  const float* from;
  float* to;

  GPU_HOST_DEVICE void operator()(Index position) const { to[position] = thinned(position); }
  [[nodiscard]] GPU_HOST_DEVICE float thinned(Index position) const {
    return from[position] * (draws.fraction(position) < probability ? 0.0F : scale);
  }
};

}  // namespace libgpu::tensor
