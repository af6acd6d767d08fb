// A team of blocks, one for each tile of spins, takes a group of 128 replicas through all steps with positions and
// momenta in registers. A block has two squads (warpgroups) that run out of step, so one's wait hides behind the
// other's work, and a third warpgroup that only starts copies.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/ising/cuda/plane_kernel.hpp"

namespace libgpu::ising::planes {
namespace {

using cuda::Barrier;
using cuda::RingCursor;
using cuda::warp_size;
using cuda::warpgroup_size;

constexpr int threads = (block_squads + 1) * warpgroup_size;
constexpr int squad_warps = warpgroup_size / warp_size;
constexpr int coupling_slots = 10;
constexpr int drive_slots = 4;
constexpr int own_spins = 32;  ///< A thread has these many spins of two replicas.
constexpr int product_spins = 256;

struct Shared {
  std::uint8_t couplings[coupling_slots][coupling_chunk_bytes];
  std::uint8_t drives[block_squads][drive_slots][drive_chunk_bytes];
  /// By stored row, the factor and offset that turn a sum into a field.
  float2 to_field[tile_spins];
  Barrier couplings_full[coupling_slots];
  Barrier couplings_free[coupling_slots];
  Barrier drive_full[block_squads][drive_slots];
  Barrier drive_free[block_squads][drive_slots];
};
static_assert(sizeof(Shared) <= 227 * 1024);
static_assert(squad_replicas * tile_spins == warpgroup_size * 2 * own_spins);

/// What a block works on. An operand whose chunks all fit its ring is held: J for the whole launch, the drive for a
/// step. Otherwise it streams through the ring once for each pass.
struct Work {
  const Operands& operands;
  const DeviceState& state;
  const Job& job;
  Shared& shared;

  [[nodiscard]] __device__ int tile() const { return static_cast<int>(blockIdx.x % operands.tiles); }
  [[nodiscard]] __device__ int first_group() const { return static_cast<int>(blockIdx.x / operands.tiles); }
  [[nodiscard]] __device__ int teams() const { return static_cast<int>(gridDim.x / operands.tiles); }
  [[nodiscard]] __device__ int groups() const {
    return static_cast<int>(state.stride / (block_squads * squad_replicas));
  }
  [[nodiscard]] __device__ bool measuring() const { return job.tally.totals != nullptr; }
  [[nodiscard]] __device__ int steps() const { return measuring() ? 1 : static_cast<int>(job.schedule.count); }
  [[nodiscard]] __device__ int coupling_chunks() const { return operands.coupling_planes * operands.chunks; }
  [[nodiscard]] __device__ int drive_chunks() const { return operands.drive_planes * operands.chunks; }
  [[nodiscard]] __device__ bool couplings_held() const { return coupling_chunks() <= coupling_slots; }
  [[nodiscard]] __device__ bool drive_held() const { return drive_chunks() <= drive_slots; }

