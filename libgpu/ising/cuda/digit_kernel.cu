// A block multiplies one tile of spins, and each of its warps a tile of replicas. Both operands are stored in the order
// in which the lanes hand them to the tensor cores, and stream through shared memory in a multistage pipeline. The L2
// cache's bandwidth is the limit, so a drive other than positions travels in two bits a spin.
#include <cuda_pipeline_primitives.h>

#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/digit_kernel.hpp"

namespace libgpu::ising::digits {
namespace {

using cuda::warp_size;

constexpr int warps = 4;
constexpr int block = warps * warp_size;
constexpr int stages = 4;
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

/// The fragments in a chunk of J. Those that the lanes load together are adjacent.
constexpr int coupling_fragments = own_spins / 2 * warp_size;

/// How a lane's 16 spins of 4 replicas are stored in a drive of so many digits. A thread's step writes the very
/// fragments that its lane reads in the next.
template <int Digits>
struct DriveFormat {
  static constexpr bool packed = Digits == 1;
  /// For one digit of one chunk. A packed fragment has a word for each replica.
  static constexpr int fragments = packed ? 1 : own_replicas;
  static constexpr int stage_chunks = packed ? 2 : 1;

  /// The lane's first fragment: [digit][group][chunk][fragment][lane].
  __device__ static Index offset(const DeviceState& state, int digit, Index group, Index chunk) {
    const Index before = (((digit * (state.stride / tile_replicas)) + group) * chunks_for(state.spins)) + chunk;
    return (before * fragments * warp_size) + (threadIdx.x % warp_size);
  }

  __device__ void set(int spin, int replica, Drive kind, float x, float threshold) {
    if constexpr (packed) {
      // Spins 0 to 7 take the low halves of the word's nibbles, and the others the high halves.
      const auto code = static_cast<std::uint32_t>(static_cast<int>(discrete_drive_of(kind, x, threshold))) & 3U;
      stored[0][0].at[replica] |= code << ((4 * (spin % 8)) + (2 * (spin / 8)));
    } else {
      const std::uint32_t bytes = digits_of(__float2int_rn(x * (1 << fraction_bits)));
#pragma unroll
      for (int d = 0; d < Digits; ++d)
        stored[d][replica].at[spin / 4] |= ((bytes >> (8 * d)) & 0xff) << (8 * (spin % 4));
    }
  }

  __device__ void write(std::int8_t* drive, const DeviceState& state, Index group, Index chunk) const {
#pragma unroll
    for (int at = 0; at < Digits * fragments; ++at) {
      reinterpret_cast<Fragment*>(drive)[offset(state, at / fragments, group, chunk) + (at % fragments * warp_size)] =
          stored[at / fragments][at % fragments];
    }
  }

  __device__ static void unpack(Fragment (&replicas)[own_replicas], const Fragment* from) {
    constexpr std::uint32_t byte_of_each_code = 0xff000100;
    const Fragment words = *from;
#pragma unroll
    for (int r = 0; r < own_replicas; ++r) {
      if constexpr (!packed) replicas[r] = from[r * warp_size];
#pragma unroll
      for (int word = 0; word < (packed ? 4 : 0); ++word) {
        const std::uint32_t codes = ((words.at[r] >> (word / 2 * 2)) & 0x33333333U) >> (word % 2 * 16);
        asm("prmt.b32 %0, %1, 0, %2;" : "=r"(replicas[r].at[word]) : "r"(byte_of_each_code), "r"(codes));
      }
    }
  }

  Fragment stored[Digits][fragments] = {};
};

/// Sixteen replicas by eight spins, over 32 columns. Lane 4 g + t gives eight columns of replicas g and g + 8 and of
/// spin g, and gets the sums of those replicas with spins 2 t and 2 t + 1.
__device__ void multiply_add(int* even, int* odd, const Fragment* drive, const Fragment& couplings, int word) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(even[0]), "+r"(odd[0]), "+r"(even[1]), "+r"(odd[1])
      : "r"(drive[0].at[word]), "r"(drive[1].at[word]), "r"(drive[0].at[word + 1]), "r"(drive[1].at[word + 1]),
        "r"(couplings.at[word]), "r"(couplings.at[word + 1]));
#else
#pragma unroll
  for (int part = 0; part < 4; ++part) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(even[part % 2]), "+r"(odd[part % 2])
        : "r"(drive[part % 2].at[word + (part / 2)]), "r"(couplings.at[word + (part / 2)]));
  }
#endif
}

