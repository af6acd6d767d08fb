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

  __device__ void add_plain(const Stage& stage) {
#pragma unroll 1
    for (int k = 0; k < depth; ++k) {
      const float* a = stage.chunks[0].values[k] + row_ + (lane() / 4);
      const float* b = stage.chunks[1].values[k] + column_ + (lane() % 4 * 2);
      add_terms([&](int row) { return a[row]; }, [&](int column) { return b[column]; });
    }
  }

  /// Adds the steps that were left out of the prepared operands.
  __device__ void add_unfit_steps(const Job& job, const Unit& unit) {
    if (__all_sync(cuda::whole_warp, job.unfit_blocks(unit) == 0) != 0) [[likely]]
      return;
    const Block* a = first_block(job.a, job.product.k, unit.batch, unit.row);
    const Block* b = first_block(job.b, job.product.k, unit.batch, unit.column);
    const int end = (unit.first + unit.terms + step_depth - 1) / step_depth;
    for (int first = unit.first / step_depth; first < end; first += warp_size) {
      const int step = first + lane();
      unsigned unfit = __ballot_sync(cuda::whole_warp, step < end && (a[step].is_unfit | b[step].is_unfit) != 0);
      for (; unfit != 0; unfit &= unfit - 1) add_unsplit(job.product, unit, (first + __ffs(unfit) - 1) * step_depth);
    }
  }

  __device__ void write(const Job& job, const Unit& unit, Staging& staging) const {
    const Product& product = job.product;
    const bool whole = unit.slot < 0;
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
  /// Adds the terms of the step from `first` on, in plain float32 and from the operands themselves.
  __device__ void add_unsplit(const Product& product, const Unit& unit, int first) {
    const auto load = [&](const Operand& operand, Index lines, int line, int k) {
      return line < lines ? *operand.at(unit.batch, line, k) : 0;
    };
#pragma unroll 1
    for (int k = first; k < min(first + step_depth, static_cast<int>(product.k)); ++k) {
      const float a = load(product.a, product.m, unit.row + row_ + lane(), k);
      float b[(Across + panel_columns) / warp_size];
#pragma unroll
      for (int i = 0; i < (Across + panel_columns) / warp_size; ++i)
        b[i] = load(product.b, product.n, unit.column + column_ + (i * warp_size) + lane(), k);
      add_terms([&](int row) { return __shfl_sync(cuda::whole_warp, a, row + (lane() / 4)); },
                [&](int column) {
                  return __shfl_sync(cuda::whole_warp, b[column / warp_size], (column % warp_size) + (lane() % 4 * 2));
                });
    }
  }

  /// Adds one term to each total. The arguments of a() and b() count from the thread's first row and column.
  template <class A, class B>
  __device__ void add_terms(const A& a, const B& b) {
#pragma unroll
    for (int panel = 0; panel < 2; ++panel) {
      const float rows[] = {a(panel * Down), a((panel * Down) + 8)};
#pragma unroll
      for (int i = 0; i < panel_sums / 2; ++i) {
        const float column = b((panel * Across) + (i / 2 * 8) + (i % 2));
        const int upper = (panel * panel_sums) + (i / 2 * 4) + (i % 2);
        values_[upper] = fmaf(rows[0], column, values_[upper]);
        values_[upper + 2] = fmaf(rows[1], column, values_[upper + 2]);
      }
    }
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

/// A warp of a warpgroup has 16 whole rows of a tile.
using RowTotals = Totals<0, panel_columns>;

}  // namespace libgpu::gemm::split
