// A warp multiplies a tile of spins and replicas by itself. Both operands are stored in the order in which its lanes
// hand them to the tensor cores, so they go straight to registers, and a block's warps share them through the L1 cache.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/digit_kernel.hpp"

namespace libgpu::ising::digits {
namespace {

using cuda::warp_size;

constexpr int block = 256;
/// A thread has these adjacent replicas of these adjacent spins.
constexpr int own_replicas = 4;
constexpr int own_spins = 16;
static_assert(own_replicas * own_spins * warp_size == tile_replicas * tile_spins);
/// Integer sums move to floats after so many chunks, long before they could overflow.
constexpr int segment = 128;

template <class T, int Count>
struct alignas(Count * sizeof(T)) Vector {
  T at[Count];
};
using Values = Vector<float, own_replicas>;
/// Sixteen digits of adjacent spins.
using Fragment = Vector<std::uint32_t, 4>;

template <class T>
using Sums = T[own_spins][own_replicas];

// The fragments in a chunk of each operand. Those that the lanes load together are adjacent.
constexpr int coupling_fragments = own_spins / 2 * warp_size;
constexpr int drive_fragments = own_replicas * warp_size;

__device__ Fragment load(const Fragment* from) {
  const uint4 words = __ldg(reinterpret_cast<const uint4*>(from));
  return {{words.x, words.y, words.z, words.w}};
}

/// Eight replicas by eight spins, over sixteen columns: the one 8-bit shape that sm_75 has. Lane 4 g + t gives four
/// columns of replica g and of spin g, and gets the sums of replica g with spins 2 t and 2 t + 1.
__device__ void multiply_add(int& even, int& odd, std::uint32_t drive, std::uint32_t couplings) {
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+r"(even), "+r"(odd)
               : "r"(drive), "r"(couplings));
}

__device__ void add_chunk(Sums<int>& sums, const Fragment* couplings, const Fragment* drive) {
  Fragment replicas[own_replicas];
  Fragment rows[own_spins / 2];
#pragma unroll
  for (int r = 0; r < own_replicas; ++r) replicas[r] = load(drive + (r * warp_size));
#pragma unroll
  for (int pair = 0; pair < own_spins / 2; ++pair) rows[pair] = load(couplings + (pair * warp_size));
#pragma unroll
  for (int word = 0; word < 4; ++word) {
#pragma unroll
    for (int s = 0; s < own_spins; s += 2) {
#pragma unroll
      for (int r = 0; r < own_replicas; ++r)
        multiply_add(sums[s][r], sums[s + 1][r], replicas[r].at[word], rows[s / 2].at[word]);
    }
  }
}

/// Adds `weight` times the product of one digit of each operand.
__device__ void add_product(Sums<float>& totals, const Fragment* couplings, const Fragment* drive, Index chunks,
                            float weight) {
  for (Index first = 0; first < chunks; first += segment) {
    const auto count = static_cast<int>(lesser_of(segment, chunks - first));
    Sums<int> sums = {};
    // There are no registers for a second chunk in flight.
#pragma unroll 1
    for (int chunk = 0; chunk < count; ++chunk, couplings += coupling_fragments, drive += drive_fragments)
      add_chunk(sums, couplings, drive);
#pragma unroll
    for (int s = 0; s < own_spins; ++s) {
#pragma unroll
      for (int r = 0; r < own_replicas; ++r) totals[s][r] += weight * static_cast<float>(sums[s][r]);
    }
  }
}

/// The bytes of one digit of a drive.
__device__ Index digit_bytes(const DeviceState& state) { return round_up(state.spins, tile_spins) * state.stride; }

/// Where the lowest digit is. A thread's step writes the very fragments that its lane reads in the next.
__device__ Index drive_offset(const DeviceState& state, Index spin, Index replica) {
  const Index chunk = (replica / tile_replicas * ceil_div(state.spins, tile_spins)) + (spin / tile_spins);
  const Index row =
      (replica % own_replicas * (tile_replicas / own_replicas)) + (replica % tile_replicas / own_replicas);
  return (((chunk * tile_replicas) + row) * tile_spins) + (spin % tile_spins);
}

template <int Digits>
__device__ std::uint32_t drive_digits_of(Drive kind, float x, float threshold) {
  if constexpr (Digits > 1) return digits_of(__float2int_rn(x * (1 << fraction_bits)));
  return static_cast<int>(discrete_drive_of(kind, x, threshold));
}

__device__ Values& values_at(float* array, const DeviceState& state, Index spin, Index replica) {
  return *reinterpret_cast<Values*>(array + (spin * state.stride) + replica);
}

// A use takes a thread's sums, before their rows' scales, with its first spin and replica.
template <int Digits>
struct StepUse {
  static constexpr int digits = Digits;
  Drive kind;
  std::int8_t* next;
  float detuning;
  OwnPump pump;

