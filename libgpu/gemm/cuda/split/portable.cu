// The kernels for any GPU from sm_80, on mma.sync. Each of eight warps multiplies 32 rows by 64 columns, while the next
// chunk is on its way.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/split/fragment.cuh"
#include "libgpu/gemm/cuda/split/launch.cuh"
#include "libgpu/gemm/cuda/split/source.cuh"
#include "libgpu/gemm/cuda/split/totals.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int warps = 2 * patches;
constexpr int threads = warps * warp_size;

/// It fits the 99 KiB that a block can have on the smallest of these GPUs.
union Shared {
  Stage ring[2];
  Staging staging[warps];
};
static_assert(sizeof(Shared) <= 99 * 1024);

/// sums (16 x 8) += a (16 x 16) times the transpose of b (8 x 16).
template <Form Type>
__device__ inline void multiply_add(float* sums, const Fragment& a, const unsigned* b) {
#define GPU_MMA(type)                                              \
  asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type       \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "        \
      "{%0, %1, %2, %3};"                                          \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3]) \
      : "r"(a.pairs[0]), "r"(a.pairs[1]), "r"(a.pairs[2]), "r"(a.pairs[3]), "r"(b[0]), "r"(b[1]))
  if constexpr (Type == Form::half) {
    GPU_MMA("f16");
  } else {
    GPU_MMA("bf16");
  }
#undef GPU_MMA
}

using WarpTotals = Totals<16, 0>;

template <Form Type, bool AAlongK, bool BAlongK>
__device__ inline void multiply_chunk(const Stage& stage, int row, int column, WarpTotals& totals) {
  constexpr int parts = parts_of(Type);
  RowFragments<Type> a[2];
  a[0].template load<AAlongK>(stage.chunks[0], row);
  a[1].template load<AAlongK>(stage.chunks[0], row + 16);
  const float of_a = stage.inverse_scales[0][row / patch_lines];
  const float2 of_b = reinterpret_cast<const float2*>(stage.inverse_scales[1])[column / panel_columns];
#pragma unroll
  for (int j = 0; j < panel_columns / 8; ++j) {
    Fragment b[parts];
#pragma unroll
    for (int part = 0; part < parts; ++part)
      b[part].template load<BAlongK>(stage.chunks[1].parts[part][lane() / 8][column + (8 * j) + (lane() % 8)]);
#pragma unroll
    for (int panel = 0; panel < 2; ++panel) {
      float sums[4] = {};
#pragma unroll
      for (int order = parts - 1; order >= 0; --order) {
#pragma unroll
        for (int part = 0; part <= order; ++part) {
          multiply_add<Type>(sums, a[panel].parts[part][0], b[order - part].pairs);
          multiply_add<Type>(sums, a[panel].parts[part][1], b[order - part].pairs + 2);
        }
        if (Type == Form::half && order == 1) unshift(sums);
      }
      totals.add<4>((panel * panel_sums) + (4 * j), sums, of_a * (8 * j < patch_lines ? of_b.x : of_b.y));
    }
  }
}

