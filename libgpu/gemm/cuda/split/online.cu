// The Hopper kernel that splits operands as it loads them, and so needs no pass over them and no copy of them. Eight
// warps take the patches in turn. If one operand is prepared, its blocks come by bulk copies (TMA).
#include "libgpu/gemm/cuda/launch.cuh"
#include "libgpu/gemm/cuda/split/consumer.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int producer_warps = 2 * patches;
constexpr int threads = (tile_warps + producer_warps) * warp_size;
/// Loads that are on their way take room in the L1 cache, which a third stage would make too small.
constexpr int stages = 2;
using Shared = Ring<2 * stages, 1>;
/// A barrier's parity tells only two laps apart, so a warp must have a patch in every lap.
constexpr int least_patches = 4;
/// One for each patch that a step can have, and one for a bulk copy.
constexpr int arrivals = (2 * patches) + 1;

template <bool AAlongK, bool BAlongK>
__device__ void produce(const Job& job, Shared& ring) {
  const bool splits_a = job.a.blocks == nullptr;
  const bool splits_b = job.b.blocks == nullptr;
  int turn = warp_index() - tile_warps;  // Among the patches of a step.
  RingCursor stage;
  for_own_strips(job, [&](const Unit& unit) {
    const Sources<AAlongK, BAlongK> sources(job.product, unit);
    const int of_b = splits_b ? (splits_a ? sources.b.real_patches() : patches) : 0;
    const int of_a = splits_a ? max(sources.a.real_patches(), least_patches - of_b) : 0;
    for (int done = 0; done < unit.terms; done += step_depth, turn -= of_a + of_b, stage.advance(Shared::slots, 2)) {
      if (turn >= of_a + of_b) continue;
      const bool is_a = turn < of_a;
      const int index = is_a ? turn : turn - of_a;
      Block& block = ring.slot[stage.slot + (is_a ? 1 : 0)].block;
      cuda::Barrier& full = ring.full[stage.slot];
      const bool copies = turn == 0 && splits_a != splits_b;
      sources.with(is_a, [&]<bool AlongK>(Source<AlongK> source) {
        source = source.moved(index * patch_lines, done);
        if (job.prefetches) source.moved(0, step_depth).prefetch();
        Patch<2> patch(index);
        source.load(patch);
        patch.measure();
        ring.free[stage.slot].wait(stage.lap ^ 1);
        if (copies && lane() == 0) {
          const Block* group =
              first_block(is_a ? job.b : job.a, job.product.k, unit.batch, is_a ? unit.column : unit.row);
          full.arrive_expecting(sizeof(Block));
          cuda::bulk_load(&ring.slot[stage.slot + (is_a ? 0 : 1)], group + ((unit.first + done) / step_depth),
                          sizeof(Block), full);
        }
        patch.store<AlongK>(block);
      });
      // The first warp stands in for the patches that are left out.
      if (index == 0 && lane() >= (is_a ? of_a : of_b) && lane() < patches) block.unfit[lane()] = 0;
      cuda::fence_async_shared();
      full.arrive_as_warp(turn == 0 ? arrivals - (of_a + of_b) + (copies ? 0 : 1) : 1);
      turn += producer_warps;
    }
  });
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 1) online_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& ring = *reinterpret_cast<Shared*>(memory);
  ring.init(arrivals);
  cuda::wait_for_earlier_kernels();

  if (cuda::warpgroup_index() >= consumers) {
    cuda::shrink_registers<104>();
    produce<AAlongK, BAlongK>(job, ring);
  } else {
    cuda::grow_registers<152>();
    Consumer<AAlongK, BAlongK, Shared>(job, ring).run();
  }
}

}  // namespace

void launch_online(const Job& job, const Target& target) {
  Launch{cuda::grid_for(job.schedule.units(), target.multiprocessors), threads, sizeof(Shared), target}(
      GPU_KERNEL_FOR(online_kernel, job.product), job);
}

}  // namespace libgpu::gemm::split
