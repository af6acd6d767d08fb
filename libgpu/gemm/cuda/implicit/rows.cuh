// A lane's two rows of a tile, 8 apart, of which it has two adjacent columns in every 8.
#pragma once

#include "libgpu/gemm/cuda/implicit/job.hpp"
#include "libgpu/gemm/cuda/split/patch.cuh"

namespace libgpu::gemm::implicit {

using cuda::warp_size;
using split::Form, split::lane, split::Patch;

template <int Panels>
using Block = split::BlockOf<Panels * panel_columns>;
static_assert(sizeof(Block<1>) == block_bytes(1) && sizeof(Block<2>) == block_bytes(2));

struct alignas(16) TwoPlaces {
  Place of[2];
};

/// The first of the lane's columns among 8.
__device__ inline int own_column() { return lane() % 4 * 2; }

template <class T>
class Rows {
 public:
  __device__ Rows(const Windows<T>& matrix, bool transposed, const Tile& tile, int warp) {
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const int number = tile.row + (warp * warp_rows) + (lane() / 4) + (8 * i);
      const Place row = transposed ? matrix.tap(number) : matrix.position(number);
      data_[i] = matrix.data + ((tile.group * matrix.group_stride) + row.offset);
      conflicts_[i] = row.conflicts;
    }
  }

  /// From now on they have no entries.
  __device__ void clear() { conflicts_[0] = conflicts_[1] = ~0U; }

 protected:
  [[nodiscard]] __device__ bool has(int row, Place column) const { return (conflicts_[row] & column.conflicts) == 0; }
  /// This is one instruction as long as the assembler cannot know the factor, and otherwise two slower ones.
  [[nodiscard]] __device__ T* entry(int row, Place column) const {
    T* address = nullptr;
    asm("{ .reg .b32 low, high; mov.b64 {low, high}, %3; mad.lo.cc.s32 low, %1, %2, low; madc.hi.s32 high, %1, %2, "
        "high;"
        "mov.b64 %0, {low, high}; }"
        : "=l"(address)
        : "r"(column.offset), "r"(int{sizeof(T)} * blockDim.y), "l"(data_[row]));
    __builtin_assume(__isGlobal(address));
    return address;
  }

 private:
  T* data_[2];
  unsigned conflicts_[2];
};

class RowsOfA : public Rows<const float> {
 public:
  __device__ RowsOfA(const Product& product, const Tile& tile, int warp)
      : Rows(product.a, product.transposes_a, tile, warp) {}

  [[nodiscard]] __device__ float at(int row, Place column) const { return has(row, column) ? *entry(row, column) : 0; }

  /// Starts to load the lane's values of `Count` / 4 times 8 columns, in the order of the tensor cores.
  template <int Count>
  __device__ void gather(const Place* columns, float (&values)[Count]) const {
#pragma unroll
    for (int first = 0; first < Count; first += 4) {
      const auto two = reinterpret_cast<const TwoPlaces&>(columns[(2 * first) + own_column()]);
#pragma unroll
      for (int i = 0; i < 4; ++i) values[first + i] = at(i / 2, two.of[i % 2]);
    }
  }
};

class RowsOfC : public Rows<float> {
 public:
  __device__ RowsOfC(const Product& product, const Tile& tile, int warp) : Rows(product.c, false, tile, warp) {}

  /// Writes the lane's totals of `Count` / 4 times 8 columns, from the tile's column `first` on.
  template <int Count>
  __device__ void write(const Job& job, const Tile& tile, int first, float (&totals)[Count]) const {
    const Product& product = job.product;
    const int column = tile.column + first + own_column();
    TwoPlaces places[Count / 4];
#pragma unroll
    for (int i = 0; i < Count / 4; ++i) places[i] = reinterpret_cast<TwoPlaces&>(job.columns_of_c[column + (8 * i)]);
    if (product.bias != nullptr) {
      const float* bias = product.bias + (tile.group * product.n()) + column;
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        const int across = (i / 4 * 8) + (i % 2);
        totals[i] += column + across < product.n() ? __ldg(bias + across) : 0;
      }
    }
    if (product.accumulates) {
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        if (has(i / 2 % 2, places[i / 4].of[i % 2])) totals[i] += *entry(i / 2 % 2, places[i / 4].of[i % 2]);
      }
    }
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      if (has(i / 2 % 2, places[i / 4].of[i % 2])) *entry(i / 2 % 2, places[i / 4].of[i % 2]) = totals[i];
    }
  }
};

/// A lane's first partial sum in a block's first or last tile. Each further one lies a warp further on.
__device__ inline float* partials_of(const Job& job, int block, bool is_last, int warp) {
  const int panels = job.schedule.panels();
  const int share = (((2 * block) + int{is_last}) * warps_for(panels)) + warp;
  return job.partials + (share * panels * panel_columns * warp_rows) + lane();
}

}  // namespace libgpu::gemm::implicit