  [[nodiscard]] __device__ std::uint8_t* drive(int step, int squad) const {
    const Index copy = (job.copy + step) % 2;
    return operands.drives + (((copy * groups() * block_squads) + squad) * drive_chunks() * drive_chunk_bytes);
  }
};

__device__ void feed_couplings(const Work& work) {
  const Operands& operands = work.operands;
  const std::uint8_t* tile = operands.couplings + (Index{work.tile()} * work.coupling_chunks() * coupling_chunk_bytes);
  RingCursor ring;
  const auto send = [&](int chunk) {
    Barrier& full = work.shared.couplings_full[ring.slot];
    work.shared.couplings_free[ring.slot].wait(ring.lap ^ 1);
    full.arrive_expecting(coupling_chunk_bytes);
    cuda::bulk_load(work.shared.couplings[ring.slot], tile + (Index{chunk} * coupling_chunk_bytes),
                    coupling_chunk_bytes, full);
    ring.advance(coupling_slots);
  };
  if (work.couplings_held()) {
    for (int chunk = 0; chunk < work.coupling_chunks(); ++chunk) send(chunk);
    return;
  }
  for (int group = work.first_group(); group < work.groups(); group += work.teams()) {
    for (int step = 0; step < work.steps(); ++step) {
      for (int pass = 0; pass < operands.passes; ++pass) {
        for (int chunk = 0; chunk < operands.chunks; ++chunk) {
          send((operands.pass[pass].coupling_plane * operands.chunks) + chunk);
        }
      }
    }
  }
}

__device__ void feed_drive(const Work& work, int half) {
  const Operands& operands = work.operands;
  const int slots = work.drive_held() ? work.drive_chunks() : drive_slots;
  RingCursor ring;
  for (int group = work.first_group(); group < work.groups(); group += work.teams()) {
    const int squad = (group * block_squads) + half;
    for (int step = 0; step < work.steps(); ++step) {
      // Wait for every tile to publish the step before.
      const unsigned expected = static_cast<unsigned>(step) * operands.tiles * squad_warps;
      cuda::spin_until([&] { return cuda::load_acquire(operands.arrivals + squad) >= expected; });
      cuda::fence_async_global();

      const std::uint8_t* drive = work.drive(step, squad);
      for (int pass = 0; pass < (work.drive_held() ? operands.drive_planes : operands.passes); ++pass) {
        const int plane = work.drive_held() ? pass : operands.pass[pass].drive_plane;
        for (int chunk = plane * operands.chunks; chunk < (plane + 1) * operands.chunks; ++chunk) {
          Barrier& full = work.shared.drive_full[half][ring.slot];
          work.shared.drive_free[half][ring.slot].wait(ring.lap ^ 1);
          full.arrive_expecting(drive_chunk_bytes);
          cuda::bulk_load(work.shared.drives[half][ring.slot], drive + (Index{chunk} * drive_chunk_bytes),
                          drive_chunk_bytes, full);
          ring.advance(slots);
        }
      }
    }
  }
}

/// A thread of a squad: 32 consecutive spins of two replicas.
class Mover {
 public:
  __device__ Mover(const Work& work, int half) : work_(work), half_(half) {}

  __device__ void run(int group) {
    const int squad = (group * block_squads) + half_;
    exchange_state(squad, [](float& in_register, const float& in_memory) { in_register = in_memory; });
    if (work_.steps() == 0) return publish(work_.drive(0, squad));

    const Gains gains[2] = {work_.state.gains[replica(squad, 0)], work_.state.gains[replica(squad, 1)]};
    for (int step = 0; step < work_.steps(); ++step) {
      const float detuning = work_.job.schedule.detuning(work_.job.schedule.first + step);
      multiply();
      if (work_.measuring()) return tally(squad);
      for_each_field([&](int r, int s, float field) { move(x_[r][s], y_[r][s], field, detuning, gains[r]); });
      publish(work_.drive(step + 1, squad));
      __syncwarp();
      if (lane() == 0) cuda::add_release(work_.operands.arrivals + squad, 1);
    }
    exchange_state(squad, [](const float& in_register, float& in_memory) { in_memory = in_register; });
  }

 private:
  __device__ static int lane() { return static_cast<int>(threadIdx.x) % warp_size; }
  __device__ static int quarter() { return static_cast<int>(threadIdx.x) % 4; }
  __device__ static int row_in_squad(int r) {
    return (static_cast<int>(threadIdx.x) % warpgroup_size / warp_size * 16) + (8 * r) + (lane() / 4);
  }
  __device__ static Index replica(int squad, int r) { return (Index{squad} * squad_replicas) + row_in_squad(r); }

  /// Spins past the end have no couplings and no field, so they rest at zero.
  template <class Copy>
  __device__ void exchange_state(int squad, const Copy& copy) {
    const DeviceState& state = work_.state;
    const Index first = (Index{work_.tile()} * tile_spins) + (quarter() * own_spins);
    const int real = static_cast<int>(min(state.spins - first, Index{own_spins}));
    const Index stride = state.stride;
    float* xs = state.x + (first * stride) + replica(squad, 0);
    float* ys = state.y + (first * stride) + replica(squad, 0);
#pragma unroll
    for (int s = 0; s < own_spins; ++s, xs += stride, ys += stride) {
      if (s >= real) continue;
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        copy(x_[r][s], xs[8 * r]);
        copy(y_[r][s], ys[8 * r]);
      }
    }
  }

