// Which tasks of an operation a block takes. It works that out once, since divisions would delay every phase.
#pragma once

#include "libgpu/mlp/cuda/tiled/step.cuh"

namespace libgpu::mlp::tiled {

/// One slice of one tile of a product.
struct alignas(16) Spot {
  Spot() = default;
  __device__ Spot(const Job& job, const Operation& product, int task) : index(task), layer(product.layer) {
    unsigned tile = task;
    if (product.slices > 1) tile /= product.slices;
    slice = static_cast<std::int16_t>(task - (tile * product.slices));
    int columns = job.levels[product.kind == Kind::backward ? layer : layer + 1].width;
    if (product.kind == Kind::update) {
      while (static_cast<int>(tile) >= job.levels[layer + 1].first_tile) ++layer;
      tile -= job.levels[layer].first_tile;
      columns = job.levels[layer].pitch;
    }
    const auto across = static_cast<unsigned>(columns + tile_side - 1) / tile_side;
    top = static_cast<int>(tile / across) * tile_side;
    left = static_cast<int>(tile % across) * tile_side;
  }

  int index;
  int top;
  int left;
  std::int16_t layer;
  std::int16_t slice;
};

struct Share {
  __device__ void plan(const Job& job, int operation, const Seat& seat) {
    first = busy = 0;
    end = 1;
    const Operation& own = job.program.operations[operation];
    if (own.tiles > 0) {
      first = seat.rank * tasks_each(own, seat);
      end = min(own.tiles * own.slices, first + tasks_each(own, seat));
      for (int warp = 0; warp < block_warps; ++warp) {
        const int task = first + (warp / own.splits);
        spots[warp].index = task;
        if (task < end) spots[warp] = Spot(job, own, task);
      }
    } else if (operation > 0) {
      // The blocks of a small product in the same phase are left out.
      const Operation& before = job.program.operations[operation - 1];
      if (before.tiles == 0 || before.ends_phase) return;
      const auto blocks = static_cast<int>(ceil_div(before.tiles * before.slices, tasks_each(before, seat)));
      if (2 * blocks <= seat.crew) busy = blocks;
      if (seat.rank < busy) end = 0;
    }
  }

  [[nodiscard]] __device__ bool is_empty() const { return first >= end; }

  int first;  ///< Of a product's tasks.
  int end;
  int busy;                 ///< This many of the crew's first blocks take no part.
  Spot spots[block_warps];  ///< Each warp's first task.

 private:
  __device__ static int tasks_each(const Operation& product, const Seat& seat) {
    return ((product.tiles * product.slices) + seat.crew - 1) / seat.crew;
  }
};

}  // namespace libgpu::mlp::tiled
