// The Hopper kernel for operands that were split beforehand, which pays where each value is used many times. One thread
// fills a ring of shared-memory slots with bulk copies (TMA), and the consumers compute a strip of two tiles, which
// share their block of A.
#include "libgpu/gemm/cuda/split/launch.cuh"
#include "libgpu/gemm/cuda/split/warpgroup.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int threads = (consumers + 1) * warpgroup_size;
constexpr int slots = 6;

struct Shared {
  Block ring[slots];
  Staging staging[consumer_warps];
  Barrier full[slots];
  Barrier free[slots];
};
static_assert(sizeof(Shared) <= 227 * 1024);

/// Calls work(unit, tiles) for the one or two tiles of each of this block's strips that exist and suit the half form.
template <class Work>
__device__ inline void for_own_strips(const Job& job, const Work& work) {
  const auto blocks = static_cast<int>(gridDim.x);
  for (auto number = static_cast<int>(blockIdx.x); number < job.schedule.strip_units(); number += blocks) {
    const Unit unit = job.schedule.strip(number);
    const Unit next = unit.moved_right(1);
    const bool first = !job.is_unfit(unit);
    const bool second = job.schedule.strip_tiles() == 2 && next.column < job.product.n && !job.is_unfit(next);
    // The vote tells the compiler that the result is uniform.
    const int tiles = __any_sync(cuda::whole_warp, first) + __any_sync(cuda::whole_warp, second);
    if (tiles > 0) work(unit.moved_right(1 - __any_sync(cuda::whole_warp, first)), tiles);
  }
}

__device__ void produce(const Job& job, Shared& shared) {
  const auto steps = static_cast<int>(ceil_div(job.product.k, step_depth));
  RingCursor ring;
  const auto copy = [&](const Block* from) {
    shared.free[ring.slot].wait(ring.lap ^ 1);
    if (lane() == 0) {
      shared.full[ring.slot].arrive_expecting(sizeof(Block));
      cuda::bulk_load(&shared.ring[ring.slot], from, sizeof(Block), shared.full[ring.slot]);
    }
    __syncwarp();
    ring.advance(slots);
  };
  for_own_strips(job, [&](const Unit& unit, int tiles) {
    const Block* a = first_block(job.a, job.product.k, unit.batch, unit.row) + (unit.first / step_depth);
    const Block* b = first_block(job.b, job.product.k, unit.batch, unit.column) + (unit.first / step_depth);
    for (int left = unit.terms; left > 0; left -= step_depth, ++a, ++b) {
      copy(b);
      copy(a);
      if (tiles == 2) copy(b + steps);
    }
  });
}

template <bool AAlongK, bool BAlongK>
__device__ void consume(const Job& job, Shared& shared, int consumer) {
  const int warp = warp_index();
  const std::uint64_t first_slot = cuda::plain_operand(shared.ring, side);
  RingCursor ring;
  const auto next_block = [&] {
    const int slot = ring.slot;
    shared.full[slot].wait(ring.lap);
    ring.advance(slots);
    return slot;
  };
  const auto multiply = [&](int a, int b, bool frees_a, RowTotals& totals) {
    constexpr int octets = sizeof(Block) / sizeof(Octet);
    const float of_a = shared.ring[a].inverse_scales[warp / 2];
    const auto of_b = reinterpret_cast<const float4&>(shared.ring[b].inverse_scales);
    const std::uint64_t rows = cuda::moved_operand(first_slot, (a * octets) + (consumer * consumer_rows));
    const std::uint64_t columns = cuda::moved_operand(first_slot, b * octets);
    float sums[2 * panel_sums];
    const auto add = [&](int a_part, int b_part, bool replaces) {
#pragma unroll
      for (int i = 0; i < step_depth / 16; ++i) {
        cuda::wgmma_half<AAlongK, BAlongK>(sums, !replaces || i > 0, operand_at(rows, (i / 2 * 2) + a_part, i % 2),
                                           operand_at(columns, (i / 2 * 2) + b_part, i % 2));
      }
    };
    cuda::wgmma_fence();
    add(1, 0, true);
    add(0, 1, false);
    wait_for_sums(sums);
    unshift(sums);
    begin_sums(sums);
    add(0, 0, false);
    wait_for_sums(sums);
    arrive_as_warp(shared.free[b]);
    if (frees_a) arrive_as_warp(shared.free[a]);
    totals.add<16>(0, sums, of_a * of_b.x);
    totals.add<16>(16, sums + 16, of_a * of_b.y);
    totals.add<16>(32, sums + 32, of_a * of_b.z);
    totals.add<16>(48, sums + 48, of_a * of_b.w);
  };
  for_own_strips(job, [&](const Unit& unit, int tiles) {
    RowTotals first(16 * warp, 0);
    first.add_unfit_steps(job, unit);
    RowTotals second(16 * warp, 0);
    if (tiles == 2) second.add_unfit_steps(job, unit.moved_right(1));
    for (int left = unit.terms; left > 0; left -= step_depth) {
      const int b = next_block();
      const int a = next_block();
      multiply(a, b, tiles == 1, first);
      if (tiles == 2) multiply(a, next_block(), true, second);
    }
    first.write(job, unit, shared.staging[warp]);
    if (tiles == 2) second.write(job, unit.moved_right(1), shared.staging[warp]);
  });
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 1) prepared_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  for (int slot = 0; threadIdx.x == 0 && slot < slots; ++slot) {
    shared.full[slot].init(1);
    shared.free[slot].init(consumer_warps);
  }
  cuda::fence_async_shared();
  __syncthreads();
  cuda::wait_for_earlier_kernels();

  const int role = cuda::warpgroup_index();
  if (role == consumers) {
    cuda::shrink_registers<40>();
    if (warp_index() == consumer_warps) produce(job, shared);
  } else {
    cuda::grow_registers<232>();
    consume<AAlongK, BAlongK>(job, shared, role);
  }
}

}  // namespace

void launch_prepared(const Job& job, const Target& target) {
  Launch{cuda::grid_for(job.schedule.strip_units(), target.multiprocessors), threads, sizeof(Shared), target}(
      GPU_KERNEL_FOR(prepared_kernel, job.product), job);
}

}  // namespace libgpu::gemm::split
