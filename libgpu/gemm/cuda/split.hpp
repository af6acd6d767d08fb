// Float32 accuracy from half-precision tensor cores (Ootomo and Yokota).
//
// Each line of A and B is scaled by a power of two that puts its largest value in [2^14, 2^15), and each value is then
// cut into a high and a low half-precision part, which together keep 22 to 24 of its bits. The product is low * high +
// high * low + high * high. Tensor cores truncate as they add, so they sum only 32 values of k, small terms first, and
// ordinary float32 adds up those sums.
//
// A value under 2^-17 of its line's largest loses bits, at most 2^-25 in scaled units. An entry of C is written only if
// all such losses together are under 2^-22 of it. The others, and any that meet an infinity, a NaN or the ends of the
// exponent range, are left to plain float32 arithmetic.
#pragma once

#include <cstdint>

#include "libgpu/gemm/cuda/kernels.hpp"

namespace libgpu::gemm::split {

constexpr int block_lines = 128;
constexpr int block_depth = 32;
/// A block is stored as the tensor cores read it: [high, low][8 values of k][line][8 halves].
constexpr int block_bytes = 2 * block_lines * block_depth * 2;
static_assert(block_lines == Leftovers::tile);

struct Line {
  std::uint32_t largest = 0;  ///< The bits of its largest magnitude, which order like the magnitudes and put NaN last.
  std::uint32_t losses = 0;   ///< How many of its values are too small to keep their bits.

  /// Its biased exponent, kept where both the scale and its inverse are normal floats.
  [[nodiscard]] GPU_HOST_DEVICE std::uint32_t exponent() const {
    const std::uint32_t biased = largest == 0 ? 127 + 14 : largest >> 23;
    return biased < 15 ? 15 : biased;
  }
  [[nodiscard]] GPU_HOST_DEVICE std::uint32_t scale_bits() const { return (127 + 127 + 14 - exponent()) << 23; }
  [[nodiscard]] GPU_HOST_DEVICE std::uint32_t inverse_scale_bits() const { return (exponent() - 14) << 23; }
};

/// An operand after splitting, padded with zeros to whole blocks.
struct Parts {
  std::uint8_t* blocks = nullptr;  ///< [batch][group of lines][block along k]
  Line* lines = nullptr;           ///< [batch][line], zeroed before splitting.
  Index batches = 0;               ///< 1 for an operand that all batches share.
  Index groups = 0;
  Index blocks_deep = 0;

  [[nodiscard]] GPU_HOST_DEVICE Index group_of(Index batch, Index line) const {
    return ((batches == 1 ? 0 : batch) * groups) + (line / block_lines);
  }
};

// split_operands.cu
void launch_split(const Product& product, const Parts& a, const Parts& b, cudaStream_t stream);

// split_leftovers.cu. It recomputes the leftovers of tiles that have at most Leftovers::few.
void launch_few_leftovers(const Product& product, const Leftovers& leftovers, cudaStream_t stream);

// split_product.cu. `leftovers.counts` is zeroed before.
void launch_product(const Product& product, const Parts& a, const Parts& b, const Leftovers& leftovers,
                    int multiprocessors, cudaStream_t stream);

}  // namespace libgpu::gemm::split
