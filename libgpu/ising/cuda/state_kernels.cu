// Sets and reads the replicas' state.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/device_state.hpp"

namespace libgpu::ising {
namespace {

constexpr int block = 256;

__global__ void scatter_kernel(DeviceState state, Scatter scatter, const std::int8_t* centre) {
  for (Index at = cuda::thread_index(); at < state.spins * state.stride; at += cuda::thread_count()) {
    const Index spin = at / state.stride;
    scatter.place(state.x[at], state.y[at], at % state.stride, spin,
                  centre == nullptr ? 0.0F : static_cast<float>(centre[spin]));
  }
}

__global__ void pump_kernel(DeviceState state, float q) {
  for (Index at = cuda::thread_index(); at < state.spins * state.stride; at += cuda::thread_count()) state.q[at] = q;
}

/// One block.
__global__ void compare_kernel(DeviceState state, EnergyTally tally, Index replicas, long long target, Index step) {
  int reached = 0;
  for (Index replica = threadIdx.x; replica < replicas; replica += blockDim.x) {
    if (static_cast<long long>(tally.totals[replica]) <= target) reached = 1;
  }
  if (__syncthreads_or(reached) != 0 && threadIdx.x == 0 && *state.reached == 0) *state.reached = step;
}

/// A thread takes one pair through some of the spins.
__global__ void select_kernel(DeviceState state, EnergyTally tally, Islands islands, Index step) {
  const Index pairs = islands.size / 2;
  const Index at = cuda::thread_index();
  if (*state.reached != 0 || at >= islands.count * pairs) return;
  const Pairing pairing(RandomStream(step, 0), islands.size);
  const Index one = (at / pairs * islands.size) + pairing.one(at % pairs);
  const Index other = (at / pairs * islands.size) + pairing.other(at % pairs);
  const bool one_wins = static_cast<long long>(tally.totals[one]) < static_cast<long long>(tally.totals[other]);
  for (Index spin = blockIdx.y; spin < state.spins; spin += gridDim.y) {
    const Index from = (spin * state.stride) + (one_wins ? one : other);
    const Index to = (spin * state.stride) + (one_wins ? other : one);
    state.x[to] = state.x[from];
    state.y[to] = state.y[from];
    if (state.q != nullptr) state.q[to] = state.q[from];
  }
}

/// to[row * to_stride + column] = from[column * from_stride + row]
__global__ void transpose_kernel(float* to, Index to_stride, const float* from, Index from_stride, Index rows,
                                 Index columns) {
  for (Index at = cuda::thread_index(); at < rows * columns; at += cuda::thread_count()) {
    const Index row = at / columns;
    const Index column = at % columns;
    to[(row * to_stride) + column] = from[(column * from_stride) + row];
  }
}

}  // namespace

void launch_scatter(const DeviceState& state, const Scatter& scatter, const std::int8_t* centre, cudaStream_t stream) {
  scatter_kernel<<<cuda::grid_for(ceil_div(state.spins * state.stride, block)), block, 0, stream>>>(state, scatter,
                                                                                                    centre);
  cuda::check_launch("placing the replicas");
}

void launch_set_pumps(const DeviceState& state, float q, cudaStream_t stream) {
  pump_kernel<<<cuda::grid_for(ceil_div(state.spins * state.stride, block)), block, 0, stream>>>(state, q);
  cuda::check_launch("setting the pumps");
}

void launch_compare(const DeviceState& state, const EnergyTally& tally, Index replicas, long long target, Index step,
                    cudaStream_t stream) {
  compare_kernel<<<1, block, 0, stream>>>(state, tally, replicas, target, step);
  cuda::check_launch("looking for the target");
}

void launch_select(const DeviceState& state, const EnergyTally& tally, Islands islands, Index step,
                   cudaStream_t stream) {
  constexpr Index bands = 512;
  const dim3 grid(ceil_div(islands.replicas() / 2, block), cuda::grid_for(state.spins, bands));
  select_kernel<<<grid, block, 0, stream>>>(state, tally, islands, step);
  cuda::check_launch("selecting replicas");
}

void launch_import(const DeviceState& state, float* coordinate, const float* rows, Index replicas,
                   cudaStream_t stream) {
  transpose_kernel<<<cuda::grid_for(ceil_div(state.spins * replicas, block)), block, 0, stream>>>(
      coordinate, state.stride, rows, state.spins, state.spins, replicas);
  cuda::check_launch("setting the replicas");
}

void launch_export(const DeviceState& state, const float* coordinate, float* rows, Index replicas,
                   cudaStream_t stream) {
  transpose_kernel<<<cuda::grid_for(ceil_div(state.spins * replicas, block)), block, 0, stream>>>(
      rows, state.spins, coordinate, state.stride, replicas, state.spins);
  cuda::check_launch("reading the replicas");
}

}  // namespace libgpu::ising
