// The sparse kernel in which one block holds every spin of a few replicas, so that steps need no grid barrier.
#pragma once

#include <cstdint>

#include "libgpu/ising/cuda/device_state.hpp"

namespace libgpu::ising::on_chip {

constexpr int threads = 1024;
/// Signs in a thread's registers: its rows times the block's replicas, and times two for a rounded drive.
constexpr int thread_signs = 16;
constexpr int byte_signs = 8;  ///< The signs of one spin, for all of a block's replicas.

constexpr int signs_of(Drive drive) { return drive == Drive::rounded ? 2 : 1; }
constexpr Index most_spins(Drive drive) {
  return drive == Drive::positions ? 0 : Index{threads} * thread_signs / signs_of(drive);
}
/// Couplings of one row in one load.
constexpr int quad = 4;

/// Spins are renumbered into places. The 32 places of a slice belong to the lanes of one warp, and its rows are
/// padded to one length with couplings of zero and stored lane by lane.
struct Graph {
  const std::int32_t* spin_at = nullptr;       ///< For each place; -1 for an empty one.
  const float* all_up_fields = nullptr;        ///< For each place, J s + h when every spin is up.
  const std::int32_t* slice_starts = nullptr;  ///< In quads of the whole warp.
  const std::uint16_t* neighbours = nullptr;   ///< Their places.
  const std::int8_t* byte_weights = nullptr;   ///< If every weight fits one; else null.
  const float* float_weights = nullptr;        ///< Null if the weights are bytes.
  int places = 0;                              ///< A multiple of `threads`.
};

/// `replicas_per_block` is a power of two whose signs fit a byte, and times `graph.places` at most most_spins.
void launch(const Graph& graph, const DeviceState& state, const Schedule& schedule, int replicas_per_block,
            cudaStream_t stream);

}  // namespace libgpu::ising::on_chip
