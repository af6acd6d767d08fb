// The Hopper kernel for operands that were split beforehand, which pays where each value is used many times. One warp
// fills the ring with bulk copies (TMA), and the consumers compute a strip of two tiles, which share their block of A.
#include "libgpu/gemm/cuda/launch.cuh"
#include "libgpu/gemm/cuda/split/consumer.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int threads = (consumers + 1) * warpgroup_size;
using Shared = Ring<6, 2>;
static_assert(sizeof(Shared) <= 227 * 1024);

__device__ void produce(const Job& job, Shared& ring) {
  const auto steps = static_cast<int>(ceil_div(job.product.k, step_depth));
  RingCursor cursor;
  const auto copy = [&](const Block* from) {
    ring.free[cursor.slot].wait(cursor.lap ^ 1);
    if (lane() == 0) {
      ring.full[cursor.slot].arrive_expecting(sizeof(Block));
      cuda::bulk_load(&ring.slot[cursor.slot], from, sizeof(Block), ring.full[cursor.slot]);
    }
    __syncwarp();
    cursor.advance(Shared::slots);
  };
  for_own_strips(job, [&](const Unit& unit) {
    const Block* a = first_block(job.a, job.product.k, unit.batch, unit.row) + (unit.first / step_depth);
    const Block* b = first_block(job.b, job.product.k, unit.batch, unit.column) + (unit.first / step_depth);
    for (int left = unit.terms; left > 0; left -= step_depth, ++a, ++b) {
      copy(b);
      copy(a);
      if (has_second_tile(job, unit)) copy(b + steps);
    }
  });
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 1) prepared_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& ring = *reinterpret_cast<Shared*>(memory);
  ring.init(1);
  cuda::wait_for_earlier_kernels();

  if (cuda::warpgroup_index() == consumers) {
    cuda::shrink_registers<40>();
    if (warp_index() == tile_warps) produce(job, ring);
  } else {
    cuda::grow_registers<232>();
    Consumer<AAlongK, BAlongK, Shared>(job, ring).run();
  }
}

}  // namespace

void launch_prepared(const Job& job, const Target& target) {
  Launch{cuda::grid_for(job.schedule.strip_units(), target.multiprocessors), threads, sizeof(Shared), target}(
      GPU_KERNEL_FOR(prepared_kernel, job.product), job);
}

}  // namespace libgpu::gemm::split
