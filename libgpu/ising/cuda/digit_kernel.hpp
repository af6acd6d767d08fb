// The portable dense kernel, by the Ozaki scheme: J and the drive are cut into signed bytes, which any GPU's tensor
// cores multiply exactly.
#pragma once

#include <cstdint>

#include "libgpu/ising/cuda/device_state.hpp"

namespace libgpu::ising::digits {

/// A warp's share of the state. It takes the columns of J in chunks of `tile_spins` too.
constexpr int tile_spins = 64;
constexpr int tile_replicas = 32;

/// The kernel takes two chunks at a time.
GPU_HOST_DEVICE constexpr Index chunks_for(Index spins) { return round_up(ceil_div(spins, tile_spins), 2); }

/// Positions, and the real weights of a row, are rounded to integers of up to 2^22, which take three digits.
constexpr int fraction_bits = 22;
constexpr int fraction_digits = 3;

/// Byte i of the result, from -128 to 127, is the digit of 256^i. `value` is at most 2^30 in magnitude.
GPU_HOST_DEVICE constexpr std::uint32_t digits_of(std::int32_t value) {
  constexpr std::uint32_t bias = 0x80808080;
  return (static_cast<std::uint32_t>(value) + bias) ^ bias;
}

GPU_HOST_DEVICE constexpr int drive_digits(Drive drive) { return drive == Drive::positions ? fraction_digits : 1; }

/// The product of digits i and j has level i + j. Where every row fills its digits, those of a level under this one
/// are below float32's rounding, and are left out.
GPU_HOST_DEVICE constexpr int lowest_level(bool normalized, int digits_of_drive) {
  return normalized ? digits_of_drive - 1 : 0;
}

/// Where a tile keeps its row. In this order a thread's sums are those of 16 adjacent spins.
constexpr int stored_row(int row) { return (row % 16 / 2 * 8) + (row / 16 * 2) + (row % 2); }

struct Matrix {
  /// [digit][tile][chunk][stored row][column], padded with zeros.
  const std::int8_t* couplings = nullptr;
  const float* scales = nullptr;  ///< What 1 stands for in each row.
  int digits = 1;
  bool normalized = false;  ///< Whether every row fills its digits.
};

/// Positions are stored in digits, and other drives in two bits a spin.
GPU_HOST_DEVICE constexpr Index drive_bytes(const DeviceState& state, Drive kind) {
  const Index values = chunks_for(state.spins) * tile_spins * state.stride;
  return kind == Drive::positions ? values * fraction_digits : values / 4;
}

void launch_publish(const DeviceState& state, Drive kind, std::int8_t* drive, cudaStream_t stream);
/// The schedule's first step. It reads `drive` and writes `next`, so all spins move at once.
void launch_step(const Matrix& matrix, const DeviceState& state, Drive kind, const std::int8_t* drive,
                 std::int8_t* next, const Schedule& schedule, cudaStream_t stream);
void launch_energies(const Matrix& matrix, const DeviceState& state, const std::int8_t* spins, const EnergyTally& tally,
                     cudaStream_t stream);

}  // namespace libgpu::ising::digits
