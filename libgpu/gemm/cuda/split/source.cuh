// Where a warp's patches come from. The lanes lie along runs of adjacent values, so loads are coalesced for any
// alignment and leading dimension.
#pragma once

#include "libgpu/gemm/cuda/split/patch.cuh"

namespace libgpu::gemm::split {

/// The part of an operand from some line and some value of k on.
template <bool AlongK>
class Source {
 public:
  /// The operand has `lines` lines, of which the values from `first` up to `end` are wanted.
  __device__ Source(const Operand& operand, Index lines, int batch, int line, int first, int end)
      : corner_(operand.matrix(batch)),
        leading_(static_cast<unsigned>(operand.leading)),
        lines_(static_cast<int>(lines)),
        terms_(end) {
    *this = moved(line, first);
  }

  [[nodiscard]] __device__ Source moved(int lines, int terms) const {
    Source source = *this;
    source.corner_ += (std::uint64_t{static_cast<unsigned>(AlongK ? lines : terms)} * leading_) +
                      static_cast<unsigned>(AlongK ? terms : lines);
    source.lines_ -= lines;
    source.terms_ -= terms;
    return source;
  }

  /// How many patches of the tile at the corner have any lines.
  [[nodiscard]] __device__ int real_patches() const { return min(patches, (lines_ + patch_lines - 1) / patch_lines); }

  /// Starts to load the patch at the corner.
  template <int Chunks>
  __device__ void load(Patch<Chunks>& patch) const {
    if (terms_ >= Chunks * depth && (!AlongK || lines_ >= patch_lines)) [[likely]]
      return load_where(patch, [](int /*chunk*/, int /*run*/) { return true; });
    unsigned runs[Chunks];  // A bit for each that exists.
#pragma unroll
    for (int chunk = 0; chunk < Chunks; ++chunk) {
      const int left = terms_ - (chunk * depth);
      runs[chunk] = __funnelshift_lc(~0U, 0, max(AlongK ? (lane() < left ? lines_ : 0) : left + zero(), 0));
    }
    load_where(patch, [&](int chunk, int run) { return ((runs[chunk] >> run) & 1U) != 0; });
  }

  /// Asks the L2 cache for the step at the corner, if that is whole. Each lane takes one run.
  __device__ void prefetch() const {
    if (terms_ < step_depth || (AlongK ? lane() : 0) >= lines_) return;
    const float* last =
        moved(AlongK ? lane() : 0, AlongK ? 0 : lane()).corner_ + (AlongK ? depth : min(lines_, patch_lines)) - 1;
    for (const float* each : {last, AlongK ? last + depth : further<depth>(last)})
      asm volatile("prefetch.global.L2 [%0];" ::"l"(each));
  }

 private:
  /// Adding it keeps a value out of the uniform registers, from which each use would cost another instruction.
  __device__ static int zero() { return static_cast<int>(threadIdx.y); }

  /// This form becomes one instruction, where the compiler's own addition takes two.
  template <int Runs>
  [[nodiscard]] __device__ const float* further(const float* from) const {
    asm volatile(
        "{ .reg .b32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.u32 low, %1, %2, low; madc.hi.u32 high, %1, %2, "
        "high;"
        "mov.b64 %0, {low, high}; }"
        : "+l"(from)
        : "r"(leading_ + zero()), "n"(Runs * int{sizeof(float)}));
    return from;
  }

  template <int Chunks, class Exists>
  __device__ void load_where(Patch<Chunks>& patch, const Exists& exists) const {
    // A lane past the last line repeats it.
    const float* first = corner_ + (AlongK ? lane() : min(lane(), lines_ - 1));
    const float* second = AlongK ? first : further<depth>(first);
#pragma unroll
    for (int run = 0; run < depth; ++run) {
      patch.values[run] = exists(0, run) ? __ldg(first) : 0;
      if constexpr (Chunks == 2)
        patch.values[depth + run] = exists(1, run) ? __ldg(AlongK ? first + depth : second) : 0;
      first = further<1>(first);
      if (!AlongK && Chunks == 2) second = further<1>(second);
    }
  }

  const float* corner_;
  unsigned leading_;
  int lines_;
  int terms_;
};

/// The two operands of a unit.
template <bool AAlongK, bool BAlongK>
struct Sources {
  Source<AAlongK> a;
  Source<BAlongK> b;

  __device__ Sources(const Product& product, const Unit& unit)
      : a(product.a, product.m, unit.batch, unit.row, unit.first, unit.first + unit.terms),
        b(product.b, product.n, unit.batch, unit.column, unit.first, unit.first + unit.terms) {}

  /// Calls work(a) or work(b), with one copy of its code if their types agree.
  template <class Work>
  __device__ auto with(bool of_a, const Work& work) const {
    if constexpr (AAlongK == BAlongK) {
      return work(of_a ? a : b);
    } else {
      return of_a ? work(a) : work(b);
    }
  }
};

/// A warp's share of a chunk that does not suit the half form. The tile's warps each have one, and split it together.
template <bool AAlongK, bool BAlongK>
class UnfitShare {
 public:
  __device__ UnfitShare(const Product& product, const Unit& unit, int k) { load(product, unit, k, false); }

  /// Starts to load the chunk from `k` on, and perhaps asks the L2 cache for the step that follows it.
  __device__ void load(const Product& product, Unit unit, int k, bool prefetches) {
    // This keeps the compiler from working out the addresses ahead of the usual path, where registers are scarce.
    asm volatile("" : "+r"(unit.batch), "+r"(unit.row), "+r"(unit.column), "+r"(unit.first));
    Sources<AAlongK, BAlongK>(product, unit).with(of_a_, [&](auto source) {
      source = source.moved(index_ * patch_lines, k - unit.first);
      source.load(patch_);
      if (prefetches) source.moved(0, depth).prefetch();
    });
  }

  /// Returns the form in which it has stored. No warp stores before all have called it, and the caller must make them
  /// wait again before they read.
  __device__ Form store(Chunk& a, Chunk& b) {
    patch_.measure();
    const Form form = any_of_tile_warps(patch_.needs_plain()) ? Form::plain : Form::bfloat;
    if (of_a_ || AAlongK == BAlongK) {
      patch_.store<AAlongK>(form, of_a_ ? a : b);
    } else {
      patch_.store<BAlongK>(form, b);
    }
    return form;
  }

 private:
  bool of_a_ = warp_index() < patches;
  int index_ = warp_index() % patches;
  Patch<1> patch_{index_};
};

}  // namespace libgpu::gemm::split
