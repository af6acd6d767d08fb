// A persistent, warp-specialised kernel. A team of blocks, one for each tile of spins, takes a group of 128 replicas
// through all steps with positions and momenta in registers. A block has two consumer warpgroups that run out of step,
// so that one's wait hides behind the other's work, and a producer warpgroup that only starts copies.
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

constexpr int threads = (block_consumers + 1) * warpgroup_size;
constexpr int consumer_warps = warpgroup_size / warp_size;
constexpr int most_coupling_slots = 10;
constexpr int drive_slots = 4;
constexpr int own_spins = 32;  ///< A thread has these many spins of two replicas.
constexpr int chunk_products = chunk_spins / 256;

/// The pumps of a rounded drive do not fit the registers, and take the place of some couplings.
constexpr int pump_slots = block_consumers * consumer_replicas * tile_spins * sizeof(float) / coupling_chunk_bytes;

struct Shared {
  std::uint8_t couplings[most_coupling_slots][coupling_chunk_bytes];
  std::uint8_t drives[block_consumers][drive_slots][drive_chunk_bytes];
  /// By stored row, the factor and offset that turn a sum into a field.
  float2 to_field[tile_spins];
  Barrier couplings_full[most_coupling_slots];
  Barrier couplings_free[most_coupling_slots];
  Barrier drive_full[block_consumers][drive_slots];
  Barrier drive_free[block_consumers][drive_slots];
};
static_assert(sizeof(Shared) <= 227 * 1024);
static_assert(consumer_replicas * tile_spins == warpgroup_size * 2 * own_spins);

/// What a block works on. An operand whose chunks all fit its ring buffer stays there: J for the whole launch, and the
/// drive for a step. Otherwise it streams through the ring once for each pass.
struct Work {
  const Operands& operands;
  const DeviceState& state;
  const Job& job;
  Shared& shared;
  int coupling_slots;

  [[nodiscard]] __device__ int tile() const { return static_cast<int>(blockIdx.x % operands.tiles); }
  [[nodiscard]] __device__ int first_group() const { return static_cast<int>(blockIdx.x / operands.tiles); }
  [[nodiscard]] __device__ int teams() const { return static_cast<int>(gridDim.x / operands.tiles); }
  [[nodiscard]] __device__ int groups() const {
    return static_cast<int>(state.stride / (block_consumers * consumer_replicas));
  }
  [[nodiscard]] __device__ bool measuring() const { return job.tally.totals != nullptr; }
  [[nodiscard]] __device__ int steps() const { return measuring() ? 1 : static_cast<int>(job.schedule.count); }
  [[nodiscard]] __device__ int coupling_chunks() const { return operands.coupling_planes * operands.chunks; }
  [[nodiscard]] __device__ int drive_chunks() const { return operands.drive_planes * operands.chunks; }
  [[nodiscard]] __device__ bool couplings_held() const { return coupling_chunks() <= coupling_slots; }
  /// The planes of the drive that one pass takes.
  [[nodiscard]] __device__ int planes_in_pass() const {
    return operands.drive_planes == rounded_planes ? rounded_planes : 1;
  }
  [[nodiscard]] __device__ bool drive_held() const { return drive_chunks() <= drive_slots; }

  [[nodiscard]] __device__ int coupling_plane(int step, int pass) const {
    if (operands.dithered_planes == 0 || pass + 1 < operands.passes) return operands.pass[pass].coupling_plane;
    return max(0, operands.dithered_planes - __ffs((static_cast<int>(job.schedule.first & 0x3fffffff) + step) + 1));
  }