  __device__ void operator()(const DeviceState& state, const float* scales, Index first, Index replica,
                             const Sums<float>& sums) const {
    const bool pumps = Digits == 1 && kind == Drive::rounded;
    Gains gains[own_replicas];
#pragma unroll
    for (int r = 0; r < own_replicas; ++r) gains[r] = state.gains[replica + r];
    Fragment drive[Digits][own_replicas] = {};
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      // Four spins are read before any is written, so that their loads overlap.
      Values x[4];
      Values y[4];
      Values q[4];
      float scale[4];
      float field[4];
#pragma unroll
      for (int s = 0; s < 4; ++s) {
        const Index spin = first + (4 * word) + s;
        if (spin >= state.spins) continue;
        x[s] = values_at(state.x, state, spin, replica);
        y[s] = values_at(state.y, state, spin, replica);
        if (pumps) q[s] = values_at(state.q, state, spin, replica);
        scale[s] = scales[spin];
        field[s] = state.fields[spin];
      }
#pragma unroll
      for (int s = 0; s < 4; ++s) {
        const Index spin = first + (4 * word) + s;
        if (spin >= state.spins) continue;
#pragma unroll
        for (int r = 0; r < own_replicas; ++r) {
          float& position = x[s].at[r];
          move(position, y[s].at[r], (sums[(4 * word) + s][r] * scale[s]) + field[s],
               pumps ? pump.raise(q[s].at[r], position, gains[r].control) : detuning, gains[r]);
          const std::uint32_t bytes = drive_digits_of<Digits>(kind, position, gains[r].threshold);
#pragma unroll
          for (int d = 0; d < Digits; ++d) drive[d][r].at[word] |= ((bytes >> (8 * d)) & 0xff) << (8 * s);
        }
        values_at(state.x, state, spin, replica) = x[s];
        values_at(state.y, state, spin, replica) = y[s];
        if (pumps) values_at(state.q, state, spin, replica) = q[s];
      }
    }
    auto* to = reinterpret_cast<Fragment*>(next + drive_offset(state, first, replica));
#pragma unroll
    for (int d = 0; d < Digits; ++d, to += digit_bytes(state) / own_spins) {
#pragma unroll
      for (int r = 0; r < own_replicas; ++r) to[r * warp_size] = drive[d][r];
    }
  }
};

struct EnergyUse {
  static constexpr int digits = 1;
  EnergyTally tally;

  __device__ void operator()(const DeviceState& state, const float* scales, Index first, Index replica,
                             const Sums<float>& sums) const {
    long long shares[own_replicas] = {};
#pragma unroll
    for (int s = 0; s < own_spins; ++s) {
      const Index spin = first + s;
      if (spin >= state.spins) continue;
      const Values x = values_at(state.x, state, spin, replica);
#pragma unroll
      for (int r = 0; r < own_replicas; ++r)
        shares[r] += tally.share(spin_of(x.at[r]), (sums[s][r] * scales[spin]) + (2 * state.fields[spin]));
    }
#pragma unroll
    for (int r = 0; r < own_replicas; ++r) tally.add(replica + r, shares[r]);
  }
};

/// Tiles of spins come in pairs, so that a block's warps share both operands.
GPU_HOST_DEVICE Index tasks_of(const Matrix& matrix, const DeviceState& state) {
  return round_up(matrix.tiles, 2) * (state.stride / tile_replicas);
}

