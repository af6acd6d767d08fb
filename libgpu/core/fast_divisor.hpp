// Division by a number that is known before a loop starts.
#pragma once

#include <cstdint>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu {

/// Divides by multiplying with a rounded-up reciprocal (Granlund and Montgomery), which is exact for every Index from 0
/// up. A GPU has no instruction for division, and a processor's takes dozens of cycles.
class FastDivisor {
 public:
  struct Result {
    Index quotient;
    Index remainder;
  };

  FastDivisor() = default;
  /// A divisor of 0, as an empty loop has, counts as 1.
  explicit FastDivisor(Index divisor) : divisor_(greater_of(divisor, 1)) {
    const auto width = static_cast<std::uint64_t>(divisor_);
    while ((std::uint64_t{1} << shift_) < width) ++shift_;
    magic_ = static_cast<std::uint64_t>((Wide{(std::uint64_t{1} << shift_) - width} << 64) / width) + 1;
    narrow_magic_ = static_cast<std::uint32_t>((magic_ - 1) >> 32) + 1;
  }

  [[nodiscard]] GPU_HOST_DEVICE Index divisor() const { return divisor_; }
  [[nodiscard]] GPU_HOST_DEVICE Result divide(Index value) const {
    const auto bits = static_cast<std::uint64_t>(value);
    const auto quotient =
        static_cast<Index>((static_cast<std::uint64_t>((Wide{bits} * magic_) >> 64) + bits) >> shift_);
    return {quotient, value - (quotient * divisor_)};
  }
  /// The quotient alone, in a few 32-bit instructions. The value and the divisor are under 2^31.
  [[nodiscard]] GPU_HOST_DEVICE int narrow_quotient(int value) const {
    const auto bits = static_cast<std::uint32_t>(value);
    return static_cast<int>((static_cast<std::uint32_t>((std::uint64_t{bits} * narrow_magic_) >> 32) + bits) >> shift_);
  }

 private:
  using Wide = __uint128_t;

  Index divisor_ = 1;
  std::uint64_t magic_ = 1;
  int shift_ = 0;
  std::uint32_t narrow_magic_ = 1;
};

}  // namespace libgpu