/// The work of a warp that loads patches of A, or of B.
template <bool LoadsA, bool AAlongK, bool BAlongK>
__device__ void run_warp(const Job& job, Shared& shared, int warp) {
  const Product& product = job.product;
  const Operand& operand = LoadsA ? product.a : product.b;
  const int row = warp % patches * patch_lines;
  const int column = warp / patches * panel_columns;
  // The two kinds of warp reach each barrier at different instructions, which __syncthreads does not allow.
  const auto any = [](bool vote) { return cuda::any_at_barrier(0, threads, vote); };
  for (int number = static_cast<int>(blockIdx.x); number < job.schedule.units();
       number += static_cast<int>(gridDim.x)) {
    const Unit unit = job.schedule[number];
    if (!is_split_online(job, unit)) continue;
    Patch<LoadsA ? AAlongK : BAlongK> patch(warp % patches);
    Source<LoadsA ? AAlongK : BAlongK> source(operand, warp % patches);
    source.seek(LoadsA ? product.m : product.n, unit.batch, LoadsA ? unit.row : unit.column, unit.first);
    const bool has_entries = unit.row + row < product.m && unit.column + column < product.n;
    WarpTotals totals(row, column);
    const auto multiply = [&](const Stage& stage, Form form) {
      if (!has_entries) return;
      if (form == Form::half) return multiply_chunk<Form::half, AAlongK, BAlongK>(stage, row, column, totals);
      if (form == Form::bfloat) return multiply_chunk<Form::bfloat, AAlongK, BAlongK>(stage, row, column, totals);
      totals.add_plain(stage);
    };

    // One barrier serves each step. It settles the form of this chunk, and completes the stage of the one before.
    const int chunks = ceil_div(unit.terms, depth);
    int remaining = unit.terms;
    Form before = Form::half;
    source.load(patch, remaining);
    for (int chunk = 0; chunk <= chunks; ++chunk) {
      patch.measure();
      const Form form =
          any(patch.is_lossy(wide_shift)) ? (any(patch.needs_plain()) ? Form::plain : Form::bfloat) : Form::half;
      Stage& stage = shared.ring[chunk % 2];
      if (chunk < chunks) patch.store(form, stage, LoadsA ? 0 : 1, wide_shift);
      remaining -= depth;
      source.skip(1);
      source.load(patch, remaining);
      if (chunk > 0) multiply(shared.ring[(chunk + 1) % 2], before);
      before = form;
    }
    any(false);
    totals.write(job, unit, shared.staging[warp]);
  }
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 1) online_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const int warp = warp_index();
  if (warp < patches) {
    run_warp<true, AAlongK, BAlongK>(job, shared, warp);
  } else {
    run_warp<false, AAlongK, BAlongK>(job, shared, warp);
  }
}

/// Starts to copy the chunk from `k` on of a prepared operand's group into a stage.
__device__ inline void fetch_chunk(const Block* group, int k, Stage& stage, int which) {
  const Block& block = group[k / step_depth];
  const Octet* from = block.parts[k % step_depth / depth][0][0] + threadIdx.x;
  Octet* to = stage.chunks[which].parts[0][0] + threadIdx.x;
#pragma unroll
  for (int at = 0; at < 2 * plane_octets; at += threads) cuda::copy_async(to + at, from + at);
  if (threadIdx.x == 0) cuda::copy_async(stage.inverse_scales[which], block.inverse_scales);
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 2) prepared_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const int warp = warp_index();
  const int row = warp % patches * patch_lines;
  const int column = warp / patches * panel_columns;
  const Unit unit = job.schedule[static_cast<int>(blockIdx.x)];
  if (job.is_unfit(unit)) return;
  const Block* a = first_block(job.a, job.product.k, unit.batch, unit.row);
  const Block* b = first_block(job.b, job.product.k, unit.batch, unit.column);
  const auto fetch = [&](int k) {
    Stage& stage = shared.ring[k / depth % 2];
    fetch_chunk(a, k, stage, 0);
    fetch_chunk(b, k, stage, 1);
  };

  WarpTotals totals(row, column);
  fetch(unit.first);
  totals.add_unfit_steps(job, unit);
  for (int k = unit.first; k < unit.first + unit.terms; k += depth) {
    cuda::wait_for_copies();
    __syncthreads();
    if (k + depth < unit.first + unit.terms) fetch(k + depth);
    multiply_chunk<Form::half, AAlongK, BAlongK>(shared.ring[k / depth % 2], row, column, totals);
  }
  __syncthreads();
  totals.write(job, unit, shared.staging[warp]);
}

}  // namespace

void launch_portable_online(const Job& job, const Target& target) {
  Launch{cuda::grid_for(job.schedule.units(), target.multiprocessors), threads, sizeof(Shared), target}(
      GPU_KERNEL_FOR(online_kernel, job.product), job);
}

void launch_portable_prepared(const Job& job, const Target& target) {
  Launch{static_cast<unsigned>(job.schedule.units()), threads, sizeof(Shared), target}(
      GPU_KERNEL_FOR(prepared_kernel, job.product), job);
}

}  // namespace libgpu::gemm::split
