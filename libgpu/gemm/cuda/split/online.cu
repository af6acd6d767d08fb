// The Hopper kernel that splits its operands as it loads them, and so needs no pass over them and no copy of them. One
// warp can issue only about one instruction in three cycles, so the splitting takes four warpgroups: two teams, each
// with a warpgroup for A and one for B, which take turns by chunks.
#include "libgpu/gemm/cuda/split/fragment.cuh"
#include "libgpu/gemm/cuda/split/launch.cuh"
#include "libgpu/gemm/cuda/split/source.cuh"
#include "libgpu/gemm/cuda/split/warpgroup.cuh"

namespace libgpu::gemm::split {
namespace {

constexpr int teams = 2;
constexpr int team_warps = 2 * group_warps;
constexpr int threads = (consumer_warps + (teams * team_warps)) * warp_size;
constexpr int stages = 3;

struct Shared {
  Stage ring[stages];
  Staging staging[consumer_warps];
  Barrier full[stages];
  Barrier free[stages];
};

/// The work of a warp that splits one patch of A, if `which` is 0, or of B.
template <bool AlongK>
__device__ void produce(const Job& job, Shared& shared, int team, int which) {
  // A tile at an edge has empty patches, whose savings are spread over the four schedulers.
  const int index = (warp_index() + (2 * team) + which) % patches;
  Source<AlongK> source(which == 0 ? job.product.a : job.product.b, index);
  const bool prefetches = which == 0 ? job.prefetch_a : job.prefetch_b;
  const auto any = [&](bool vote) { return cuda::any_at_barrier(1 + team, team_warps * warp_size, vote); };
  const bool is_leader = threadIdx.x % (team_warps * warp_size) == 0;
  RingCursor ring{.slot = team};
  int lead = team;  // The chunks at the start of a unit that belong to the other team.
  for (auto number = static_cast<int>(blockIdx.x); number < job.schedule.units();
       number += static_cast<int>(gridDim.x)) {
    const Unit unit = job.schedule[number];
    if (!is_split_online(job, unit)) continue;
    source.seek(which == 0 ? job.product.m : job.product.n, unit.batch, which == 0 ? unit.row : unit.column,
                unit.first + (lead * depth));
    int remaining = unit.terms - (lead * depth);
    lead = (lead + ((unit.terms + depth - 1) / depth)) & 1;
    for (; remaining > 0; remaining -= teams * depth, source.skip(teams)) {
      Patch<AlongK> patch(index);
      source.load(patch, remaining);
      if (prefetches) source.prefetch(teams, remaining);
      Stage& stage = shared.ring[ring.slot];
      shared.free[ring.slot].wait(ring.lap ^ 1);
      patch.measure();
      if (!any(patch.is_lossy(0))) [[likely]] {
        if (is_leader) stage.form = Form::half;
        patch.store(Form::half, stage, which, 0);
      } else {
        const Form form = any(patch.needs_plain()) ? Form::plain : Form::bfloat;
        if (is_leader) stage.form = form;
        patch.store(form, stage, which, 0);
      }
      cuda::fence_async_shared();
      arrive_as_warp(shared.full[ring.slot]);
      for (int turn = 0; turn < teams; ++turn) ring.advance(stages);
    }
  }
}

/// Adds a chunk to the totals, one panel at a time, since so many threads leave too few registers for a wider wgmma.
template <Form Type, bool AAlongK, bool BAlongK>
__device__ inline void multiply_chunk(const Stage& stage, int warp, int panels, RowTotals& totals) {
  RowFragments<Type> a;
  a.template load<AAlongK>(stage.chunks[0], 16 * warp);
  const float of_a = stage.inverse_scales[0][warp / 2];
  const std::uint64_t b = cuda::plain_operand(&stage.chunks[1], side);
#pragma unroll
  for (int panel = 0; panel < 2; ++panel) {
    if (panel == panels) break;
    const float2 of_b = reinterpret_cast<const float2*>(stage.inverse_scales[1])[panel];
    const std::uint64_t columns = cuda::moved_operand(b, panel * panel_columns);
    float sums[panel_sums];
    cuda::wgmma_fence();
#pragma unroll
    for (int order = parts_of(Type) - 1; order >= 0; --order) {
#pragma unroll
      for (int i = 0; i < 2 * (order + 1); ++i) {
        cuda::wgmma_from_registers<Type == Form::bfloat, BAlongK>(sums, order < parts_of(Type) - 1 || i > 0,
                                                                  a.parts[i / 2][i % 2].pairs,
                                                                  operand_at(columns, order - (i / 2), i % 2));
      }
    }
    wait_for_sums(sums);
    totals.add<16>(panel * panel_sums, sums, of_a * of_b.x);
    totals.add<16>((panel * panel_sums) + 16, sums + 16, of_a * of_b.y);
  }
}

template <bool AAlongK, bool BAlongK>
__device__ void consume(const Job& job, Shared& shared, int consumer) {
  const int warp = warp_index();
  RingCursor ring;
  for (auto number = static_cast<int>(blockIdx.x); number < job.schedule.units();
       number += static_cast<int>(gridDim.x)) {
    const Unit unit = job.schedule[number];
    if (!is_split_online(job, unit)) continue;
    const bool has_rows = unit.row + (consumer * consumer_rows) < job.product.m;
    const int panels = unit.column + panel_columns < job.product.n ? 2 : 1;
    RowTotals totals(16 * warp, 0);
    for (int left = unit.terms; left > 0; left -= depth, ring.advance(stages)) {
      const Stage& stage = shared.ring[ring.slot];
      shared.full[ring.slot].wait(ring.lap);
      if (has_rows) {
        const Form form = stage.form;
        if (form == Form::half) [[likely]] {
          multiply_chunk<Form::half, AAlongK, BAlongK>(stage, warp, panels, totals);
        } else if (form == Form::bfloat) {
          multiply_chunk<Form::bfloat, AAlongK, BAlongK>(stage, warp, panels, totals);
        } else {
          totals.add_plain(stage);
        }
      }
      arrive_as_warp(shared.free[ring.slot]);
    }
    totals.write(job, unit, shared.staging[warp]);
  }
}

template <bool AAlongK, bool BAlongK>
__global__ void __launch_bounds__(threads, 1) online_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  for (int stage = 0; threadIdx.x == 0 && stage < stages; ++stage) {
    shared.full[stage].init(team_warps);
    shared.free[stage].init(consumer_warps);
  }
  __syncthreads();
  cuda::wait_for_earlier_kernels();

  const int role = cuda::warpgroup_index();
  if (role >= consumers) {
    cuda::shrink_registers<56>();
    const int which = role % 2;
    if (which == 0 || AAlongK == BAlongK) {
      produce<AAlongK>(job, shared, (role - consumers) / 2, which);
    } else {
      produce<BAlongK>(job, shared, (role - consumers) / 2, 1);
    }
  } else {
    cuda::grow_registers<128>();
    consume<AAlongK, BAlongK>(job, shared, role);
  }
}

}  // namespace

void launch_online(const Job& job, const Target& target) {
  Launch{cuda::grid_for(job.schedule.units(), target.multiprocessors), threads, sizeof(Shared), target}(
      GPU_KERNEL_FOR(online_kernel, job.product), job);
}

}  // namespace libgpu::gemm::split