  [[nodiscard]] __device__ std::uint8_t* drive(int step, int consumer) const {
    const Index copy = (job.copy + step) % 2;
    return operands.drives + (((copy * groups() * block_consumers) + consumer) * drive_chunks() * drive_chunk_bytes);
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
    ring.advance(work.coupling_slots);
  };
  if (work.couplings_held()) {
    for (int chunk = 0; chunk < work.coupling_chunks(); ++chunk) send(chunk);
    return;
  }
  for (int group = work.first_group(); group < work.groups(); group += work.teams()) {
    for (int step = 0; step < work.steps(); ++step) {
      for (int pass = 0; pass < operands.passes; ++pass) {
        for (int chunk = 0; chunk < operands.chunks; ++chunk) {
          send((work.coupling_plane(step, pass) * operands.chunks) + chunk);
        }
      }
    }
  }
}

__device__ void feed_drive(const Work& work, int half) {
  const Operands& operands = work.operands;
  const int slots = work.drive_held() ? work.drive_chunks() : drive_slots;
  const int chunks_at_once = work.drive_held() ? work.drive_chunks() : work.planes_in_pass() * operands.chunks;
  RingCursor ring;
  const auto claim_slot = [&] {
    work.shared.drive_free[half][ring.slot].wait(ring.lap ^ 1);
    if (operands.complete) cuda::fence_async_shared();
  };
  for (int group = work.first_group(); group < work.groups(); group += work.teams()) {
    const int consumer = (group * block_consumers) + half;
    for (int step = 0; step < work.steps(); ++step) {
      if (work.drive_held()) claim_slot();  // The first stands for all.

      // Wait for every tile to publish the step before.
      const unsigned expected = static_cast<unsigned>(step) * operands.tiles * consumer_warps;
      cuda::spin_until([&] { return cuda::load_acquire(operands.arrivals + consumer) >= expected; });
      cuda::fence_async_global();

      const std::uint8_t* drive = work.drive(step, consumer);
      for (int pass = 0; pass < (work.drive_held() ? 1 : operands.passes); ++pass) {
        const int first = work.drive_held() ? 0 : operands.pass[pass].drive_plane * operands.chunks;
        for (int chunk = first; chunk < first + chunks_at_once; ++chunk) {
          Barrier& full = work.shared.drive_full[half][ring.slot];
          if (!work.drive_held()) claim_slot();
          full.arrive_expecting(drive_chunk_bytes);
          cuda::bulk_load(work.shared.drives[half][ring.slot], drive + (Index{chunk} * drive_chunk_bytes),
                          drive_chunk_bytes, full);
          ring.advance(slots);
        }
      }
    }
  }
}

/// A thread of a consumer: 32 consecutive spins of two replicas.
template <bool Rounded, bool Complete>
class Mover {
 public:
  __device__ Mover(const Work& work, int half) : work_(work), half_(half) {}

