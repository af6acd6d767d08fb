// Counter-based random numbers for host and device.
#pragma once

#include <cstdint>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu {

/// A sequence that is read by position and holds no moving state, so work can be divided in any way without changing
/// a draw. Each position is the SplitMix64 output for a key made from the seed and the stream.
class RandomStream {
 public:
  GPU_HOST_DEVICE constexpr RandomStream(std::uint64_t seed, std::uint64_t stream)
      : key_(mix(mix(seed + increment) ^ (stream * increment))) {}

  [[nodiscard]] GPU_HOST_DEVICE constexpr std::uint64_t bits(std::uint64_t position) const {
    return mix(key_ + ((position + 1) * increment));
  }

  /// In [0, 1).
  [[nodiscard]] GPU_HOST_DEVICE constexpr double uniform(std::uint64_t position) const {
    return static_cast<double>(bits(position) >> 11) * 0x1p-53;
  }

  /// In (-1, 1), symmetric about zero and never zero.
  [[nodiscard]] GPU_HOST_DEVICE constexpr float centered(std::uint64_t position) const {
    const auto odd = static_cast<std::int32_t>(bits(position) >> 40) | 1;
    return static_cast<float>(odd - (1 << 23)) * 0x1p-23F;
  }

  /// In [0, bound).
  [[nodiscard]] GPU_HOST_DEVICE constexpr Index below(std::uint64_t position, Index bound) const {
    return static_cast<Index>(bits(position) % static_cast<std::uint64_t>(bound));
  }

 private:
  static constexpr std::uint64_t increment = 0x9e3779b97f4a7c15;

  GPU_HOST_DEVICE static constexpr std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t key_;
};

}  // namespace libgpu
