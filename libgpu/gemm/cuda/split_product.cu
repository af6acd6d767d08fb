// The warp-specialised product of split operands. In each block a producer warp fills a ring of shared-memory stages
// with bulk copies (TMA), and two consumer warpgroups take 64 rows each. While one adds its partial sums to its float32
// totals, the other uses the tensor cores.
#include <bit>

#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/split.hpp"
#include "libgpu/gemm/cuda/tiles.cuh"

namespace libgpu::gemm::split {
namespace {

using cuda::Barrier;
using cuda::RingCursor;
using cuda::warp_size;
using cuda::warpgroup_size;

constexpr int consumers = 2;
constexpr int consumer_rows = block_lines / consumers;
constexpr int threads = (consumers + 1) * warpgroup_size;
constexpr int sums_per_thread = consumer_rows * block_lines / warpgroup_size;

/// A tile is one block of rows by `Panels` blocks of columns. Two panels halve what is read of A; one gives a small
/// product more tiles.
template <int Panels>
struct Shared {
  static constexpr int stages = 13 / (1 + Panels);
  std::uint8_t blocks[stages][1 + Panels][block_bytes];
  Barrier full[stages];
  Barrier free[stages];
};
static_assert(sizeof(Shared<1>) <= 227 * 1024 && sizeof(Shared<2>) <= 227 * 1024);

template <int Panels>
struct Job {
  Product product;
  Parts a;
  Parts b;
  Leftovers leftovers;
  Tiles<block_lines, Panels * block_lines> tiles;
};

template <int Panels>
__device__ void produce(const Job<Panels>& job, Shared<Panels>& shared) {
  const Index group_bytes = job.a.blocks_deep * block_bytes;
  RingCursor ring;
  for (Index number = blockIdx.x; number < job.tiles.count(); number += gridDim.x) {
    const Tile tile = job.tiles[number];
    const std::uint8_t* a = job.a.blocks + (job.a.group_of(tile.batch, tile.row) * group_bytes);
    const std::uint8_t* b = job.b.blocks + (job.b.group_of(tile.batch, tile.column) * group_bytes);
    // A second panel past the last column repeats the first, and is never written.
    const Index next_panel = tile.column + block_lines < job.product.n ? group_bytes : 0;
    for (Index at = 0; at < group_bytes; at += block_bytes) {
      Barrier& full = shared.full[ring.slot];
      shared.free[ring.slot].wait(ring.lap ^ 1);
      full.arrive_expecting((1 + Panels) * block_bytes);
      cuda::bulk_load(shared.blocks[ring.slot][0], a + at, block_bytes, full);
#pragma unroll
      for (int panel = 0; panel < Panels; ++panel) {
        cuda::bulk_load(shared.blocks[ring.slot][1 + panel], b + (panel * next_panel) + at, block_bytes, full);
      }
      ring.advance(Shared<Panels>::stages);
    }
  }
}

/// sums = the three products of one block of each operand. The small ones come first, while the sums are small too and
/// truncation costs them nothing.
__device__ inline void multiply_blocks(float (&sums)[sums_per_thread], std::uint64_t a, std::uint64_t b) {
  // A wgmma descriptor counts in units of 16 bytes.
  constexpr int next_16 = 2 * block_lines;
  constexpr int low = block_bytes / 2 / 16;
  static_assert(block_depth == 32);
  cuda::pin_registers(sums);
  cuda::wgmma_fence();
  cuda::wgmma_half<false>(sums, a + low, b);
  cuda::wgmma_half<true>(sums, a + low + next_16, b + next_16);
  cuda::wgmma_half<true>(sums, a, b + low);
  cuda::wgmma_half<true>(sums, a + next_16, b + low + next_16);
  cuda::wgmma_half<true>(sums, a, b);
  cuda::wgmma_half<true>(sums, a + next_16, b + next_16);
  cuda::wgmma_commit();
  cuda::wgmma_wait<0>();
  cuda::pin_registers(sums);
}

/// A row's or column's inverse scale, and its share of the magnitude below which an entry is not accurate enough.
struct LineScale {
  float inverse_scale;
  float least_trusted;