  __device__ void run(int group) {
    const int consumer = (group * block_consumers) + half_;
    exchange_state(consumer, [](float& in_register, const float& in_memory) { in_register = in_memory; });
    const Gains gains[2] = {work_.state.gains[replica(consumer, 0)], work_.state.gains[replica(consumer, 1)]};
    if (work_.steps() == 0) return publish(work_.drive(0, consumer), gains);

    const bool take_turns = work_.couplings_held() && signs * work_.operands.passes > 1;
    for (int step = 0; step < work_.steps(); ++step) {
      const float detuning = work_.job.schedule.detuning(work_.job.schedule.first + step);
      const OwnPump pump = work_.job.schedule.own_pump(work_.job.schedule.first + step);
      // Two consumers that use the tensor cores at once both finish late. They take turns (ping-pong scheduling), so
      // that one's update overlaps the other's product.
      if (take_turns && (half_ == 1 || step > 0)) cuda::wait_at_barrier(1 + half_, block_consumers * warpgroup_size);
      multiply(step);
      if (take_turns && (half_ == 0 || step + 1 < work_.steps()))
        cuda::pass_barrier(2 - half_, block_consumers * warpgroup_size);
      if (!Rounded && work_.measuring()) return tally(consumer, gains);
      float pushed[2][own_spins];
      for_each_pair(gains, [&](int j, const float (&fields)[4]) {
        float4 stored = Rounded ? pumps(j) : float4{};
        float* const q[4] = {&stored.x, &stored.y, &stored.z, &stored.w};
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const int r = i / 2;
          const int s = (2 * j) + (i % 2);
          const float own = Rounded ? pump.raise(*q[i], x_[r][s], gains[r].control) : detuning;
          pushed[r][s] = move_freely(x_[r][s], y_[r][s], fields[i], own, gains[r]);
          if (!publishes_first) stop_at_wall(x_[r][s], y_[r][s], pushed[r][s], gains[r]);
        }
        if (Rounded) pumps(j) = stored;
      });
      publish(work_.drive(step + 1, consumer), gains);
      __syncwarp();
      if (lane() == 0) cuda::add_release(work_.operands.arrivals + consumer, 1);
      if (publishes_first) finish_step(pushed, gains);
    }
    exchange_state(consumer, [](const float& in_register, float& in_memory) { in_memory = in_register; });
  }

 private:
  /// A complete graph's signs take one product, so a step's time is mostly the exchange between blocks. What the signs
  /// do not depend on is then done during that wait.
  static constexpr bool publishes_first = Complete && !Rounded;
  static constexpr int signs = Rounded ? rounded_planes : 1;

  __device__ static int lane() { return static_cast<int>(threadIdx.x) % warp_size; }
  __device__ static int quarter() { return static_cast<int>(threadIdx.x) % 4; }
  __device__ static int row_in_consumer(int r) {
    return (static_cast<int>(threadIdx.x) % warpgroup_size / warp_size * 16) + (8 * r) + (lane() / 4);
  }
  __device__ static Index replica(int consumer, int r) {
    return (Index{consumer} * consumer_replicas) + row_in_consumer(r);
  }

  /// Those of spins 2 j and 2 j + 1 in one replica, and then in the other.
  [[nodiscard]] __device__ float4& pumps(int j) const {
    auto* all = reinterpret_cast<float4*>(work_.shared.couplings[work_.coupling_slots]);
    return all[(j * block_consumers * warpgroup_size) + threadIdx.x];
  }

  [[nodiscard]] __device__ Index first_spin() const {
    return (Index{work_.tile()} * tile_spins) + (quarter() * own_spins);
  }
  /// Spins past the end move like the rest, but are never published, tallied or stored.
  [[nodiscard]] __device__ int real_spins() const {
    return static_cast<int>(max(Index{0}, min(work_.state.spins - first_spin(), Index{own_spins})));
  }

  template <class Copy>
  __device__ void exchange_state(int consumer, const Copy& copy) {
    const DeviceState& state = work_.state;
    const Index first = first_spin();
    const int real = real_spins();
    const Index stride = state.stride;
    float* xs = state.x + (first * stride) + replica(consumer, 0);
    float* ys = state.y + (first * stride) + replica(consumer, 0);
#pragma unroll
    for (int s = 0; s < own_spins; ++s, xs += stride, ys += stride) {
      if (s >= real) continue;
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        copy(x_[r][s], xs[8 * r]);
        copy(y_[r][s], ys[8 * r]);
      }
    }
    const int pump_count = Rounded && work_.steps() > 0 ? 2 * own_spins : 0;
