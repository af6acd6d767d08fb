// A warp's way through its block's steps, which the Hopper kernel and the portable one share.
#pragma once

#include "libgpu/gemm/cuda/implicit/unfit.cuh"

namespace libgpu::gemm::implicit {

/// A step of a warp's rows of A in the half form, with four registers for each 16 values of k.
struct Parts {
  unsigned high[16];
  unsigned low[16];
  float inverse_scale;
  bool counts;  ///< Otherwise the step was unfit, and has been added already.
};

/// Goes through the steps of this block of threads.
class Cursor {
 public:
  __device__ explicit Cursor(const Schedule& schedule) : schedule_(schedule) {
    const int first = schedule.first_step(static_cast<int>(blockIdx.x));
    left_ = schedule.first_step(static_cast<int>(blockIdx.x) + 1) - first;
    tile_ = schedule.tile_of(first);
    step_ = first - (tile_ * schedule.steps());
  }

  [[nodiscard]] __device__ int left() const { return left_; }
  [[nodiscard]] __device__ int tile() const { return tile_; }
  [[nodiscard]] __device__ int step() const { return step_; }

  __device__ void advance() {
    --left_;
    if (++step_ < schedule_.steps()) return;
    step_ = 0;
    ++tile_;
  }

  [[nodiscard]] __device__ const Place* columns(const Job& job) const {
    return job.columns_of_a + (step_ * step_depth);
  }
  template <int Panels>
  [[nodiscard]] __device__ const Block<Panels>* block(const Job& job) const {
    return reinterpret_cast<const Block<Panels>*>(job.blocks) + (schedule_[tile_].first_block + step_);
  }

 private:
  const Schedule& schedule_;
  int left_;
  int tile_;
  int step_;
};

/// A `Multiplier` has two functions. next(cursor) waits for the cursor's block of B, and returns it. multiply(parts,
/// cursor, totals, rows, values) adds its product, and meanwhile gathers the values of the cursor's step, which is the
/// one after.
template <int Panels, class Multiplier>
__device__ __forceinline__ void run_warp(const Job& job, Multiplier& multiplier) {
  const Product& product = job.product;
  const int warp = split::warp_index();
  Cursor cursor(job.schedule);
  RowsOfA rows(product, job.schedule[cursor.tile()], warp);
  Patch<1> patch(0);
  rows.gather(cursor.columns(job), patch.values);
  for (bool is_first = true; cursor.left() > 0; is_first = false) {
    const int number = cursor.tile();
    const bool has_start = cursor.step() == 0;
    float totals[Panels][32] = {};
    do {
      const Block<Panels>& block = multiplier.next(cursor);
      patch.measure();
      const unsigned forms = static_cast<unsigned>(patch.form()) | block.unfit_bits();
      Parts parts;
      parts.counts = __any_sync(cuda::whole_warp, forms != 0) == 0;
      if (!parts.counts) [[unlikely]] {
        if ((forms & (0x01010101U * static_cast<unsigned>(Form::plain))) != 0) {
          add_plain_step<Panels>(rows, cursor.columns(job), block, totals);
        } else {
          add_wide_step<Panels>(rows, cursor.columns(job), block, totals);
        }
      }
      parts.inverse_scale = patch.split(parts.high, parts.low);
      cursor.advance();
      if (cursor.left() == 0) {
        rows.clear();
      } else if (cursor.step() == 0) {
        rows = RowsOfA(product, job.schedule[cursor.tile()], warp);
      }
      multiplier.multiply(parts, cursor, totals, rows, patch.values);
    } while (cursor.step() != 0 && cursor.left() > 0);

#pragma unroll
    for (int panel = 0; panel < Panels; ++panel) split::undo_truncation(totals[panel], product.k());
    if (has_start && cursor.step() == 0) {
      const Tile tile = job.schedule[number];
      const RowsOfC results(product, tile, warp);
#pragma unroll
      for (int panel = 0; panel < Panels; ++panel) results.write(job, tile, panel * panel_columns, totals[panel]);
    } else {
      float* partials = partials_of(job, static_cast<int>(blockIdx.x), !is_first, warp);
#pragma unroll
      for (int i = 0; i < 32 * Panels; ++i) partials[i * warp_size] = totals[i / 32][i % 32];
    }
  }
}

}  // namespace libgpu::gemm::implicit
