// What the two Hopper kernels share: a ring of blocks in shared memory, and the two warpgroups that multiply them, 64
// rows each. One adds its sums to its totals while the other uses the tensor cores.
#pragma once

#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/split/source.cuh"
#include "libgpu/gemm/cuda/split/totals.cuh"

namespace libgpu::gemm::split {

using cuda::RingCursor;
using cuda::warpgroup_size;

constexpr int consumers = 2;
constexpr int consumer_rows = side / consumers;

union Slot {
  Block block;
  Chunk chunk;  ///< The consumers put it in the place of a block that is unfit.
};

/// For each step, it holds a block of B, one of A, and then that of a second tile's B if there is one. In a ring for
/// strips of one tile, the barriers of B's slot serve for A's too.
template <int Slots, int MostTiles>
struct Ring {
  static constexpr int slots = Slots;
  static constexpr bool is_paired = MostTiles == 1;

  Slot slot[Slots];
  Staging staging[tile_warps];
  cuda::Barrier full[Slots];
  cuda::Barrier free[Slots];

  /// The whole block calls it.
  __device__ void init(int arrivals) {
    for (int at = 0; threadIdx.x == 0 && at < Slots; ++at) {
      full[at].init(arrivals);
      free[at].init(tile_warps);
    }
    cuda::fence_async_shared();
    __syncthreads();
  }
};

/// Calls work(unit) for each of this block's strips. Its place moves on with each wave, so that the tiles at the edges
/// of batches, which take less time, do not all fall to the same blocks.
template <class Work>
__device__ __forceinline__ void for_own_strips(const Job& job, const Work& work) {
  const auto blocks = static_cast<int>(gridDim.x);
  auto place = static_cast<int>(blockIdx.x);
  for (int wave = 0; wave + place < job.schedule.strip_units(); wave += blocks) {
    work(job.schedule.strip(wave + place));
    place = place + 1 < blocks ? place + 1 : 0;
  }
}

__device__ inline bool has_second_tile(const Job& job, const Unit& unit) {
  return job.schedule.strip_tiles() == 2 && unit.column + side < job.product.n;
}

/// Its larger functions must be inlined, since the assembler serialises every wgmma of a kernel that calls one.
template <bool AAlongK, bool BAlongK, class Ring>
class Consumer {
 public:
  __device__ Consumer(const Job& job, Ring& ring) : job_(job), ring_(ring) {}

  __device__ __forceinline__ void run() {
    for_own_strips(job_, [&](const Unit& unit) {
      const bool is_wide = !Ring::is_paired && has_second_tile(job_, unit);
      RowTotals first(16 * warp_, 0);
      RowTotals second(16 * warp_, 0);
      for (int k = unit.first; k < unit.first + unit.terms; k += step_depth) {
        const int b = next_block();
        const int a = Ring::is_paired ? b + 1 : next_block();
        add_step(unit, k, {a, b, !Ring::is_paired && !is_wide}, false, first);
        // An unfit step has overwritten the block of A.
        if (is_wide) add_step(unit.moved_right(1), k, {a, next_block(), true}, was_unfit_, second);
      }
      first.write(job_, unit, ring_.staging[warp_]);
      if (is_wide) second.write(job_, unit.moved_right(1), ring_.staging[warp_]);
    });
  }

 private:
  /// A warp has 16 whole rows of a tile.
  using RowTotals = Totals<0, panel_columns>;

  struct Slots {
    int a;
    int b;
    bool frees_a;
  };

  __device__ int next_block() {
    const int slot = cursor_.slot;
    ring_.full[slot].wait(cursor_.lap);
    cursor_.advance(Ring::slots, Ring::is_paired ? 2 : 1);
    return slot;
  }

  __device__ void release(const Slots& used) {
    ring_.free[used.b].arrive_as_warp();
    if (used.frees_a) ring_.free[used.a].arrive_as_warp();
  }

  [[nodiscard]] __device__ bool has_rows(const Unit& unit) const {
    return unit.row + (warp_ / 4 * consumer_rows) < static_cast<int>(job_.product.m);
  }
  [[nodiscard]] __device__ bool has_second_panel(const Unit& unit) const {
    return unit.column + panel_columns < static_cast<int>(job_.product.n);
  }
  [[nodiscard]] __device__ unsigned unfit_bits(const Slots& used) const {
    return ring_.slot[used.a].block.unfit_bits() | ring_.slot[used.b].block.unfit_bits();
  }
  /// The vote tells the compiler that the result is uniform.
  __device__ static bool uniform(bool value) { return __any_sync(cuda::whole_warp, value) != 0; }

  __device__ __forceinline__ void add_step(const Unit& unit, int k, const Slots& used, bool is_overwritten,
                                           RowTotals& totals) {
    // Unfit steps tend to follow each other. Otherwise it is quicker to start the products before looking.
    if (was_unfit_ || !has_rows(unit)) [[unlikely]]
      was_unfit_ = uniform(is_overwritten || unfit_bits(used) != 0);
    if (!was_unfit_ && has_rows(unit)) [[likely]] {
      was_unfit_ = !(has_second_panel(unit) ? try_step<2>(used, totals) : try_step<1>(used, totals));
      if (!was_unfit_) [[likely]]
        return;
    }
    if (was_unfit_) add_unfit_step(unit, k, used, totals);
    release(used);
  }

