// The kernels for any GPU from sm_80, on mma.sync. Each of eight warps multiplies 32 rows by 64 columns, while the next
// chunk is on its way.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/cuda/mma.cuh"
#include "libgpu/gemm/cuda/launch.cuh"
#include "libgpu/gemm/cuda/split/source.cuh"
#include "libgpu/gemm/cuda/split/totals.cuh"

namespace libgpu::gemm::split {
namespace {

using cuda::Fragment;

constexpr int threads = tile_warps * warp_size;

struct Stage {
  Chunk a;
  Chunk b;
};

/// It fits the 99 KiB that a block can have on the smallest of these GPUs.
union Shared {
  Stage ring[2];
  Staging staging[tile_warps];
};
static_assert(sizeof(Shared) <= 99 * 1024);

/// Every part of 16 rows of a chunk of A.
template <Form Type>
struct RowFragments {
  Fragment parts[parts_of(Type)][depth / 16];

  template <bool AlongK>
  __device__ void load(const Chunk& chunk, int first_row) {
#pragma unroll
    for (int i = 0; i < 2 * parts_of(Type); ++i)
      parts[i / 2][i % 2].template load<AlongK>(
          chunk.parts[i / 2][(i % 2 * 2) + (lane() / 16)][first_row + (lane() % 16)]);
  }
};

using WarpTotals = Totals<16, 0>;

template <Form Type, bool AAlongK, bool BAlongK>
__device__ inline void multiply_parts(const Stage& stage, int row, int column, WarpTotals& totals) {
  constexpr int parts = parts_of(Type);
  RowFragments<Type> a[2];
  a[0].template load<AAlongK>(stage.a, row);
  a[1].template load<AAlongK>(stage.a, row + 16);
  const float of_a = stage.a.inverse_scales[row / patch_lines];
  const float2 of_b = reinterpret_cast<const float2*>(stage.b.inverse_scales)[column / panel_columns];
#pragma unroll
  for (int j = 0; j < panel_columns / 8; ++j) {
    Fragment b[parts];
#pragma unroll
    for (int part = 0; part < parts; ++part)  // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): b has `parts`.
      b[part].template load<BAlongK>(stage.b.parts[part][lane() / 8][column + (8 * j) + (lane() % 8)]);
#pragma unroll
    for (int panel = 0; panel < 2; ++panel) {
      float sums[4] = {};
#pragma unroll
      for (int order = parts - 1; order >= 0; --order) {
#pragma unroll
        for (int part = 0; part <= order; ++part) {
          cuda::mma_half<Type == Form::bfloat>(sums, a[panel].parts[part][0].pairs, b[order - part].pairs);
          cuda::mma_half<Type == Form::bfloat>(sums, a[panel].parts[part][1].pairs, b[order - part].pairs + 2);
        }
        if (Type == Form::half && order == 1) unshift(sums);
      }
      totals.add<4>((panel * panel_sums) + (4 * j), sums, of_a * (8 * j < patch_lines ? of_b.x : of_b.y));
    }
  }
}

template <bool AAlongK, bool BAlongK>
__device__ inline void multiply_chunk(Form form, const Stage& stage, int row, int column, WarpTotals& totals) {
  if (form == Form::half) return multiply_parts<Form::half, AAlongK, BAlongK>(stage, row, column, totals);
  if (form == Form::bfloat) return multiply_parts<Form::bfloat, AAlongK, BAlongK>(stage, row, column, totals);
  totals.add_plain(stage.a, stage.b);
}

/// The work of a warp that loads patches of A, or of B.
template <bool LoadsA, bool AAlongK, bool BAlongK>
__device__ void run_warp(const Job& job, Shared& shared, int warp) {
  const Product& product = job.product;
  constexpr bool along_k = LoadsA ? AAlongK : BAlongK;
  const Operand& operand = LoadsA ? product.a : product.b;
  const int row = warp % patches * patch_lines;
  const int column = warp / patches * panel_columns;
  for (int number = static_cast<int>(blockIdx.x); number < job.schedule.units();
       number += static_cast<int>(gridDim.x)) {
    const Unit unit = job.schedule[number];
    Patch<1> patch(warp % patches);
    const int first_line = (LoadsA ? unit.row : unit.column) + (warp % patches * patch_lines);
    Source<along_k> source(operand, LoadsA ? product.m : product.n, unit.batch, first_line, unit.first,
                           unit.first + unit.terms);
    const bool has_entries = unit.row + row < product.m && unit.column + column < product.n;
    WarpTotals totals(row, column);

    // One barrier serves each step. It settles the form of this chunk, and completes the stage of the one before.
    const int chunks = ceil_div(unit.terms, depth);
    Form before = Form::half;
    source.load(patch);
    for (int chunk = 0; chunk <= chunks; ++chunk) {
      patch.measure();
      Form form = Form::half;
      if (any_of_tile_warps(patch.is_lossy()))
        form = any_of_tile_warps(patch.needs_plain()) ? Form::plain : Form::bfloat;
      Stage& stage = shared.ring[chunk % 2];
      if (chunk < chunks) patch.store<along_k>(form, LoadsA ? stage.a : stage.b);
      source = source.moved(0, depth);
      source.load(patch);
      if (chunk > 0 && has_entries)
        multiply_chunk<AAlongK, BAlongK>(before, shared.ring[(chunk + 1) % 2], row, column, totals);
      before = form;
    }
    any_of_tile_warps(false);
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

/// Starts to copy the chunk from `k` on of a prepared operand's group, and returns the unfit bits of its block.
__device__ inline unsigned fetch_chunk(const Block* group, int k, Chunk& chunk) {
  const Block& block = group[k / step_depth];
  const Octet* from = block.parts[k % step_depth / depth][0][0] + threadIdx.x;
  Octet* to = chunk.parts[0][0] + threadIdx.x;
#pragma unroll
  for (int at = 0; at < 2 * plane_octets; at += threads) cuda::copy_async(to + at, from + at);
  if (threadIdx.x == 0) cuda::copy_async(chunk.inverse_scales, block.inverse_scales);
  return block.unfit_bits();
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 2) prepared_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const int warp = warp_index();
  const int row = warp % patches * patch_lines;
  const int column = warp / patches * panel_columns;
  const Unit unit = job.schedule[static_cast<int>(blockIdx.x)];
  const Block* a = first_block(job.a, job.product.k, unit.batch, unit.row);
  const Block* b = first_block(job.b, job.product.k, unit.batch, unit.column);
  const auto fetch = [&](int k) {
    Stage& stage = shared.ring[k / depth % 2];
    return fetch_chunk(a, k, stage.a) | fetch_chunk(b, k, stage.b);
  };

  WarpTotals totals(row, column);
  unsigned unfit = fetch(unit.first);
  for (int k = unit.first; k < unit.first + unit.terms; k += depth) {
    Stage& stage = shared.ring[k / depth % 2];
    cuda::wait_for_copies();
    Form form = Form::half;
    if (unfit != 0) [[unlikely]]
      form = UnfitShare<AAlongK, BAlongK>(job.product, unit, k).store(stage.a, stage.b);
    __syncthreads();
    if (k + depth < unit.first + unit.terms) unfit = fetch(k + depth);
    multiply_chunk<AAlongK, BAlongK>(form, stage, row, column, totals);
  }
  __syncthreads();
  totals.write(job, unit, shared.staging[warp]);
}

}  // namespace

void launch_portable(const Job& job, const Target& target) {
  if (job.a.blocks == nullptr) {
    Launch{cuda::grid_for(job.schedule.units(), target.multiprocessors), threads, sizeof(Shared), target}(
        GPU_KERNEL_FOR(online_kernel, job.product), job);
  } else {
    Launch{static_cast<unsigned>(job.schedule.units()), threads, sizeof(Shared), target}(
        GPU_KERNEL_FOR(prepared_kernel, job.product), job);
  }
}

}  // namespace libgpu::gemm::split
