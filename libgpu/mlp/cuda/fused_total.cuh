// The fused kernel's sums across the grid.
#pragma once

#include "libgpu/cuda/hopper.cuh"

namespace libgpu::mlp::fused {

/// A 64-bit word that packs three sums, from the low bits up: the number of shares that have arrived, the number that
/// were out of range, and their values in units of 2^-24. A softmax depends only on differences, so that resolution
/// matches float32's for a logit near 1.
struct Total {
  static constexpr int count_bits = 7;
  static constexpr int most_shares = (1 << count_bits) - 1;

  __device__ static void add(std::uint64_t* total, float share) {
    const std::uint64_t rest =
        fabsf(share) < 0x1p18F ? static_cast<std::uint64_t>(__float2ll_rn(share * 0x1p24F)) << count_bits : 1;
    asm volatile("red.relaxed.gpu.global.add.u64 [%0], %1;" ::"l"(total), "l"((rest << count_bits) + 1) : "memory");
  }

  /// Polls that come before any total can be complete only delay the additions to it.
  __device__ static void let_shares_arrive() {
    constexpr unsigned cycles = 1000;
    const auto start = static_cast<unsigned>(clock());
    while (static_cast<unsigned>(clock()) - start < cycles) {
    }
  }

  /// Waits for `shares` more shares since the word was `last`, and returns their sum, or NaN if one was out of range.
  __device__ static float await(const std::uint64_t* total, unsigned shares, std::uint64_t& last) {
    const std::uint64_t before = last;
    std::uint64_t now = 0;
    cuda::spin_until([&] {
      asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(now) : "l"(total) : "memory");
      return ((now - before) & most_shares) == shares;
    });
    last = now;
    const auto rest = static_cast<std::int64_t>(now - before) >> count_bits;
    return (rest & most_shares) != 0 ? NAN : static_cast<float>(rest >> count_bits) * 0x1p-24F;
  }
};

}  // namespace libgpu::mlp::fused