#pragma unroll 8
    for (int at = 0; at < pump_count; ++at) {
      float& q = reinterpret_cast<float*>(&pumps(at / 4))[at % 4];
      const int s = (at / 4 * 2) + (at % 2);
      if (s >= real) q = 0;
      if (s < real) copy(q, state.q[((first + s) * stride) + replica(consumer, at / 2 % 2)]);
    }
  }

  __device__ void multiply(int step) {
    const Operands& operands = work_.operands;
    // Zeroed here and not by the first product, so that these registers are free while the drive is published.
#pragma unroll
    for (int& sum : sums_) sum = 0;
    levels_[0] = levels_[1] = 0;
    // Two chunks share one wait where no slot has to be freed for them.
    const bool paired = work_.couplings_held() && work_.drive_held() && operands.chunks % 2 == 0;
    for (int at = 0; at < operands.passes; ++at) {
      Pass pass = operands.pass[at];
      if (!Complete) pass.coupling_plane = static_cast<std::uint8_t>(work_.coupling_plane(step, at));
      if (pass.rescale != 1) {
#pragma unroll
        for (int& sum : sums_) sum *= pass.rescale;
      }
      if (paired) {
        for (int chunk = 0; chunk < operands.chunks; chunk += 2) add_product<2>(pass, chunk);
        continue;
      }
      for (int chunk = 0; chunk < operands.chunks; ++chunk) {
        add_product<1>(pass, chunk);
        free_streamed_slots();
      }
    }
    if (work_.drive_held()) {
      if (!publishes_first || work_.measuring()) free_drive_slot(0);
      drive_.lap ^= 1;
    }
  }

  template <int Chunks>
  __device__ void add_product(Pass pass, int chunk) {
    Shared& shared = work_.shared;
    const int chunks = work_.operands.chunks;
    const int couplings = work_.couplings_held() ? (pass.coupling_plane * chunks) + chunk : couplings_.slot;
    const int drive = work_.drive_held() ? (pass.drive_plane * chunks) + (signs * chunk) : drive_.slot;
#pragma unroll
    for (int i = 0; i < signs * Chunks; ++i) {
      if (i < Chunks) shared.couplings_full[couplings + i].wait(couplings_.lap);
      shared.drive_full[half_][drive + i].wait(drive_.lap);
    }
    const std::uint64_t a = cuda::plain_operand(shared.drives[half_][drive], consumer_replicas);
    const std::uint64_t b = cuda::plain_operand(shared.couplings[couplings], tile_spins);
    cuda::pin_registers(sums_);
    cuda::wgmma_fence();
#pragma unroll
    for (int k = 0; k < signs * Chunks * chunk_products; ++k) {
      const int coupling_k = (k / (signs * chunk_products) * chunk_products) + (k % chunk_products);
      // A descriptor counts in 16 bytes, and a product takes 32 of each row.
      cuda::wgmma_and_popc(sums_, a + (k * 2 * consumer_replicas), b + (coupling_k * 2 * tile_spins));
    }
    cuda::wgmma_commit();
    if constexpr (Complete) {
      const auto* words = reinterpret_cast<const std::uint32_t*>(shared.drives[half_][drive]) + quarter();
#pragma unroll
      for (int at = 0; at < 2 * signs * Chunks * chunk_spins / tile_spins; ++at) {
        levels_[at % 2] += __popc(words[4 * ((at / 2 * consumer_replicas) + row_in_consumer(at % 2))]);
      }
    }
    cuda::wgmma_wait<0>();
    cuda::pin_registers(sums_);
  }

  /// One lane arrives at the barrier for its warp's products, but each lane arrives for the bits that it has counted
  /// itself.
  __device__ void free_drive_slot(int slot) const {
    if (Complete || lane() == 0) work_.shared.drive_free[half_][slot].arrive();
  }

  __device__ void free_streamed_slots() {
    if (!work_.couplings_held()) {
      if (lane() == 0) work_.shared.couplings_free[couplings_.slot].arrive();
      couplings_.advance(work_.coupling_slots);
    }
    for (int sign = 0; sign < signs && !work_.drive_held(); ++sign) {
      free_drive_slot(drive_.slot);
      drive_.advance(drive_slots);
    }
  }

  __device__ void finish_step(const float (&pushed)[2][own_spins], const Gains (&gains)[2]) {
    if (work_.drive_held()) free_drive_slot(0);
    finish_replica(x_[0], y_[0], pushed[0], gains[0]);
    finish_replica(x_[1], y_[1], pushed[1], gains[1]);
  }

  __device__ static void finish_replica(float (&x)[own_spins], float (&y)[own_spins], const float (&pushed)[own_spins],
                                        const Gains& gains) {
    // Compiler barriers on both sides keep this work inside the wait.
    cuda::pin_registers(x);
#pragma unroll
    for (int s = 0; s < own_spins; ++s) stop_at_wall(x[s], y[s], pushed[s], gains);
    cuda::pin_registers(x);
    cuda::pin_registers(y);
  }

  /// Calls use(j, fields) with the fields in the order of pumps(j).
  template <class Use>
  __device__ void for_each_pair(const Gains (&gains)[2], const Use& use) const {
    float from_ones[2] = {};
    for (int r = 0; r < 2 && Complete; ++r) {
      int levels = levels_[r] + __shfl_xor_sync(cuda::whole_warp, levels_[r], 1);
      levels += __shfl_xor_sync(cuda::whole_warp, levels, 2);
      from_ones[r] = static_cast<float>(1 - ((Rounded ? 1 : 2) * levels));
    }
#pragma unroll
    for (int j = 0; j < own_spins / 2; ++j) {
      const float4 pair = reinterpret_cast<const float4*>(work_.shared.to_field)[(4 * j) + quarter()];
      const auto field = [&](int i, float factor, float offset) {
        if constexpr (Complete) {
          const float x = x_[i / 2][(2 * j) + (i % 2)];
          offset += from_ones[i / 2] - (Rounded ? rounded_of(x, gains[i / 2].threshold) : spin_of(x));
        }
        return (static_cast<float>(sums_[(4 * j) + i]) * factor) + offset;
      };
      use(j, {field(0, pair.x, pair.y), field(1, pair.z, pair.w), field(2, pair.x, pair.y), field(3, pair.z, pair.w)});
    }
  }

  __device__ void tally(int consumer, const Gains (&gains)[2]) const {
    long long shares[2] = {};
    for_each_pair(gains, [&](int j, const float (&fields)[4]) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int s = (2 * j) + (i % 2);
        if (s < real_spins()) shares[i / 2] += work_.job.tally.share(spin_of(x_[i / 2][s]), fields[i]);
      }
    });
    for (int r = 0; r < 2; ++r) work_.job.tally.add(replica(consumer, r), shares[r]);
  }

  /// Writes the drive's planes where the next step's copies expect them.
  __device__ void publish(std::uint8_t* drive, const Gains (&gains)[2]) const {
    constexpr int chunk_tiles = chunk_spins / tile_spins;
    const Index tile = work_.tile() + ((signs - 1) * (work_.tile() / chunk_tiles * chunk_tiles));
    auto* words = reinterpret_cast<std::uint32_t*>(drive + (tile * consumer_replicas * 16)) + quarter();
    const auto write_plane = [&](int plane, const auto& bit_on_top) {
#pragma unroll
      for (int r = 0; r < 2; ++r) {
        std::uint32_t word = 0;
#pragma unroll
        for (int s = own_spins - 1; s >= 0; --s) word = __funnelshift_l(bit_on_top(x_[r][s], r), word, 1);
        words[(Index{plane} * (Rounded ? 1 : work_.operands.chunks) * drive_chunk_bytes / 4) +
              (4 * row_in_consumer(r))] = word & real_bits_;
      }
    };
    if constexpr (Rounded) {
      write_plane(0, [&](float x, int r) { return __float_as_uint(x - gains[r].threshold); });
      write_plane(1, [&](float x, int r) { return __float_as_uint(x + gains[r].threshold); });
    } else if (Complete || work_.operands.drive_planes == 1) {
      write_plane(0, [](float x, int /*r*/) { return __float_as_uint(x); });
    } else {
#pragma unroll 1
      for (int plane = 0; plane < position_planes; ++plane) {
        // Adding 2^23 leaves the rounded level, 0 at x = 1 to 255 at x = -1, in the low bits.
        write_plane(plane,
                    [&](float x, int /*r*/) { return __float_as_uint(((1 - x) * 127.5F) + 0x1p23F) << (31 - plane); });
      }
    }
  }

  const Work& work_;
  int half_;
  RingCursor couplings_;
  RingCursor drive_;
  float x_[2][own_spins] = {};
  float y_[2][own_spins] = {};
  int sums_[2 * own_spins] = {};
  int levels_[2] = {};  ///< For a complete graph: the set bits in a quarter of each replica's drive.
  std::uint32_t real_bits_ = __funnelshift_lc(~0U, 0, real_spins());
};