  __device__ void multiply() {
    const Operands& operands = work_.operands;
    Shared& shared = work_.shared;
    const bool couplings_held = work_.couplings_held();
    const bool drive_held = work_.drive_held();
    // Zeroed here and not by the first product, so that these registers are free while the drive is published.
#pragma unroll
    for (int& sum : sums_) sum = 0;
    for (int at = 0; at < operands.passes; ++at) {
      const Pass pass = operands.pass[at];
      if (pass.rescale != 1) {
#pragma unroll
        for (int& sum : sums_) sum *= pass.rescale;
      }
      for (int chunk = 0; chunk < operands.chunks; ++chunk) {
        const int couplings = couplings_held ? (pass.coupling_plane * operands.chunks) + chunk : couplings_.slot;
        const int drive = drive_held ? (pass.drive_plane * operands.chunks) + chunk : drive_.slot;
        shared.couplings_full[couplings].wait(couplings_.lap);
        shared.drive_full[half_][drive].wait(drive_.lap);

        const std::uint64_t a = cuda::plain_operand(shared.drives[half_][drive], squad_replicas);
        const std::uint64_t b = cuda::plain_operand(shared.couplings[couplings], tile_spins);
        cuda::pin_registers(sums_);
        cuda::wgmma_fence();
#pragma unroll
        for (int k = 0; k < chunk_spins / product_spins; ++k) {
          // A descriptor counts in 16 bytes, and a product takes 32 of each row.
          cuda::wgmma_and_popc(sums_, a + (k * 2 * squad_replicas), b + (k * 2 * tile_spins));
        }
        cuda::wgmma_commit();
        cuda::wgmma_wait<0>();
        cuda::pin_registers(sums_);

        if (!couplings_held) {
          if (lane() == 0) shared.couplings_free[couplings].arrive();
          couplings_.advance(coupling_slots);
        }
        if (!drive_held) {
          if (lane() == 0) shared.drive_free[half_][drive].arrive();
          drive_.advance(drive_slots);
        }
      }
    }
    if (drive_held) {
      if (lane() < work_.drive_chunks()) shared.drive_free[half_][lane()].arrive();
      drive_.lap ^= 1;
    }
  }

  /// Calls use(replica of the two, spin of the 32, field).
  template <class Use>
  __device__ void for_each_field(const Use& use) const {
#pragma unroll
    for (int j = 0; j < own_spins / 2; ++j) {
      const float4 pair = reinterpret_cast<const float4*>(work_.shared.to_field)[(4 * j) + quarter()];
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        use(r, 2 * j, (static_cast<float>(sums_[(4 * j) + (2 * r)]) * pair.x) + pair.y);
        use(r, (2 * j) + 1, (static_cast<float>(sums_[(4 * j) + (2 * r) + 1]) * pair.z) + pair.w);
      }
    }
  }

  __device__ void tally(int squad) const {
    long long shares[2] = {};
    for_each_field([&](int r, int s, float field) { shares[r] += work_.job.tally.share(spin_of(x_[r][s]), field); });
    for (int r = 0; r < 2; ++r) work_.job.tally.add(replica(squad, r), shares[r]);
  }

