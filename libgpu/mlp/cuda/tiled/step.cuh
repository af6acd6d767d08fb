// What every operation of the tiled kernel knows.
#pragma once

#include "libgpu/mlp/cuda/sample_loss.cuh"
#include "libgpu/mlp/cuda/tiled/job.hpp"

namespace libgpu::mlp::tiled {

using cuda::warp_size;

constexpr int block_threads = block_warps * warp_size;

/// It is read anew each time. Otherwise the compiler computes every operation's indices once, before the loop over
/// steps, and runs out of registers.
__device__ inline int own_thread() {
  int thread = 0;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  __builtin_assume(thread >= 0 && thread < block_threads);
  return thread;
}
__device__ inline int own_lane() { return own_thread() % warp_size; }
/// The shuffle tells the compiler that the result is uniform across the warp.
__device__ inline int own_warp() { return __shfl_sync(cuda::whole_warp, own_thread() / warp_size, 0); }

/// Tells the compiler that a job's pointer is to global memory.
template <class T>
__device__ T* global(T* pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// Four adjacent floats, which move as one.
struct alignas(16) Quad {
  float at[4];

  __device__ static Quad load(const float* from) { return *reinterpret_cast<const Quad*>(from); }
  __device__ void store(float* to) const { *reinterpret_cast<Quad*>(to) = *this; }
  // These two are for global memory.
  __device__ static Quad load(const float* base, unsigned place) { return load(global(base) + place); }
  __device__ void store(float* base, unsigned place) const { store(global(base) + place); }

  template <int Lanes>
  [[nodiscard]] __device__ QuadRow<Lanes> as_outputs(int count) const {
    return {{at[0], at[1], at[2], at[3]}, count};
  }

  __device__ void add(const Quad& other) {
#pragma unroll
    for (int i = 0; i < 4; ++i) at[i] += other.at[i];
  }
};

__device__ inline unsigned place_in(const Level& level, int row, int column) { return (row * level.pitch) + column; }

struct Step {
  const Job& job;
  const StepRule& rule;
  int number;
  int rank;
  int crew;
  Moments* moments;  ///< In shared memory, for this many of the block's tiles.
  int resident_tiles;

  [[nodiscard]] __device__ bool predicts() const { return job.rules == nullptr; }
  /// The place of the step's first sample among the picks and the results.
  [[nodiscard]] __device__ Index first_sample() const { return Index{number} * job.batch; }
  [[nodiscard]] __device__ Pick pick(int sample) const { return global(job.picks)[first_sample() + sample]; }
  [[nodiscard]] __device__ float* values(int level) const {
    return global(job.levels[level].values) + (level == 0 && number % 2 != 0 ? job.other_inputs : 0);
  }

  /// Calls body(task) with a warp of the crew for each task. The last blocks come first, since products leave those
  /// idle.
  template <class Body>
  __device__ void for_warps(int tasks, const Body& body) const {
#pragma unroll 1
    for (int task = ((crew - 1 - rank) * block_warps) + own_warp(); task < tasks; task += crew * block_warps)
      body(task);
  }
};

}  // namespace libgpu::mlp::tiled
