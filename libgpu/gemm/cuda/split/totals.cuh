// A warp's share of a tile of C: its float32 totals, and their way to global memory.
#pragma once

#include "libgpu/gemm/cuda/split/patch.cuh"

namespace libgpu::gemm::split {

/// A warp has two panels, each of 16 rows by 64 columns in the tensor cores' order: a thread has two rows, 8 apart, and
/// of every 8 columns two adjacent ones.
constexpr int panel_columns = 64;
constexpr int panel_sums = 16 * panel_columns / warp_size;
/// Totals pass through here, so that a warp writes whole runs of a row. The padding avoids bank conflicts.
using Staging = float[8][warp_size + 8];

/// CUDA's __stcg, which Clang lacks.
__device__ inline void store_in_l2(float4* to, float4 quad) {
  asm("st.global.cg.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(quad.x), "f"(quad.y), "f"(quad.z), "f"(quad.w)
      : "memory");
}

/// The second panel lies `Down` rows and `Across` columns from the first.
template <int Down, int Across>
class Totals {
 public:
  /// From the first panel's place in the tile.
  __device__ Totals(int row, int column) : row_(row), column_(column) {}

  /// Adds the sums of `Count` entries from the `first` on, which share a patch of A and one of B.
  template <int Count>
  __device__ void add(int first, const float* sums, float inverse_scale) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      // Volatile, since the compiler must not put it off until the tensor cores write these sums again.
      asm volatile("fma.rn.f32 %0, %1, %2, %0;" : "+f"(values_[first + i]) : "f"(sums[i]), "f"(inverse_scale));
    }
  }

  __device__ void add_plain(const Chunk& of_a, const Chunk& of_b) {
#pragma unroll 1
    for (int k = 0; k < depth; ++k) {
      const float* a = of_a.values[k] + row_ + (lane() / 4);
      const float* b = of_b.values[k] + column_ + (lane() % 4 * 2);
#pragma unroll
      for (int i = 0; i < 2 * panel_sums; ++i) {
        const int panel = i / panel_sums;
        const int column = (panel * Across) + (i % panel_sums / 4 * 8) + (i % 2);
        values_[i] = fmaf(a[(panel * Down) + (i / 2 % 2 * 8)], b[column], values_[i]);
      }
    }
  }

  __device__ void write(const Job& job, const Unit& unit, Staging& staging) {
    const Product& product = job.product;
    if (unit.row + row_ >= product.m || unit.column + column_ >= product.n) return;
    undo_truncation(values_, product.k);
    if (unit.slot >= 0 && job.counters != nullptr && !gather_slices(job, unit)) return;
    const bool whole = unit.slot < 0 || job.counters != nullptr;
    float* corner =
        whole ? product.c_at(unit.batch, unit.row, unit.column) : job.partials + (Index{unit.slot} * side * side);
    const Index leading = whole ? product.ldc : side;
    __builtin_assume(__isGlobal(corner));
    const bool is_bare = !whole || (product.alpha == 1 && product.beta == 0 && product.epilogue.is_empty());
#pragma unroll 1
    for (int round = 0; round < 4; ++round) {
      const int row = row_ + (round / 2 * Down) + (round % 2 * 8);
      const int column = column_ + (round / 2 * Across);
      const int rows = static_cast<int>(product.m) - unit.row - row;
      const int columns = static_cast<int>(product.n) - unit.column - column;
      if (rows <= 0 || columns <= 0) continue;
      Run run{corner + (Index{row} * leading) + column + lane(), leading, rows, columns};
#pragma unroll
      for (int each = 0; each < 4; ++each) {
        if (each == round) transpose(each, staging, run);
      }
      if (!is_bare) [[unlikely]]
        run.finish(job, unit, row, column + lane());
      run.write();
    }
  }

 private:
  /// Hands in the totals of a slice. If it is the last, this replaces them by those of the tile, and returns true.
  __device__ bool gather_slices(const Job& job, const Unit& unit) {
    constexpr int count = 2 * panel_sums / 4;
    const int tiles = job.schedule.sliced_tiles();
    const int slices = job.schedule.slices();
    const int warp = warp_index();
    const auto quads_of = [&](int slot) {
      return reinterpret_cast<float4*>(job.partials) + (((slot * tile_warps) + warp) * count * warp_size) + lane();
    };
#pragma unroll
    for (int i = 0; i < count; ++i)
      store_in_l2(quads_of(unit.slot) + (i * warp_size),
                  float4{values_[4 * i], values_[(4 * i) + 1], values_[(4 * i) + 2], values_[(4 * i) + 3]});
    const int tile = unit.slot % tiles;
    if (!cuda::is_last_warp(job.counters + (tile * tile_warps) + warp, slices)) return false;

    // The order is fixed, so that the result is repeatable. That of the first two does not matter.
    const bool keeps_own = unit.slot < 2 * tiles;
#pragma unroll
    for (int i = 0; i < 4 * count; ++i)  // NOLINT(modernize-loop-convert): that form is unrolled too late.
      values_[i] = keeps_own ? values_[i] : 0;
#pragma unroll 1
    for (int slot = tile; slot < slices * tiles; slot += tiles) {
      if (keeps_own && slot == unit.slot) continue;
#pragma unroll
      for (int i = 0; i < count; ++i) {
        const float4 quad = __ldcg(quads_of(slot) + (i * warp_size));
        values_[4 * i] += quad.x;
        values_[(4 * i) + 1] += quad.y;
        values_[(4 * i) + 2] += quad.z;
        values_[(4 * i) + 3] += quad.w;
      }
    }
    return true;
  }

  /// A lane's entries of half a panel: two of each row, 32 columns apart.
  struct Run {
    static constexpr int count = 16;
    float* first;
    Index leading;
    unsigned wanted;  ///< A bit for each entry.
    float values[count] = {};

    __device__ Run(float* first_entry, Index leading_entries, int rows, int columns)
        : first(first_entry),
          leading(leading_entries),
          wanted(((lane() < columns ? 0x5555U : 0) | (lane() + warp_size < columns ? 0xaaaaU : 0)) >>
                 (2 * max(8 - rows, 0))) {}

    [[nodiscard]] __device__ bool wants(int i) const { return ((wanted >> i) & 1U) != 0; }
    [[nodiscard]] __device__ float* entry(int i) const { return first + (leading * (i / 2)) + (i % 2 * warp_size); }

    /// Does what Product::finish does, one step at a time for all entries, so that their loads overlap.
    __device__ void finish(const Job& job, const Unit& unit, int row, int column) {
      const Product& product = job.product;
      if (product.beta == 0) {
#pragma unroll
        for (float& value : values) value *= product.alpha;
      } else {
#pragma unroll
        for (int i = 0; i < count; ++i) {
          const float old = wants(i) ? *entry(i) : 0;
          values[i] = product.combine(&old, values[i]);
        }
      }
      if (product.epilogue.bias != nullptr && product.epilogue.by_row) {
#pragma unroll
        for (int i = 0; i < count; ++i) values[i] += wants(i) ? product.epilogue.bias[unit.row + row + (i / 2)] : 0;
      } else if (product.epilogue.bias != nullptr) {
        const float* bias = product.epilogue.bias + unit.column + column;
        const float pair[] = {(wanted & 0x5555U) != 0 ? bias[0] : 0, (wanted & 0xaaaaU) != 0 ? bias[warp_size] : 0};
#pragma unroll
        for (int i = 0; i < count; ++i) values[i] += pair[i % 2];
      }
#pragma unroll
      for (const Activation activation : {Activation::relu, Activation::gelu, Activation::gelu_tanh}) {
        if (activation != product.epilogue.activation) continue;
#pragma unroll
        for (float& value : values) value = activate(activation, value);
      }
    }

    __device__ void write() const {
      float* to = first;
#pragma unroll
      for (int i = 0; i < count; i += 2, to += leading) {
        if (wants(i)) to[0] = values[i];
        if (wants(i + 1)) to[warp_size] = values[i + 1];
      }
    }
  };

  __device__ void transpose(int round, Staging& staging, Run& run) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      __syncwarp();
#pragma unroll
      for (int j = 0; j < warp_size / 8; ++j) {
        const int first = (round / 2 * panel_sums) + (half * panel_sums / 2) + (4 * j) + (round % 2 * 2);
        reinterpret_cast<float2&>(staging[lane() / 4][(8 * j) + (lane() % 4 * 2)]) = {values_[first],
                                                                                      values_[first + 1]};
      }
      __syncwarp();
#pragma unroll
      for (int row = 0; row < 8; ++row) run.values[(2 * row) + half] = staging[row][lane()];
    }
  }

  int row_;
  int column_;
  float values_[2 * panel_sums] = {};
};

}  // namespace libgpu::gemm::split
