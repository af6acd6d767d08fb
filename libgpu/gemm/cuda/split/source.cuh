// Where a warp's patches come from. A patch is 32 runs of 32 adjacent values, and the lanes lie along a run, so loads
// are coalesced for any alignment and leading dimension.
#pragma once

#include "libgpu/gemm/cuda/split/patch.cuh"

namespace libgpu::gemm::split {

template <bool AlongK>
class Source {
 public:
  /// It follows the `index`-th patch of each tile.
  __device__ Source(const Operand& operand, int index) : operand_(operand), index_(index) {}

  /// Moves to the chunk from `k` on of the tile whose first line is `first_line`, in an operand of `lines` lines.
  __device__ void seek(Index lines, int batch, int first_line, int k) {
    const int line = first_line + (index_ * patch_lines);
    corner_ = operand_.matrix(batch) + (Index{AlongK ? line : k} * leading()) + (AlongK ? k : line);
    lines_ = static_cast<int>(lines) - line;
  }
  __device__ void skip(int chunks) { corner_ += Index{chunks * depth} * (AlongK ? 1 : leading()); }

  /// Starts to load the patch, of which `remaining` values of k exist.
  __device__ void load(Patch<AlongK>& patch, int remaining) const {
    const float* from = corner_ + lane();
    patch.is_empty = lines_ <= 0;
    if (lines_ >= patch_lines && remaining >= depth) [[likely]] {
#pragma unroll
      for (int i = 0; i < patch_lines; ++i, from = next_run(from)) patch.values[i] = __ldg(from);
      return;
    }
    if (patch.is_empty) return;
    const int real = lane() < length(remaining) ? runs(remaining) : 0;
#pragma unroll
    for (int i = 0; i < patch_lines; ++i, from = next_run(from)) patch.values[i] = i < real ? __ldg(from) : 0;
  }

  /// Asks the L2 cache for the patch `chunks` further on, if that is whole. Each lane takes one run.
  __device__ void prefetch(int chunks, int remaining) const {
    if (lines_ < patch_lines || remaining < (chunks + 1) * depth) return;
    const float* first = corner_ + (AlongK ? chunks * depth : 0) + warp_size - 1;
    asm volatile("prefetch.global.L2 [%0];" ::"l"(first + (Index{lane() + (AlongK ? 0 : chunks * depth)} * leading())));
  }

 private:
  /// This form becomes one instruction, where the compiler's own addition takes two.
  [[nodiscard]] __device__ const float* next_run(const float* from) const {
    asm volatile(
        "{ .reg .b32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.u32 low, %1, 4, low; madc.hi.u32 high, %1, 4, high;"
        "mov.b64 %0, {low, high}; }"
        : "+l"(from)
        : "r"(leading()));
    return from;
  }
  [[nodiscard]] __device__ int leading() const { return static_cast<int>(operand_.leading); }
  [[nodiscard]] __device__ int runs(int remaining) const { return AlongK ? lines_ : remaining; }
  [[nodiscard]] __device__ int length(int remaining) const { return AlongK ? remaining : lines_; }

  const Operand& operand_;
  int index_;
  const float* corner_ = nullptr;
  int lines_ = 0;  ///< From the patch's first to the operand's last.
};

}  // namespace libgpu::gemm::split