  /// Adds a step in the half form and releases its slots, or returns false if it is unfit.
  template <int Panels>
  __device__ __forceinline__ bool try_step(const Slots& used, RowTotals& totals) {
    float sums[Panels * panel_sums];
    cuda::wgmma_fence();
    queue_product<Form::half>(sums, used, 0, 1, 0, true);
    queue_product<Form::half>(sums, used, 0, 0, 1, false);
    cuda::wgmma_commit();
    const float4 scales = scales_of(ring_.slot[used.a].block.inverse_scales, ring_.slot[used.b].block.inverse_scales);
    const bool is_unfit = uniform(unfit_bits(used) != 0);
    wait_for(sums);
    if (is_unfit) [[unlikely]]
      return false;
    unshift(sums);
    cuda::pin_registers(sums);
    cuda::wgmma_fence();
    queue_product<Form::half>(sums, used, 0, 0, 0, false);
    cuda::wgmma_commit();
    wait_for(sums);
    release(used);
#pragma unroll
    for (int panel = 0; panel < Panels; ++panel) add_panel(panel, sums + (panel * panel_sums), scales, totals);
    return true;
  }

  /// It takes one panel at a time, which leaves the registers to load the second chunk meanwhile.
  __device__ __forceinline__ void add_unfit_step(const Unit& unit, int first, const Slots& used, RowTotals& totals) {
    Chunk& a = ring_.slot[used.a].chunk;
    Chunk& b = ring_.slot[used.b].chunk;
    const int end = min(first + step_depth, unit.first + unit.terms);
    UnfitShare<AAlongK, BAlongK> share(job_.product, unit, first);
#pragma unroll 1
    for (int k = first; k < end; k += depth) {
      const Form form = share.store(a, b);
      cuda::fence_async_shared();
      const bool is_plain = uniform(any_of_tile_warps(form == Form::plain));
      const float4 scales = scales_of(a.inverse_scales, b.inverse_scales);
      const auto add = [&](int panel) {
        float sums[panel_sums];
        cuda::wgmma_fence();
#pragma unroll
        for (int order = 2; order >= 0; --order) {
#pragma unroll
          for (int part = 0; part <= order; ++part)
            queue_product<Form::bfloat>(sums, used, panel, part, order - part, order == 2 && part == 0);
        }
        cuda::wgmma_commit();
        wait_for(sums);
        add_panel(panel, sums, scales, totals);
      };
      // The producers of a paired ring have brought these values into the cache already.
      if (k + depth < end) share.load(job_.product, unit, k + depth, !Ring::is_paired);
      if (is_plain) {
        totals.add_plain(a, b);
      } else if (has_rows(unit)) {
        add(0);
        if (has_second_panel(unit)) add(1);
      }
    }
  }

  /// The product of one part of each operand, from a panel on: of a block in the half form, and otherwise of a chunk.
  template <Form Type, int Count>
  __device__ void queue_product(float (&sums)[Count], const Slots& used, int panel, int a_part, int b_part,
                                bool replaces) const {
    constexpr int slot_octets = sizeof(Slot) / sizeof(Octet);
    const std::uint64_t rows = cuda::moved_operand(first_slot_, (used.a * slot_octets) + (warp_ / 4 * consumer_rows));
    const std::uint64_t columns = cuda::moved_operand(first_slot_, (used.b * slot_octets) + (panel * panel_columns));
#pragma unroll
    for (int i = 0; i < (Type == Form::half ? step_depth : depth) / 16; ++i) {
      const int octet = (i / 2 * 2 * plane_octets) + (i % 2 * 2 * side);
      cuda::wgmma_half<Type == Form::bfloat, AAlongK, BAlongK>(
          sums, !replaces || i > 0, cuda::moved_operand(rows, (a_part * plane_octets) + octet),
          cuda::moved_operand(columns, (b_part * plane_octets) + octet));
    }
  }

  template <int Count>
  __device__ static void wait_for(float (&sums)[Count]) {
    cuda::wgmma_wait<0>();
    cuda::pin_registers(sums);
  }

  /// For this warp's rows, in each patch of B.
  [[nodiscard]] __device__ float4 scales_of(const float (&a)[patches], const float (&b)[patches]) const {
    const float own = a[warp_ / 2];
    const auto others = reinterpret_cast<const float4&>(b);
    return {own * others.x, own * others.y, own * others.z, own * others.w};
  }

  __device__ static void add_panel(int panel, const float* sums, float4 scales, RowTotals& totals) {
    totals.add<16>(panel * panel_sums, sums, panel == 0 ? scales.x : scales.z);
    totals.add<16>((panel * panel_sums) + 16, sums + 16, panel == 0 ? scales.y : scales.w);
  }

  const Job& job_;
  Ring& ring_;
  int warp_ = warp_index();
  std::uint64_t first_slot_ = cuda::plain_operand(ring_.slot, side);
  RingCursor cursor_;
  bool was_unfit_ = false;  ///< Of the last step.
};

}  // namespace libgpu::gemm::split