__device__ void prepare(const Work& work) {
  Shared& shared = work.shared;
  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) {
    for (int slot = 0; slot < most_coupling_slots; ++slot) {
      shared.couplings_full[slot].init(1);
      shared.couplings_free[slot].init(block_consumers * consumer_warps);
    }
    for (int at = 0; at < block_consumers * drive_slots; ++at) {
      shared.drive_full[at / drive_slots][at % drive_slots].init(1);
      shared.drive_free[at / drive_slots][at % drive_slots].init(work.operands.complete ? warpgroup_size
                                                                                        : consumer_warps);
    }
  }
  if (thread < tile_spins) {
    // A drive of level v stands for 1 - 2 v / levels, so J g = the row's sum - 2 J v / levels.
    const Index spin = (Index{work.tile()} * tile_spins) + thread;
    float2 to_field{};
    if (spin < work.state.spins) {
      const Row row = work.operands.rows[spin];
      const auto levels =
          static_cast<float>(work.operands.drive_planes == position_planes ? 255 : work.operands.drive_planes);
      to_field = {-2 * work.operands.last_weight * row.scale / levels,
                  row.sum + (work.state.fields[spin] * (work.measuring() ? 2.0F : 1.0F))};
    }
    shared.to_field[stored_row(thread)] = to_field;
  }
  cuda::fence_async_shared();
  __syncthreads();
}