template <class Format>
struct Stage {
  static constexpr int coupling_count = Format::stage_chunks * coupling_fragments;
  static constexpr int drive_count = Format::stage_chunks * Format::fragments;

  /// `tile` is the block's, and `own` this lane's.
  __device__ void start_copies(const Fragment* tile, const Fragment* own) {
#pragma unroll
    for (int at = 0; at < coupling_count; at += block)
      __pipeline_memcpy_async(&couplings[at + threadIdx.x], tile + at + threadIdx.x, sizeof(Fragment));
#pragma unroll
    for (int at = 0; at < drive_count; ++at)
      __pipeline_memcpy_async(own_drive(at), own + (at * warp_size), sizeof(Fragment));
  }

  __device__ void add_to(Sums<int>& sums) {
#pragma unroll
    for (int chunk = 0; chunk < Format::stage_chunks; ++chunk) {
      Fragment replicas[own_replicas];
      Format::unpack(replicas, own_drive(chunk * Format::fragments));
      Fragment rows[own_spins / 2];
#pragma unroll
      for (int pair = 0; pair < own_spins / 2; ++pair)
        rows[pair] = couplings[(chunk * coupling_fragments) + (pair * warp_size) + (threadIdx.x % warp_size)];
#pragma unroll
      for (int word = 0; word < 4; word += 2) {
#pragma unroll
        for (int s = 0; s < own_spins; s += 2) {
#pragma unroll
          for (int r = 0; r < own_replicas; r += 2)
            multiply_add(&sums[s][r], &sums[s + 1][r], &replicas[r], rows[s / 2], word);
        }
      }
    }
  }

  __device__ Fragment* own_drive(int at) {
    return &drives[threadIdx.x / warp_size][(at * warp_size) + (threadIdx.x % warp_size)];
  }

  Fragment couplings[coupling_count];
  Fragment drives[warps][drive_count * warp_size];
};

/// Adds `weight` times the product of one digit of each operand. The whole block calls it.
template <class Format>
__device__ void add_product(Sums<float>& totals, const Fragment* couplings, const Fragment* drive, Index chunks,
                            float weight) {
  using Own = Stage<Format>;
  __shared__ Own ring[stages];
  for (Index first = 0; first < chunks; first += segment) {
    const int count = static_cast<int>(lesser_of(segment, chunks - first)) / Format::stage_chunks;
    const auto fetch = [&](int stage) {
      if (stage < count) {
        ring[stage % stages].start_copies(couplings, drive);
        couplings += Own::coupling_count;
        drive += Own::drive_count * warp_size;
      }
      __pipeline_commit();
    };
    __syncthreads();
    for (int stage = 0; stage < stages - 1; ++stage) fetch(stage);
    Sums<int> sums = {};
#pragma unroll 1
    for (int stage = 0; stage < count; ++stage) {
      __pipeline_wait_prior(stages - 2);
      __syncthreads();
      fetch(stage + stages - 1);
      ring[stage % stages].add_to(sums);
    }
#pragma unroll
    for (int s = 0; s < own_spins; ++s) {
#pragma unroll
      for (int r = 0; r < own_replicas; ++r) totals[s][r] += weight * static_cast<float>(sums[s][r]);
    }
  }
}

__device__ Values& values_at(float* array, const DeviceState& state, Index spin, Index replica) {
  return *reinterpret_cast<Values*>(array + (spin * state.stride) + replica);
}

