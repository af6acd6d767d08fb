// Float32 accuracy from 16-bit tensor cores (Ootomo and Yokota): what the host tells the kernels of this folder.
//
// A block of threads computes a tile of 128 by 128 entries, in steps of 64 values of k. Each step is multiplied in the
// fastest of three forms that keeps at least 22 bits of every value in it:
//
//   half    Two half-precision parts and three products. Each patch of 32 lines has its own power-of-two scale, and
//           its nonzero values must lie within 2^29 of each other.
//   bfloat  Three bfloat16 parts, which are exact for any range of values, and six products.
//   plain   Float32 multiply-adds, where there is an infinity, a NaN or a value of 2^60 or more.
//
// The last two take a step as two chunks. Tensor cores truncate as they add, so they sum at most one step, small terms
// first, and float32 adds up the steps.
#pragma once

#include <cstdint>

#include "libgpu/core/fast_divisor.hpp"
#include "libgpu/gemm/cuda/kernels.hpp"

namespace libgpu::gemm::split {

constexpr int side = 128;
/// The first warps of a block, which hold a tile's totals.
constexpr int tile_warps = 8;
constexpr int depth = 32;
constexpr int step_depth = 2 * depth;
/// Sizes and the number of tiles must be under this.
constexpr Index size_limit = Index{1} << 29;

/// A tile, or a slice of one, which a block of threads computes in one go.
struct Unit {
  int batch;
  int row;
  int column;
  int first;  ///< The first value of k.
  int terms;  ///< How many values of k it sums.
  int slot;   ///< Where a slice's partial sums go; negative for a whole tile.

  /// The same unit of the tile that is `tiles` further right.
  [[nodiscard]] GPU_HOST_DEVICE Unit moved_right(int tiles) const {
    return {batch, row, column + (tiles * side), first, terms, slot + tiles};
  }
};

/// How a product is cut up. A strip is one tile or two adjacent ones. The first strips fill complete waves of blocks.
/// The last ones, which would leave multiprocessors idle, are each cut along k (split-K).
struct Cut {
  int strip_tiles = 1;
  int sliced_strips = 0;
  int slices = 1;
};

/// Numbers the units of a product.
class Schedule {
 public:
  Schedule(const Product& product, const Cut& cut)
      : k_(static_cast<int>(product.k)),
        down_(static_cast<int>(ceil_div(product.m, side))),
        strip_bits_(cut.strip_tiles - 1),
        per_batch_(down_ * ceil_div(product.n, side << strip_bits_)),
        per_band_(band * ceil_div(product.n, side << strip_bits_)),
        last_height_(down_ % band),
        per_slice_(cut.sliced_strips),
        sliced_(cut.sliced_strips),
        slices_(cut.slices),
        slice_steps_(ceil_div(k_, step_depth) / slices_),
        longer_slices_(ceil_div(k_, step_depth) % slices_),
        whole_(static_cast<int>((product.batches * per_batch_.divisor()) - sliced_)) {}

  [[nodiscard]] GPU_HOST_DEVICE int strip_tiles() const { return 1 << strip_bits_; }
  [[nodiscard]] GPU_HOST_DEVICE int strip_units() const { return whole_ + (sliced_ * slices_); }
  [[nodiscard]] GPU_HOST_DEVICE int units() const { return strip_units() << strip_bits_; }
  [[nodiscard]] GPU_HOST_DEVICE int whole_tiles() const { return whole_ << strip_bits_; }
  [[nodiscard]] GPU_HOST_DEVICE int sliced_tiles() const { return sliced_ << strip_bits_; }
  [[nodiscard]] GPU_HOST_DEVICE int slices() const { return slices_; }