  /// Writes the drive's planes where the next step's copies expect them.
  __device__ void publish(std::uint8_t* drive) const {
    auto* words = reinterpret_cast<std::uint32_t*>(drive + (Index{work_.tile()} * squad_replicas * 16)) + quarter();
    const auto write_plane = [&](int plane, const auto& bit_on_top) {
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        std::uint32_t word = 0;
#pragma unroll
        for (int s = own_spins - 1; s >= 0; --s) word = __funnelshift_l(bit_on_top(x_[r][s]), word, 1);
        words[(Index{plane} * work_.operands.chunks * drive_chunk_bytes / 4) + (4 * row_in_squad(r))] = word;
      }
    };
    if (work_.operands.drive_planes == 1) return write_plane(0, [](float x) { return __float_as_uint(x); });
#pragma unroll 1
    for (int plane = 0; plane < position_planes; ++plane) {
      // Adding 2^23 leaves the rounded level, 0 at x = 1 to 255 at x = -1, in the low bits.
      write_plane(plane, [&](float x) { return __float_as_uint(((1 - x) * 127.5F) + 0x1p23F) << (31 - plane); });
    }
  }

  const Work& work_;
  int half_;
  RingCursor couplings_;
  RingCursor drive_;
  float x_[2][own_spins] = {};
  float y_[2][own_spins] = {};
  int sums_[2 * own_spins] = {};
};

__device__ void prepare(const Work& work) {
  Shared& shared = work.shared;
  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) {
    for (int slot = 0; slot < coupling_slots; ++slot) {
      shared.couplings_full[slot].init(1);
      shared.couplings_free[slot].init(block_squads * squad_warps);
    }
    for (int at = 0; at < block_squads * drive_slots; ++at) {
      shared.drive_full[at / drive_slots][at % drive_slots].init(1);
      shared.drive_free[at / drive_slots][at % drive_slots].init(squad_warps);
    }
  }
  if (thread < tile_spins) {
    // A drive of level v stands for 1 - 2 v / levels, so J g = the row's sum - 2 J v / levels.
    const Index spin = (Index{work.tile()} * tile_spins) + thread;
    float2 to_field{};
    if (spin < work.state.spins) {
      const Row row = work.operands.rows[spin];
      const auto levels = static_cast<float>((1 << work.operands.drive_planes) - 1);
      to_field = {-2 * work.operands.last_weight * row.scale / levels,
                  row.sum + (work.state.fields[spin] * (work.measuring() ? 2.0F : 1.0F))};
    }
    shared.to_field[stored_row(thread)] = to_field;
  }
  cuda::fence_async_shared();
  __syncthreads();
}

__global__ void __launch_bounds__(threads, 1)
    kernel(const __grid_constant__ Operands operands, const __grid_constant__ DeviceState state,
           const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  const Work work{operands, state, job, *reinterpret_cast<Shared*>(memory)};
  prepare(work);

  const int role = cuda::warpgroup_index();
  if (role == block_squads) {
    cuda::shrink_registers<40>();
    const int warp = static_cast<int>(threadIdx.x) % warpgroup_size / warp_size;
    if (threadIdx.x % warp_size != 0 || work.steps() == 0) return;
    if (warp < block_squads) feed_drive(work, warp);
    if (warp == block_squads) feed_couplings(work);
  } else {
    cuda::grow_registers<232>();
    Mover mover(work, role);
    for (int group = work.first_group(); group < work.groups(); group += work.teams()) mover.run(group);
  }
}

}  // namespace

void launch(const Operands& operands, const DeviceState& state, const Job& job, int multiprocessors,
            cudaStream_t stream) {
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)),
              "reserving shared memory");
  const Index groups = state.stride / (Index{block_squads} * squad_replicas);
  const bool waits = job.schedule.count > 1;
  const Index teams = lesser_of(groups, waits ? multiprocessors / operands.tiles : 1024);

  // A cooperative launch starts all blocks together or not at all, so none waits for one that cannot run.
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = waits ? 1 : 0;
  const cudaLaunchConfig_t config{.gridDim = static_cast<unsigned>(teams * operands.tiles),
                                  .blockDim = threads,
                                  .dynamicSmemBytes = sizeof(Shared),
                                  .stream = stream,
                                  .attrs = &together,
                                  .numAttrs = 1};
  cuda::check(cudaLaunchKernelEx(&config, kernel, operands, state, job), "running the dense kernel");
}

}  // namespace libgpu::ising::planes
