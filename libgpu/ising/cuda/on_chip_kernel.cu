// Positions and momenta stay in registers for a whole run, spins in shared memory and the graph in the L1 cache.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/on_chip_kernel.hpp"

namespace libgpu::ising::on_chip {
namespace {

using cuda::warp_size;

/// Four unsigned bytes times four signed ones, plus `sum`.
__device__ inline int dot_bytes(unsigned a, int b, int sum) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
}

/// threadIdx.x, with which the compiler would keep each row's addresses for the whole run, and spill registers.
__device__ inline unsigned thread_afresh() {
  unsigned thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
}

/// For each bit of `down`, which has a byte for each place, the sum of the weights of a row's neighbours that have it.
template <int Bits, bool Wide>
__device__ inline void sum_down_neighbours(const Graph& graph, int first, int last, const std::uint8_t* down,
                                           float (&sums)[Bits]) {
  int shifted_sums[Bits] = {};
#pragma unroll 1
  for (int at = first; at < last; at += warp_size) {
    const uint2 places = __ldg(reinterpret_cast<const uint2*>(graph.neighbours) + at);
    const unsigned bits[quad] = {down[places.x & 0xffffU], down[places.x >> 16], down[places.y & 0xffffU],
                                 down[places.y >> 16]};
    if constexpr (Wide) {
      const float4 loaded = __ldg(reinterpret_cast<const float4*>(graph.float_weights) + at);
      const float weights[quad] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
      for (int i = 0; i < quad * Bits; ++i) {
        if ((bits[i / Bits] & (1U << (i % Bits))) != 0) sums[i % Bits] += weights[i / Bits];
      }
    } else {
      // One dp4a instruction sums four neighbours for one replica. The replica's bits are masked but not shifted down.
      const int weights = __ldg(reinterpret_cast<const int*>(graph.byte_weights) + at);
      const unsigned bytes = bits[0] + (bits[1] << 8) + (bits[2] << 16) + (bits[3] << 24);
#pragma unroll
      for (int bit = 0; bit < Bits; ++bit) {
        shifted_sums[bit] = dot_bytes(bytes & (0x01010101U << bit), weights, shifted_sums[bit]);
      }
    }
  }
  if constexpr (!Wide) {
#pragma unroll
    for (int bit = 0; bit < Bits; ++bit) {
      sums[bit] = static_cast<float>(shifted_sums[bit] >> bit);
    }
  }
}

/// A bit for each replica, or with a rounded drive two: the replicas' signs about one threshold, then about the other.
template <int Signs, int Replicas>
__device__ inline std::uint8_t down_bits(const float (&x)[Replicas], const Gains* gains) {
  unsigned bits = 0;
#pragma unroll
  for (int bit = (Signs * Replicas) - 1; bit >= 0; --bit) {
    const float threshold = Signs == 1 ? 0 : gains[bit % Replicas].threshold;
    bits =
        __funnelshift_l(__float_as_uint(bit < Replicas ? x[bit] - threshold : x[bit % Replicas] + threshold), bits, 1);
  }
  return static_cast<std::uint8_t>(bits);
}

template <int Replicas, int Signs, bool Wide>
__global__ void __launch_bounds__(threads, 1) kernel(Graph graph, DeviceState state, Schedule schedule) {
  constexpr int rows = thread_signs / Signs / Replicas;
  constexpr bool rounded = Signs == 2;
  __shared__ std::uint8_t down[2][rows * threads];
  __shared__ __align__(16) unsigned char gain_memory[Replicas * sizeof(Gains)];
  auto* gains = reinterpret_cast<Gains*>(gain_memory);
  const int thread = static_cast<int>(threadIdx.x);
  if (*state.reached != 0) return;

  const Index first_replica = Index{blockIdx.x} * Replicas;
  // Load. An empty place has no neighbours and no field, so it rests at zero.
  float x[rows][Replicas];
  float y[rows][Replicas];
  float q[rows][Replicas];
  if (thread < Replicas) gains[thread] = state.gains[first_replica + thread];
  __syncthreads();
#pragma unroll
  for (int row = 0; row < rows; ++row) {
    const unsigned place = (row * threads) + thread_afresh();
    const Index spin = static_cast<int>(place) < graph.places ? graph.spin_at[place] : -1;
#pragma unroll
    for (int replica = 0; replica < Replicas; ++replica) {
      x[row][replica] = spin < 0 ? 0 : state.x[(spin * state.stride) + first_replica + replica];
      y[row][replica] = spin < 0 ? 0 : state.y[(spin * state.stride) + first_replica + replica];
      q[row][replica] = spin < 0 || !rounded ? 0 : state.q[(spin * state.stride) + first_replica + replica];
    }
    down[0][place] = down_bits<Signs>(x[row], gains);
  }
  __syncthreads();

  // Step. Spins are read from one copy and written to the other.
  const int steps = static_cast<int>(schedule.count);
  for (int step = 0; step < steps; ++step) {
    const float detuning = schedule.detuning(schedule.first + step);
    const OwnPump pump = schedule.own_pump(schedule.first + step);
#pragma unroll
    for (int row = 0; row < rows; ++row) {
      const unsigned place = (row * threads) + thread_afresh();
      if (row * threads >= graph.places) break;
      const unsigned slice = place / warp_size;
      float sums[Signs * Replicas] = {};
      sum_down_neighbours<Signs * Replicas, Wide>(
          graph, (__ldg(graph.slice_starts + slice) * warp_size) + static_cast<int>(place % warp_size),
          __ldg(graph.slice_starts + slice + 1) * warp_size, down[step % 2], sums);
      const float all_up = __ldg(graph.all_up_fields + place);
#pragma unroll
      for (int replica = 0; replica < Replicas; ++replica) {
        // There are always spins, but a branch keeps the compiler from loading the gains of eight replicas at once.
        if (replica == 4 && state.spins == 0) break;
        const float field = all_up - (sums[replica] + sums[((Signs - 1) * Replicas) + replica]);
        const float own = rounded ? pump.raise(q[row][replica], x[row][replica], gains[replica].control) : detuning;
        move(x[row][replica], y[row][replica], field, own, gains[replica]);
      }
      down[(step + 1) % 2][place] = down_bits<Signs>(x[row], gains);
    }
    __syncthreads();
  }

  // Store.
#pragma unroll
  for (int row = 0; row < rows; ++row) {
    const unsigned place = (row * threads) + thread_afresh();
    const Index spin = static_cast<int>(place) < graph.places ? graph.spin_at[place] : -1;
    if (spin < 0) continue;
#pragma unroll
    for (int replica = 0; replica < Replicas; ++replica) {
      state.x[(spin * state.stride) + first_replica + replica] = x[row][replica];
      state.y[(spin * state.stride) + first_replica + replica] = y[row][replica];
      if (rounded) state.q[(spin * state.stride) + first_replica + replica] = q[row][replica];
    }
  }
}

template <int Replicas>
void launch_with(const Graph& graph, const DeviceState& state, const Schedule& schedule, cudaStream_t stream) {
  const bool wide = graph.float_weights != nullptr;
  auto chosen = wide ? kernel<Replicas, 1, true> : kernel<Replicas, 1, false>;
  if constexpr (Replicas < byte_signs) {
    if (state.q != nullptr) chosen = wide ? kernel<Replicas, 2, true> : kernel<Replicas, 2, false>;
  }
  // A graph with fewer places than threads has them all in its first warps.
  const auto block = static_cast<unsigned>(lesser_of(round_up(state.spins, warp_size), threads));
  chosen<<<static_cast<unsigned>(state.stride / Replicas), block, 0, stream>>>(graph, state, schedule);
  cuda::check_launch("running the sparse kernel");
}

}  // namespace

void launch(const Graph& graph, const DeviceState& state, const Schedule& schedule, int replicas_per_block,
            cudaStream_t stream) {
  switch (replicas_per_block) {
    case 8: return launch_with<8>(graph, state, schedule, stream);
    case 4: return launch_with<4>(graph, state, schedule, stream);
    case 2: return launch_with<2>(graph, state, schedule, stream);
    default: return launch_with<1>(graph, state, schedule, stream);
  }
}

}  // namespace libgpu::ising::on_chip