  /// The first tile of a strip. Strips go down bands of a few tile rows, and the same slice of all sliced strips comes
  /// together, so that concurrent blocks share their operands in the L2 cache.
  [[nodiscard]] GPU_HOST_DEVICE Unit strip(int number) const {
    Unit unit{.batch = 0, .row = 0, .column = 0, .first = 0, .terms = k_, .slot = (number - whole_) * strip_tiles()};
    if (number >= whole_) {
      number -= whole_;
      const int slice = take(number, per_slice_);
      number += whole_;
      const bool is_longer = slice < longer_slices_;
      unit.first = ((slice * slice_steps_) + (is_longer ? slice : longer_slices_)) * step_depth;
      if (slice + 1 < slices_) {
        unit.terms = (slice_steps_ + (is_longer ? 1 : 0)) * step_depth;
      } else {
        unit.terms -= unit.first;
      }
    }
    unit.batch = take(number, per_batch_);
    const int first_row = take(number, per_band_) * band;
    const bool full = first_row + band <= down_;
    const int column = full ? number >> band_bits : last_height_.narrow_quotient(number);
    unit.row = (first_row + number - (column * (full ? band : down_ - first_row))) * side;
    unit.column = (column * side) << strip_bits_;
    return unit;
  }

  /// The second tile of a strip may lie past the last column.
  GPU_HOST_DEVICE Unit operator[](int number) const {
    return strip(number >> strip_bits_).moved_right(number & strip_bits_);
  }

 private:
  static constexpr int band_bits = 4;
  static constexpr int band = 1 << band_bits;

  /// Returns the quotient, and leaves the remainder.
  GPU_HOST_DEVICE static int take(int& number, const FastDivisor& divisor) {
    const int quotient = divisor.narrow_quotient(number);
    number -= quotient * static_cast<int>(divisor.divisor());
    return quotient;
  }

  int k_;
  int down_;
  int strip_bits_;
  FastDivisor per_batch_;
  FastDivisor per_band_;
  FastDivisor last_height_;
  FastDivisor per_slice_;
  int sliced_;
  int slices_;
  int slice_steps_;
  int longer_slices_;
  int whole_;
};

/// An operand that was split beforehand into the half form. A group is 128 lines, and a block is one step of a group.
struct Prepared {
  static constexpr int block_bytes = (2 * side * step_depth * 2) + 128;

  std::uint8_t* blocks = nullptr;  ///< [batch][group][step]. Null for an operand that is split as it is loaded.
  int groups_per_batch = 0;        ///< 0 for an operand that all batches share.

  [[nodiscard]] GPU_HOST_DEVICE int group_of(int batch, int line) const {
    return (batch * groups_per_batch) + (line / side);
  }
};

struct Job {
  Product product;
  Schedule schedule;
  float* partials = nullptr;  ///< A tile for each slot. Without counters it is row-major.
  /// Zeros, one for each warp of each sliced tile. With them, the warp that is the last to finish its slice adds up
  /// all of them, and launch_add_slices is not needed.
  unsigned* counters = nullptr;
  Prepared a{};
  Prepared b{};
  bool prefetches = false;  ///< It pays only for an operand that comes from memory and is read once.
};

/// An operand of `batches` matrices, each with `lines` lines of `k` values, and where it is to be stored.
struct Preparation {
  Operand operand;
  int batches = 0;
  int lines = 0;
  int k = 0;
  Prepared prepared;

  [[nodiscard]] GPU_HOST_DEVICE int groups() const { return (lines + side - 1) / side; }
  [[nodiscard]] GPU_HOST_DEVICE int steps() const { return (k + step_depth - 1) / step_depth; }
  [[nodiscard]] GPU_HOST_DEVICE Index blocks() const { return Index{batches} * groups() * steps(); }
};

// All the kernels need sm_80.

/// Either may be empty.
void launch_prepare(const Preparation& first, const Preparation& second, const Target& target);
/// For a job of which at most one operand is prepared.
void launch_online(const Job& job, const Target& target);
void launch_prepared(const Job& job, const Target& target);
/// For a job of which both operands or neither are prepared.
void launch_portable(const Job& job, const Target& target);
/// Adds up the partial sums in a fixed order, so that the result is repeatable.
void launch_add_slices(const Job& job, const Target& target);

}  // namespace libgpu::gemm::split