// A use takes a thread's sums, before their rows' scales, with its first spin and replica.
template <int Digits>
struct StepUse {
  static constexpr int digits = Digits;
  static constexpr int batch = 4;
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
    DriveFormat<Digits> drive;
#pragma unroll
    for (int done = 0; done < own_spins; done += batch) {
      // Several spins are read before any is written, so that their loads overlap.
      Values x[batch];
      Values y[batch];
      Values q[batch];
      float scale[batch];
      float field[batch];
#pragma unroll
      for (int s = 0; s < batch; ++s) {
        const Index spin = first + done + s;
        if (spin >= state.spins) continue;
        x[s] = values_at(state.x, state, spin, replica);
        y[s] = values_at(state.y, state, spin, replica);
        if (pumps) q[s] = values_at(state.q, state, spin, replica);
        scale[s] = scales[spin];
        field[s] = state.fields[spin];
      }
#pragma unroll
      for (int s = 0; s < batch; ++s) {
        const Index spin = first + done + s;
        if (spin >= state.spins) continue;
#pragma unroll
        for (int r = 0; r < own_replicas; ++r) {
          float& position = x[s].at[r];
          move(position, y[s].at[r], (sums[done + s][r] * scale[s]) + field[s],
               pumps ? pump.raise(q[s].at[r], position, gains[r].control) : detuning, gains[r]);
          drive.set(done + s, r, kind, position, gains[r].threshold);
        }
        values_at(state.x, state, spin, replica) = x[s];
        values_at(state.y, state, spin, replica) = y[s];
        if (pumps) values_at(state.q, state, spin, replica) = q[s];
      }
    }
    drive.write(next, state, replica / tile_replicas, first / tile_spins);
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

/// Calls work(tile, group) for each tile of spins and group of replicas, with the whole block. The last block of a tile
/// may have warps beyond the last group.
template <class Work>
__device__ void for_each_tile(const DeviceState& state, const Work& work) {
  const Index columns = ceil_div(state.stride, warps * tile_replicas);
  for (Index task = blockIdx.x; task < ceil_div(state.spins, tile_spins) * columns; task += gridDim.x)
    work(task / columns, (task % columns * warps) + (threadIdx.x / warp_size));
}

unsigned grid_of(const DeviceState& state) {
  return cuda::grid_for(ceil_div(state.spins, tile_spins) * ceil_div(state.stride, warps * tile_replicas));
}

__device__ Index first_own_spin(Index tile) { return (tile * tile_spins) + (threadIdx.x % 4 * own_spins); }
__device__ Index first_own_replica(Index group) {
  return (group * tile_replicas) + (threadIdx.x % warp_size / 4 * own_replicas);
}

template <class Use>
__global__ void __launch_bounds__(block, 2)
    product_kernel(Matrix matrix, DeviceState state, const std::int8_t* drive, Use use) {
  using Format = DriveFormat<Use::digits>;
  if (*state.reached != 0) return;
  const Index groups = state.stride / tile_replicas;
  const Index chunks = chunks_for(state.spins);
  for_each_tile(state, [&](Index tile, Index group) {
    // Multiply, from the highest digits down: each partial total is then exact if the whole is.
    Sums<float> totals = {};
    const int lowest = lowest_level(matrix.normalized, Use::digits);
#pragma unroll 1
    for (int pass = (matrix.digits * Use::digits) - 1; pass >= 0; --pass) {
      const int coupling_digit = pass / Use::digits;
      const int drive_digit = pass % Use::digits;
      const int level = coupling_digit + drive_digit;
      if (level < lowest) continue;
      const Index tiles_before = (coupling_digit * ceil_div(state.spins, tile_spins)) + tile;
      add_product<Format>(
          totals, reinterpret_cast<const Fragment*>(matrix.couplings) + (tiles_before * chunks * coupling_fragments),
          reinterpret_cast<const Fragment*>(drive) +
              Format::offset(state, drive_digit, lesser_of(group, groups - 1), 0),
          chunks, static_cast<float>(Index{1} << (8 * level)) / (Use::digits > 1 ? 1 << fraction_bits : 1));
    }
    if (group < groups) use(state, matrix.scales, first_own_spin(tile), first_own_replica(group), totals);
  });
}

template <int Digits>
__global__ void __launch_bounds__(block) publish_kernel(DeviceState state, Drive kind, std::int8_t* drive) {
  for_each_tile(state, [&](Index tile, Index group) {
    const Index replica = first_own_replica(group);
    if (replica >= state.stride) return;
    DriveFormat<Digits> own;
#pragma unroll
    for (int s = 0; s < own_spins; ++s) {
      if (first_own_spin(tile) + s >= state.spins) continue;
      const Values x = values_at(state.x, state, first_own_spin(tile) + s, replica);
#pragma unroll
      for (int r = 0; r < own_replicas; ++r) own.set(s, r, kind, x.at[r], state.gains[replica + r].threshold);
    }
    own.write(drive, state, group, tile);
  });
}

template <class Use>
void launch_product(const Matrix& matrix, const DeviceState& state, const std::int8_t* drive, const Use& use,
                    cudaStream_t stream) {
  product_kernel<<<grid_of(state), block, 0, stream>>>(matrix, state, drive, use);
  cuda::check_launch("multiplying by dense couplings");
}

}  // namespace

void launch_publish(const DeviceState& state, Drive kind, std::int8_t* drive, cudaStream_t stream) {
  const auto kernel = kind == Drive::positions ? publish_kernel<fraction_digits> : publish_kernel<1>;
  kernel<<<grid_of(state), block, 0, stream>>>(state, kind, drive);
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