template <bool Rounded, bool Complete>
__global__ void __launch_bounds__(threads, 1)
    kernel(const __grid_constant__ Operands operands, const __grid_constant__ DeviceState state,
           const __grid_constant__ Job job) {
  extern __shared__ __align__(128) std::uint8_t memory[];
  const Work work{operands, state, job, *reinterpret_cast<Shared*>(memory),
                  most_coupling_slots - (Rounded ? pump_slots : 0)};
  if (*state.reached != 0) return;
  prepare(work);

  const int role = cuda::warpgroup_index();
  if (role == block_consumers) {
    cuda::shrink_registers<40>();
    const int warp = static_cast<int>(threadIdx.x) % warpgroup_size / warp_size;
    if (threadIdx.x % warp_size != 0 || work.steps() == 0) return;
    if (warp < block_consumers) feed_drive(work, warp);
    if (warp == block_consumers) feed_couplings(work);
  } else {
    cuda::grow_registers<232>();
    Mover<Rounded, Complete> mover(work, role);
    for (int group = work.first_group(); group < work.groups(); group += work.teams()) mover.run(group);
  }
}

}  // namespace

void launch(const Operands& operands, const DeviceState& state, const Job& job, int multiprocessors,
            cudaStream_t stream) {
  auto chosen = operands.complete ? kernel<false, true> : kernel<false, false>;
  if (operands.drive_planes == rounded_planes) chosen = operands.complete ? kernel<true, true> : kernel<true, false>;
  cuda::check(cudaFuncSetAttribute(chosen, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)),
              "reserving shared memory");
  const Index groups = state.stride / (Index{block_consumers} * consumer_replicas);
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
  cuda::check(cudaLaunchKernelEx(&config, chosen, operands, state, job), "running the dense kernel");
}

}  // namespace libgpu::ising::planes
