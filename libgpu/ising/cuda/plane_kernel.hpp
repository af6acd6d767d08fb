// The dense Hopper kernel. J and the drive are integers cut into bit planes, and each pair of planes is one 1-bit
// tensor-core product, so only bits cross between blocks and integer weights are exact.
#pragma once

#include <array>
#include <cstdint>

#include "libgpu/ising/cuda/device_state.hpp"

namespace libgpu::ising::planes {

constexpr int tile_spins = 128;        ///< Spins that a block moves.
constexpr int consumer_replicas = 64;  ///< Replicas that a warpgroup moves.
constexpr int block_consumers = 2;
constexpr int chunk_spins = 1024;  ///< Spins whose bits are copied in one piece.
constexpr int coupling_chunk_bytes = tile_spins * chunk_spins / 8;
constexpr int drive_chunk_bytes = consumer_replicas * chunk_spins / 8;
constexpr int most_coupling_planes = 26;
constexpr int position_planes = 8;  ///< A drive of positions is rounded to this many bits; a drive of signs has one.
constexpr int rounded_planes = 2;   ///< These two have the same weight, so one pass takes both.

/// The tensor cores give a thread columns 8j + 2q and 8j + 2q + 1 for each j, where q is its place among four. Rows of
/// J are stored in an order that makes those 32 consecutive spins, whose bits are then one word.
constexpr int stored_row(int spin_in_tile) {
  return (8 * (spin_in_tile % 32 / 2)) + (2 * (spin_in_tile / 32)) + (spin_in_tile % 2);
}

/// A plane of J times a plane of the drive, or both planes of a rounded one. The sums so far are multiplied by
/// `rescale` first, which weights the planes by Horner's rule.
struct Pass {
  std::uint8_t coupling_plane = 0;
  std::uint8_t drive_plane = 0;
  std::int8_t rescale = 1;
};

/// A row of J is `scale` times its stored integers, and adds up to `sum`.
struct Row {
  float scale = 0;
  float sum = 0;
};

struct Operands {
  const std::uint8_t* couplings = nullptr;  ///< [tile][plane][chunk][128 spins of k][stored row][16 bytes]
  const Row* rows = nullptr;
  /// [copy][consumer][plane][chunk][128 spins of k][replica][16 bytes]. A rounded drive's planes alternate by chunk.
  std::uint8_t* drives = nullptr;
  unsigned* arrivals = nullptr;  ///< For each consumer, the warps that have published a step. Zero at launch.
  int tiles = 0;
  int chunks = 0;
  int coupling_planes = 0;
  int drive_planes = 0;
  int passes = 0;
  /// Every pair is coupled by 1 or -1. J is then all ones, less the identity and twice the one plane that is stored.
  bool complete = false;
  /// The planes of J below those of the other passes. If there are any, the last pass takes one of them, at the weight
  /// of the plane above them all: the highest in every second step, the next in every fourth, and so on. On average
  /// each then has its own weight, as in a binary rate multiplier.
  int dithered_planes = 0;
  float last_weight = 1;  ///< Of the last pass, which Horner's rule leaves to be applied.
  std::array<Pass, std::size_t{most_coupling_planes} * position_planes> pass{};
};

struct Job {
  Schedule schedule;  ///< With no steps, the launch only publishes the drive of the positions.
  int copy = 0;       ///< Which copy of the drive is current. Step i writes copy + i + 1, modulo 2.
  EnergyTally tally;  ///< If set, the launch takes the energies of the current drive and moves nothing.
};

/// With more than one step, all blocks of a team wait for each other, so `operands.tiles` must not exceed
/// `multiprocessors`.
void launch(const Operands& operands, const DeviceState& state, const Job& job, int multiprocessors,
            cudaStream_t stream);

}  // namespace libgpu::ising::planes
