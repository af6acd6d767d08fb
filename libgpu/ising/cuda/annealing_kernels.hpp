// The annealing kernels. A spin is one word with a bit for each replica of a group, which is set where the spin is
// down. The graph is coloured, and spins of one colour share no coupling, so they are updated in parallel.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "libgpu/ising/cooling.hpp"
#include "libgpu/ising/islands.hpp"

namespace libgpu::ising::annealing {

constexpr int unit_group = 32;     ///< The replicas in a word where couplings are counted in bits.
constexpr int weighted_group = 8;  ///< The replicas in a word where couplings are summed in floats.
constexpr int quad = 4;            ///< Couplings of one lane in one load.
constexpr int most_warps = 24;
/// A neighbour and its sign take 16 bits in the on-chip kernel, so that the graph stays in the L1 cache, and otherwise
/// 32.
constexpr Index most_narrow_places = Index{1} << 15;

/// What a warp does at once: consecutive places of one colour, each with a team of 2^team_bits lanes that share its
/// row.
struct alignas(16) Slice {
  std::int32_t first_place = 0;
  std::uint32_t first_quad = 0;  ///< In quads of the whole warp.
  std::int32_t quads = 0;        ///< For each lane.
  /// The next four numbers, a byte each. As members of their own, they would take four registers.
  std::uint32_t shape = 0;

  [[nodiscard]] GPU_HOST_DEVICE int team_bits() const { return static_cast<int>(shape & 0xffU); }
  [[nodiscard]] GPU_HOST_DEVICE int places() const { return static_cast<int>((shape >> 8) & 0xffU); }
  /// The number of bits in its longest row's length.
  [[nodiscard]] GPU_HOST_DEVICE int count_bits() const { return static_cast<int>((shape >> 16) & 0xffU); }
  /// Whether it is in the last turn of its colour.
  [[nodiscard]] GPU_HOST_DEVICE bool ends_colour() const { return shape >= last_turn; }

  static constexpr std::uint32_t last_turn = 1U << 24;
};

struct Place {
  float sum = 0;  ///< Of its row of J; with unit couplings, of their magnitudes.
  float field = 0;
};

constexpr std::uint32_t negative_bit = 1U << 31;

/// Spins are renumbered into places, by colour. A row is padded with couplings to its own place, which count nothing.
struct Graph {
  const Slice* slices = nullptr;  ///< [turn][warp]
  const Place* places = nullptr;
  const void* neighbours = nullptr;  ///< [quad][lane][4]: their places, with the top bit set for a unit coupling of -1.
  const float* weights = nullptr;    ///< Laid out alike; null for unit couplings.
  int place_count = 0;
  int turns = 0;
  int warps = 0;
};

/// Energies are integers, as in EnergyTally, and lack a constant that the host knows.
struct Groups {
  std::uint32_t* words = nullptr;  ///< [group][place], as is the next.
  std::uint32_t* best = nullptr;
  long long* lowest = nullptr;  ///< [group][32], as are the next two.
  long long* totals = nullptr;  ///< Zero between tallies.
  long long* latest = nullptr;  ///< The totals of the last tally.
  const Cooling* coolings = nullptr;
  long long* reached = nullptr;  ///< Not 0 once a replica is at the target: the step after which it was seen.
  Index count = 0;
  Index replicas = 0;
  int size = 0;
  float scale = 1;
  Noise noise;
};

struct Job {
  Schedule schedule;
  long long target = 0;
  bool selects = false;  ///< Whether a selection follows, which needs the energies after the last sweep.
};

/// `centre` is null, or has a spin for each place.
void launch_restart(const Graph& graph, const Groups& groups, const std::int8_t* centre, cudaStream_t stream);

/// One block holds a group in shared memory for all the sweeps. With none, it records the replicas as they are.
void launch_on_chip(const Graph& graph, const Groups& groups, const Job& job, cudaStream_t stream);
/// The limit of the current GPU.
Index most_places_on_chip();

/// The whole GPU flips the turns from `first_turn` to `end_turn`, which are one colour, in the job's first sweep.
void launch_colour(const Graph& graph, const Groups& groups, const Job& job, int first_turn, int end_turn,
                   cudaStream_t stream);
/// Records every replica after that sweep.
void launch_record(const Graph& graph, const Groups& groups, const Job& job, cudaStream_t stream);
/// Selects within each island by the last record. `since_last` has the sweeps since the selection before.
void launch_select(const Graph& graph, const Groups& groups, Islands islands, const Schedule& since_last,
                   cudaStream_t stream);

}  // namespace libgpu::ising::annealing
