// The Hopper kernel of implicit GEMM. One warp fills a ring with B's blocks by bulk copies (TMA). While one warpgroup
// splits its rows of A, the others use the tensor cores.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/implicit/warp.cuh"
#include "libgpu/gemm/cuda/launch.cuh"

namespace libgpu::gemm::implicit {
namespace {

template <int Panels>
constexpr int threads = (warps_for(Panels) * warp_size) + cuda::warpgroup_size;

/// It stays under 100 KiB, which leaves the rest to the L1 cache, where the windows overlap.
template <int Panels>
struct Ring {
  static constexpr int slots = Panels == 1 ? 5 : 3;
  struct Slot {
    Block<Panels> block;
    Place next_columns[step_depth];
  };

  Slot slot[slots];
  cuda::Barrier full[slots];
  cuda::Barrier free[slots];
};

template <int Panels>
__device__ void produce(const Job& job, Ring<Panels>& ring) {
  cuda::RingCursor place;
  for (Cursor cursor(job.schedule); cursor.left() > 0; place.advance(ring.slots)) {
    auto& [block, next_columns] = ring.slot[place.slot];
    cuda::Barrier& full = ring.full[place.slot];
    ring.free[place.slot].wait(place.lap ^ 1);
    full.arrive_expecting(sizeof block + sizeof next_columns);
    cuda::bulk_load(&block, cursor.block<Panels>(job), sizeof block, full);
    cursor.advance();
    cuda::bulk_load(next_columns, cursor.columns(job), sizeof next_columns, full);
  }
}

template <int Panels, bool Tf32>
class Multiplier {
 public:
  __device__ explicit Multiplier(Ring<Panels>& ring) : ring_(ring) {}

  __device__ const Block<Panels>& next(const Cursor& /*cursor*/) {
    ring_.full[place_.slot].wait(place_.lap);
    return ring_.slot[place_.slot].block;
  }

  /// With two panels, one is on the tensor cores while the other's sums are worked on.
  __device__ __forceinline__ void multiply(Parts& a, const Cursor& /*cursor*/, float (&totals)[Panels][32],
                                           const RowsOfA& rows, float (&values)[32]) {
    const auto& slot = ring_.slot[place_.slot];
    const std::uint64_t b = cuda::plain_operand(&slot.block, lines);
    float sums[Panels][32];
    cuda::pin_registers(a.high);
    if constexpr (!Tf32) cuda::pin_registers(a.low);
    rows.gather(slot.next_columns, values);
    __syncwarp();  // Otherwise the assembler puts off the loads until the products have ended.
    turns_.take();
    cuda::wgmma_fence();
#pragma unroll
    for (int panel = 0; panel < Panels; ++panel) {
      queue(sums[panel], a.high, b, panel, Tf32 ? 0 : 1, true);
      if constexpr (!Tf32) queue(sums[panel], a.low, b, panel, 0, false);
      cuda::wgmma_commit();
    }
    const auto scales = reinterpret_cast<const float4&>(slot.block.inverse_scales);
#pragma unroll
    for (int panel = 0; panel < (Tf32 ? 0 : Panels); ++panel) {
      wait_for<Panels - 1>(sums[panel]);
      split::unshift(sums[panel]);
      cuda::pin_registers(sums[panel]);
      cuda::wgmma_fence();
      queue(sums[panel], a.high, b, panel, 0, false);
      cuda::wgmma_commit();
    }
    turns_.pass();
    if constexpr (Panels == 2) {
      wait_for<1>(sums[0]);
      add(a, sums[0], {scales.x, scales.y}, totals[0]);
    }
    wait_for<0>(sums[Panels - 1]);
    ring_.free[place_.slot].arrive_as_warp();
    place_.advance(Ring<Panels>::slots);
    add(a, sums[Panels - 1], Panels == 1 ? float2{scales.x, scales.y} : float2{scales.z, scales.w}, totals[Panels - 1]);
  }

 private:
  static constexpr int lines = Panels * panel_columns;

  __device__ static void queue(float (&sums)[32], const unsigned* a, std::uint64_t b, int panel, int part,
                               bool replaces) {
#pragma unroll
    for (int i = 0; i < step_depth / 16; ++i) {
      const int octet = ((((i / 2 * 2) + part) * 4) + (i % 2 * 2)) * lines;
      cuda::wgmma_half<false, true>(sums, !replaces || i > 0, a + (4 * i),
                                    cuda::moved_operand(b, octet + (panel * panel_columns)));
    }
  }

  template <int Pending>
  __device__ static void wait_for(float (&sums)[32]) {
    cuda::wgmma_wait<Pending>();
    cuda::pin_registers(sums);
  }

  __device__ static void add(const Parts& a, const float (&sums)[32], float2 of_b, float (&totals)[32]) {
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      // Volatile, since the compiler must not put it off until the tensor cores write these sums again.
      asm volatile("{ .reg .pred p; setp.ne.s32 p, %3, 0; @p fma.rn.f32 %0, %1, %2, %0; }"
                   : "+f"(totals[i])
                   : "f"(sums[i]), "f"(a.inverse_scale * (i < 16 ? of_b.x : of_b.y)), "r"(int{a.counts}));
    }
  }

  Ring<Panels>& ring_;
  cuda::RingCursor place_;
  cuda::Turns<warps_for(Panels) / 4> turns_{cuda::warpgroup_index()};
};

template <int Panels, bool Tf32>
__global__ void __launch_bounds__(threads<Panels>, 1) implicit_kernel(const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  auto& ring = *reinterpret_cast<Ring<Panels>*>(memory);
  for (int at = 0; threadIdx.x == 0 && at < ring.slots; ++at) {
    ring.full[at].init(1);
    ring.free[at].init(warps_for(Panels));
  }
  cuda::fence_async_shared();
  __syncthreads();
  cuda::wait_for_earlier_kernels();

  if (cuda::warpgroup_index() == warps_for(Panels) / 4) {
    cuda::shrink_registers<Panels == 1 ? 32 : 24>();
    if (threadIdx.x % cuda::warpgroup_size == 0) produce(job, ring);
  } else {
    cuda::grow_registers<Panels == 1 ? 160 : 240>();
    Multiplier<Panels, Tf32> multiplier(ring);
    run_warp<Panels>(job, multiplier);
  }
}

template <int Panels>
void launch_with(const Job& job, const Target& target) {
  Launch{static_cast<unsigned>(job.schedule.blocks()), threads<Panels>, sizeof(Ring<Panels>), target}(
      job.product.tf32 ? implicit_kernel<Panels, true> : implicit_kernel<Panels, false>, job);
}

}  // namespace

void launch_hopper(const Job& job, const Target& target) {
  (job.schedule.panels() == 1 ? launch_with<1> : launch_with<2>)(job, target);
}

}  // namespace libgpu::gemm::implicit
