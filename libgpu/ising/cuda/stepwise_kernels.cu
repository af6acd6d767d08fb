// A sparse product that ends in one of two uses of a field: a step, or a share of the energy.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/stepwise_kernels.hpp"

namespace libgpu::ising {
namespace {

constexpr int block = 256;

// A use is called for each spin that a thread handles of one replica, and then finished for that replica.
template <class Value>
struct StepUse {
  Drive kind;
  Value* next;
  float detuning;
  OwnPump pump;

  __device__ void operator()(const DeviceState& state, Index spin, Index replica, float sum) const {
    const Index at = (spin * state.stride) + replica;
    float x = state.x[at];
    float y = state.y[at];
    const Gains gains = state.gains[replica];
    move(x, y, sum + state.fields[spin], kind == Drive::rounded ? pump.raise(state.q[at], x, gains.control) : detuning,
         gains);
    state.x[at] = x;
    state.y[at] = y;
    next[at] = static_cast<Value>(drive_of(kind, x, gains.threshold));
  }
  __device__ void finish(Index /*replica*/) const {}
};

struct EnergyUse {
  EnergyTally tally;
  long long shares = 0;

  __device__ void operator()(const DeviceState& state, Index spin, Index replica, float sum) {
    shares += tally.share(spin_of(state.x[(spin * state.stride) + replica]), sum + (2 * state.fields[spin]));
  }
  __device__ void finish(Index replica) {
    tally.add(replica, shares);
    shares = 0;
  }
};

template <class Value>
__global__ void publish_kernel(DeviceState state, Drive kind, Value* drive) {
  for (Index at = cuda::thread_index(); at < state.spins * state.stride; at += cuda::thread_count()) {
    drive[at] = static_cast<Value>(drive_of(kind, state.x[at], state.gains[at % state.stride].threshold));
  }
}

/// A warp takes 32 replicas through every `bands`-th row, so its lanes share each coupling and read adjacent values.
template <class Value, class Use>
__global__ void __launch_bounds__(block)
    product_kernel(SparseView couplings, DeviceState state, const Value* __restrict__ drive, Index bands, Use use) {
  if (*state.reached != 0) return;
  for (Index task = cuda::thread_index(); task < bands * state.stride; task += cuda::thread_count()) {
    const Index replica = task % state.stride;
    for (Index spin = task / state.stride; spin < state.spins; spin += bands) {
      const Index end = couplings.starts[spin + 1];
      float sum = 0;
#pragma unroll 4
      for (Index at = couplings.starts[spin]; at < end; ++at) {
        sum += couplings.weights[at] * static_cast<float>(drive[(couplings.columns[at] * state.stride) + replica]);
      }
      use(state, spin, replica, sum);
    }
    use.finish(replica);
  }
}

template <class Value, class Use>
void launch_product(const SparseView& couplings, const DeviceState& state, const Value* drive, const Use& use,
                    cudaStream_t stream) {
  // Enough threads to fill any GPU, and few enough that the energy's atomic additions stay cheap.
  constexpr Index threads = Index{1} << 20;
  const Index bands = greater_of(1, lesser_of(threads / state.stride, state.spins));
  product_kernel<<<cuda::grid_for(ceil_div(bands * state.stride, block)), block, 0, stream>>>(couplings, state, drive,
                                                                                              bands, use);
  cuda::check_launch("multiplying by sparse couplings");
}

}  // namespace

template <class Value>
void launch_publish(const DeviceState& state, Drive kind, Value* drive, cudaStream_t stream) {
  publish_kernel<<<cuda::grid_for(ceil_div(state.spins * state.stride, block)), block, 0, stream>>>(state, kind, drive);
  cuda::check_launch("taking the spins");
}

template <class Value>
void launch_step(const SparseView& couplings, const DeviceState& state, Drive kind, const Value* drive, Value* next,
                 const Schedule& schedule, cudaStream_t stream) {
  launch_product(couplings, state, drive,
                 StepUse<Value>{kind, next, schedule.detuning(schedule.first), schedule.own_pump(schedule.first)},
                 stream);
}

void launch_energies(const SparseView& couplings, const DeviceState& state, const std::int8_t* spins,
                     const EnergyTally& tally, cudaStream_t stream) {
  launch_product(couplings, state, spins, EnergyUse{tally}, stream);
}

template void launch_publish(const DeviceState&, Drive, std::int8_t*, cudaStream_t);
template void launch_publish(const DeviceState&, Drive, float*, cudaStream_t);
template void launch_step(const SparseView&, const DeviceState&, Drive, const std::int8_t*, std::int8_t*,
                          const Schedule&, cudaStream_t);
template void launch_step(const SparseView&, const DeviceState&, Drive, const float*, float*, const Schedule&,
                          cudaStream_t);

}  // namespace libgpu::ising