template <class Use>
__global__ void __launch_bounds__(block, 1)
    product_kernel(Matrix matrix, DeviceState state, const std::int8_t* drive, Use use) {
  if (*state.reached != 0) return;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const Index groups = state.stride / tile_replicas;
  const Index tiles = matrix.tiles;
  for (Index task = cuda::thread_index() / warp_size; task < tasks_of(matrix, state);
       task += cuda::thread_count() / warp_size) {
    const Index tile = (task / 2 / groups * 2) + (task % 2);
    const Index group = task / 2 % groups;
    if (tile >= tiles) continue;

    // Multiply, from the highest digits down: each partial total is then exact if the whole is.
    Sums<float> totals = {};
    const int lowest = lowest_level(matrix.normalized, Use::digits);
    for (int pass = (matrix.digits * Use::digits) - 1; pass >= 0; --pass) {
      const int coupling_digit = pass / Use::digits;
      const int drive_digit = pass % Use::digits;
      const int level = coupling_digit + drive_digit;
      if (level < lowest) continue;
      add_product(totals,
                  reinterpret_cast<const Fragment*>(matrix.couplings) + lane +
                      (((coupling_digit * tiles) + tile) * tiles * coupling_fragments),
                  reinterpret_cast<const Fragment*>(drive) + lane +
                      (((drive_digit * groups) + group) * tiles * drive_fragments),
                  tiles, static_cast<float>(Index{1} << (8 * level)) / (Use::digits > 1 ? 1 << fraction_bits : 1));
    }
    use(state, matrix.scales, (tile * tile_spins) + (lane % 4 * own_spins),
        (group * tile_replicas) + (lane / 4 * own_replicas), totals);
  }
}

__global__ void publish_kernel(DeviceState state, Drive kind, std::int8_t* drive) {
  for (Index at = cuda::thread_index(); at < state.spins * state.stride; at += cuda::thread_count()) {
    const Index replica = at % state.stride;
    const float threshold = state.gains[replica].threshold;
    const std::uint32_t bytes = kind == Drive::positions
                                    ? drive_digits_of<fraction_digits>(kind, state.x[at], threshold)
                                    : drive_digits_of<1>(kind, state.x[at], threshold);
    std::int8_t* to = drive + drive_offset(state, at / state.stride, replica);
    for (int d = 0; d < drive_digits(kind); ++d)
      to[d * digit_bytes(state)] = static_cast<std::int8_t>(bytes >> (8 * d));
  }
}

template <class Use>
void launch_product(const Matrix& matrix, const DeviceState& state, const std::int8_t* drive, const Use& use,
                    cudaStream_t stream) {
  product_kernel<<<cuda::grid_for(ceil_div(tasks_of(matrix, state) * warp_size, block)), block, 0, stream>>>(
      matrix, state, drive, use);
  cuda::check_launch("multiplying by dense couplings");
}

}  // namespace

void launch_publish(const DeviceState& state, Drive kind, std::int8_t* drive, cudaStream_t stream) {
  publish_kernel<<<cuda::grid_for(ceil_div(state.spins * state.stride, block)), block, 0, stream>>>(state, kind, drive);
  cuda::check_launch("taking the spins");
}

void launch_step(const Matrix& matrix, const DeviceState& state, Drive kind, const std::int8_t* drive,
                 std::int8_t* next, const Schedule& schedule, cudaStream_t stream) {
  const float detuning = schedule.detuning(schedule.first);
  const OwnPump pump = schedule.own_pump(schedule.first);
  if (kind == Drive::positions) {
    launch_product(matrix, state, drive, StepUse<fraction_digits>{kind, next, detuning, pump}, stream);
  } else {
    launch_product(matrix, state, drive, StepUse<1>{kind, next, detuning, pump}, stream);
  }
}

void launch_energies(const Matrix& matrix, const DeviceState& state, const std::int8_t* spins, const EnergyTally& tally,
                     cudaStream_t stream) {
  launch_product(matrix, state, spins, EnergyUse{tally}, stream);
}

}  // namespace libgpu::ising::digits