  // Each lossy value is off by at most 2^-25 and is multiplied by a value under 2^15, so it adds an error under 2^-10.
  // That is under 2^-22 of any entry of at least 2^12.
  __device__ explicit LineScale(Line line)
      : inverse_scale(std::bit_cast<float>(line.inverse_scale_bits())),
        least_trusted(static_cast<float>(line.losses) * 0x1p12F) {}
};

/// Writes the entries that can be trusted and marks the rest. A thread has two rows, 8 apart, and of every 8 columns
/// two adjacent ones.
template <int Panels>
__device__ void write_panel(const Job<Panels>& job, const Tile& tile, const float (&totals)[sums_per_thread]) {
  const Product& product = job.product;
  const int thread = static_cast<int>(threadIdx.x);
  const int first_row = (thread / warp_size * 16) + (thread % warp_size / 4);
  const int first_column = thread % 4 * 2;
  const Line* rows = job.a.lines + (job.a.group_of(tile.batch, tile.row) * block_lines) + first_row;
  const Line* columns = job.b.lines + (job.b.group_of(tile.batch, tile.column) * block_lines) + first_column;
  const int real_columns = static_cast<int>(min(product.n - tile.column, Index{block_lines})) - first_column;
  const Index index = Leftovers::index_of(product, tile.batch, tile.row, tile.column);

#pragma unroll
  for (int r = 0; r < 2; ++r) {
    const LineScale row(rows[8 * r]);
    const Index row_number = tile.row + first_row + (8 * r);
    float* entries = product.c_at(tile.batch, row_number, tile.column + first_column);
    const int real = row_number < product.m ? real_columns : 0;
    const bool paired = reinterpret_cast<std::uintptr_t>(entries) % sizeof(float2) == 0;
    std::uint32_t marks = 0;
#pragma unroll
    for (int j = 0; j < sums_per_thread / 4; ++j) {
      const uint4 lines = __ldg(reinterpret_cast<const uint4*>(columns + (8 * j)));
      float sums[2];
      bool wanted[2];
#pragma unroll
      for (int e = 0; e < 2; ++e) {
        const LineScale column(e == 0 ? Line{lines.x, lines.y} : Line{lines.z, lines.w});
        const float total = totals[(4 * j) + (2 * r) + e];
        const float factor = row.inverse_scale * column.inverse_scale;
        // An infinity or a NaN in a line leaves a NaN in its low parts, and so in all its totals.
        const bool trusted =
            fabsf(total) >= row.least_trusted + column.least_trusted && factor >= 0x1p-126F && factor <= 0x1p64F;
        sums[e] = total * factor;
        wanted[e] = trusted && (8 * j) + e < real;
        if (!trusted && (8 * j) + e < real) marks |= 1U << ((2 * j) + e);
      }
      if (paired && wanted[0] && wanted[1]) {
        auto* target = reinterpret_cast<float2*>(entries + (8 * j));
        float2 pair = product.beta == 0 ? float2{} : *target;
        product.write(&pair.x, sums[0]);
        product.write(&pair.y, sums[1]);
        *target = pair;
      } else {
        if (wanted[0]) product.write(entries + (8 * j), sums[0]);
        if (wanted[1]) product.write(entries + (8 * j) + 1, sums[1]);
      }
    }
    job.leftovers.marks[(index * Leftovers::words_per_tile) + Leftovers::word_of(first_row + (8 * r), first_column)] =
        marks;
    if (marks != 0) atomicAdd(job.leftovers.counts + index, __popc(marks));
  }
}

template <int Panels>
__device__ void consume(const Job<Panels>& job, Shared<Panels>& shared, int consumer) {
  RingCursor ring;
  for (Index number = blockIdx.x; number < job.tiles.count(); number += gridDim.x) {
    float totals[Panels][sums_per_thread] = {};
    float sums[sums_per_thread] = {};
    for (int left = static_cast<int>(job.a.blocks_deep); left > 0; --left) {
      shared.full[ring.slot].wait(ring.lap);
      const std::uint64_t stage = cuda::plain_operand(shared.blocks[ring.slot], block_lines);
#pragma unroll
      for (int panel = 0; panel < Panels; ++panel) {
        multiply_blocks(sums, stage + (consumer * consumer_rows), stage + ((1 + panel) * block_bytes / 16));
        if (panel == Panels - 1 && threadIdx.x % warp_size == 0) shared.free[ring.slot].arrive();
#pragma unroll
        for (int i = 0; i < sums_per_thread; ++i) totals[panel][i] += sums[i];
      }
      ring.advance(Shared<Panels>::stages);
    }
    Tile tile = job.tiles[number];
#pragma unroll
    for (int panel = 0; panel < Panels; ++panel, tile.column += block_lines) {
      if (tile.column < job.product.n) write_panel(job, tile, totals[panel]);
    }
  }
}

template <int Panels>
__global__ void __launch_bounds__(threads, 1) product_kernel(const __grid_constant__ Job<Panels> job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared<Panels>*>(memory);
  for (int stage = 0; threadIdx.x == 0 && stage < Shared<Panels>::stages; ++stage) {
    shared.full[stage].init(1);
    shared.free[stage].init(consumers * warpgroup_size / warp_size);
  }
  cuda::fence_async_shared();
  __syncthreads();

  const int role = cuda::warpgroup_index();
  if (role == consumers) {
    cuda::shrink_registers<40>();
    if (threadIdx.x % warpgroup_size == 0) produce(job, shared);
  } else {
    cuda::grow_registers<232>();
    consume(job, shared, role);
  }
}

template <int Panels>
void launch(const Job<Panels>& job, int multiprocessors, cudaStream_t stream) {
  cuda::check(
      cudaFuncSetAttribute(product_kernel<Panels>, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared<Panels>)),
      "reserving shared memory");
  product_kernel<<<cuda::grid_for(job.tiles.count(), multiprocessors), threads, sizeof(Shared<Panels>), stream>>>(job);
  cuda::check_launch("multiplying split matrices");
}

}  // namespace

void launch_product(const Product& product, const Parts& a, const Parts& b, const Leftovers& leftovers,
                    int multiprocessors, cudaStream_t stream) {
  const Job<1> narrow{product, a, b, leftovers, decltype(narrow.tiles)(product)};
  const Job<2> wide{product, a, b, leftovers, decltype(wide.tiles)(product)};
  // A wide tile takes about 1.8 times as long as a narrow one, so this compares the times of their waves.
  if (10 * ceil_div(narrow.tiles.count(), multiprocessors) < 18 * ceil_div(wide.tiles.count(), multiprocessors)) {
    launch(narrow, multiprocessors, stream);
  } else {
    launch(wide, multiprocessors, stream);
  }
}

}  // namespace libgpu::gemm::split
