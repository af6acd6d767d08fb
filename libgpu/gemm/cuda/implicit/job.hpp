// What the host tells the kernels of implicit GEMM.
//
// B is split beforehand, as in split/job.hpp. Each warp gathers 16 rows of A straight into the registers from which the
// tensor cores read it, and splits it there. The steps of all tiles are shared out evenly among the blocks of threads
// (stream-K, by Osama and others), and a last kernel adds up the tiles that several of them share.
#pragma once

#include "libgpu/gemm/cuda/implicit/product.hpp"
#include "libgpu/gemm/cuda/split/job.hpp"

namespace libgpu::gemm::implicit {

using split::step_depth;

/// A tile has one panel of columns or two.
constexpr int panel_columns = 64;
constexpr int warp_rows = 16;
/// The registers hold twelve warps with one panel each, or eight with two.
GPU_HOST_DEVICE constexpr int warps_for(int panels) { return panels == 1 ? 12 : 8; }
constexpr int block_bytes(int panels) { return (panels * panel_columns * step_depth * int{sizeof(float)}) + 128; }

/// How a product is cut up.
struct Cut {
  int panels = 1;
  int blocks = 1;
  bool shares_tiles = false;
};

struct Tile {
  int group;
  int row;
  int column;
  int first_block;  ///< Of B.
};

/// Numbers the tiles, along their rows first, and all their steps.
class Schedule {
 public:
  Schedule(const Product& product, const Cut& cut)
      : panels_(cut.panels),
        across_(ceil_div(product.n(), cut.panels * panel_columns)),
        down_(ceil_div(product.m(), warps_for(cut.panels) * warp_rows)),
        steps_(ceil_div(product.k(), step_depth)),
        blocks_(cut.blocks),
        strips_(product.groups * across_.divisor()),
        granule_(cut.shares_tiles ? 1 : steps()),
        granules_(tiles() * (cut.shares_tiles ? steps() : 1)) {}

  [[nodiscard]] GPU_HOST_DEVICE int panels() const { return panels_; }
  [[nodiscard]] GPU_HOST_DEVICE int blocks() const { return static_cast<int>(blocks_.divisor()); }
  [[nodiscard]] GPU_HOST_DEVICE int across() const { return static_cast<int>(across_.divisor()); }
  /// The columns of tiles in all groups.
  [[nodiscard]] GPU_HOST_DEVICE Index strips() const { return strips_; }
  [[nodiscard]] GPU_HOST_DEVICE Index tiles() const { return strips_ * down_.divisor(); }
  /// Of one tile.
  [[nodiscard]] GPU_HOST_DEVICE int steps() const { return static_cast<int>(steps_.divisor()); }

  [[nodiscard]] GPU_HOST_DEVICE int first_step(int block) const {
    return static_cast<int>(blocks_.divide(block * granules_).quotient) * granule_;
  }
  /// The first block that starts at this step or later, where blocks share tiles.
  [[nodiscard]] GPU_HOST_DEVICE int first_block_from(int step) const {
    return static_cast<int>(ceil_div(step * blocks_.divisor(), granules_));
  }
  [[nodiscard]] GPU_HOST_DEVICE int tile_of(int step) const { return steps_.narrow_quotient(step); }

  GPU_HOST_DEVICE Tile operator[](int tile) const {
    const int row = across_.narrow_quotient(tile);
    const int column = tile - (row * across());
    const int group = down_.narrow_quotient(row);
    return {group, (row - (group * static_cast<int>(down_.divisor()))) * warps_for(panels_) * warp_rows,
            column * panels_ * panel_columns, ((group * across()) + column) * steps()};
  }

 private:
  int panels_;
  FastDivisor across_;
  FastDivisor down_;
  FastDivisor steps_;
  FastDivisor blocks_;
  Index strips_;
  int granule_;
  Index granules_;
};

struct Job {
  Product product;
  Schedule schedule;
  std::uint8_t* blocks;  ///< B's, as [group][column of tiles][step].
  Place* columns_of_a;   ///< For whole steps.
  Place* columns_of_c;   ///< For whole tiles.
  float* partials;       ///< For each block of threads, its first tile and its last.
};

/// Splits B, and fills the two tables of places.
void launch_prepare(const Job& job, const Target& target);
void launch_hopper(const Job& job, const Target& target);
/// For tiles of one panel.
void launch_portable(const Job& job, const Target& target);
/// Adds up the partial sums in a fixed order, so that the result is repeatable.
void launch_add_partials(const Job& job, const Target& target);

}  // namespace libgpu::gemm::implicit
