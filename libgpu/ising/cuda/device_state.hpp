// The replicas on the GPU, as every kernel receives them.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "libgpu/ising/islands.hpp"
#include "libgpu/ising/rule.hpp"

namespace libgpu::ising {

struct DeviceState {
  float* x = nullptr;  ///< x[spin * stride + replica]
  float* y = nullptr;
  float* q = nullptr;             ///< Null unless the drive is rounded.
  const Gains* gains = nullptr;   ///< One for each of the `stride` replicas.
  const float* fields = nullptr;  ///< h.
  /// Once a replica has been seen at the target, this holds the number of the next step, and kernels leave the state
  /// alone. Until then it is 0.
  long long* reached = nullptr;
  Index spins = 0;
  Index stride = 0;  ///< The replicas with the kernel's padding, which is moved like the rest and never read out.
};

/// Energies are summed as integers, whose total does not depend on the order in which blocks arrive.
struct EnergyTally {
  unsigned long long* totals = nullptr;  ///< One for each of the `stride` replicas.
  float scale = 1;                       ///< A power of two.

#ifdef __CUDACC__
  /// A spin's share of the energy. `doubled_field` is J s + 2 h.
  [[nodiscard]] __device__ long long share(float spin, float doubled_field) const {
    return __float2ll_rn(-0.5F * spin * doubled_field * scale);
  }
  __device__ void add(Index replica, long long shares) const {
    atomicAdd(totals + replica, static_cast<unsigned long long>(shares));
  }
#endif
};

// The launchers of state_kernels.cu. `centre` may be null; `rows` holds `replicas` rows of `state.spins` values.
void launch_scatter(const DeviceState& state, const Scatter& scatter, const std::int8_t* centre, cudaStream_t stream);
void launch_set_pumps(const DeviceState& state, float q, cudaStream_t stream);
/// Sets `state.reached` to `step` if one of the first `replicas` totals is as low as `target`.
void launch_compare(const DeviceState& state, const EnergyTally& tally, Index replicas, long long target, Index step,
                    cudaStream_t stream);
/// In each pair of an island, the replica with the higher total becomes a copy of the other.
void launch_select(const DeviceState& state, const EnergyTally& tally, Islands islands, Index step,
                   cudaStream_t stream);
void launch_import(const DeviceState& state, float* coordinate, const float* rows, Index replicas, cudaStream_t stream);
void launch_export(const DeviceState& state, const float* coordinate, float* rows, Index replicas, cudaStream_t stream);

}  // namespace libgpu::ising
