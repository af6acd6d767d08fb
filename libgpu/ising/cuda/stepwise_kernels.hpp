// The sparse kernel that takes one launch a step and keeps the state in the GPU's memory.
#pragma once

#include <cstdint>

#include "libgpu/ising/cuda/device_state.hpp"

namespace libgpu::ising {

struct SparseView {
  static constexpr Index replica_granule = 32;

  const Index* starts = nullptr;
  const std::int32_t* columns = nullptr;
  const float* weights = nullptr;
};

/// A drive is laid out like the positions. Value is float for positions, and otherwise std::int8_t.
template <class Value>
void launch_publish(const DeviceState& state, Drive kind, Value* drive, cudaStream_t stream);

/// The schedule's first step. It reads `drive` and writes `next`, so all spins move at once.
template <class Value>
void launch_step(const SparseView& couplings, const DeviceState& state, Drive kind, const Value* drive, Value* next,
                 const Schedule& schedule, cudaStream_t stream);

void launch_energies(const SparseView& couplings, const DeviceState& state, const std::int8_t* spins,
                     const EnergyTally& tally, cudaStream_t stream);

}  // namespace libgpu::ising
