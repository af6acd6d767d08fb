// Cuts J into the digits of digit_kernel.cu, and feeds that kernel.
#include <algorithm>
#include <bit>
#include <cmath>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/cuda/device_ensemble.hpp"
#include "libgpu/ising/cuda/digit_kernel.hpp"

namespace libgpu::ising {
namespace digits {
namespace {

int coupling_digits(const Hamiltonian& hamiltonian) {
  if (!hamiltonian.integral()) return fraction_digits;
  // Digits reach further below zero than above it, so the positive number is the wider.
  const std::uint32_t widest = digits_of(static_cast<std::int32_t>(hamiltonian.largest()));
  return static_cast<int>(ceil_div(std::bit_width(widest | 1U), 8));
}

double largest_in_row(const Hamiltonian& hamiltonian, Index row) {
  const Couplings::Row& weights = hamiltonian.couplings().summary().rows[row];
  return std::max(std::max(-weights.lowest, weights.highest) / hamiltonian.unit(), 1e-30);
}

/// A power of two, so that weights such as 0.75 stay exact.
float scale_of(const Hamiltonian& hamiltonian, Index row) {
  return hamiltonian.integral() ? 1
                                : std::ldexp(1.0F, std::ilogb(largest_in_row(hamiltonian, row)) + 1 - fraction_bits);
}

std::uint32_t cut_into_digits(Index /*row*/, Index /*column*/, double value) {
  return digits_of(static_cast<std::int32_t>(nearest_integer(value)));
}

/// Dithered steps take turns with so many roundings of J to a byte, whose mean has two more bits.
constexpr int roundings = 4;

float dithered_scale_of(const Hamiltonian& hamiltonian, Index row) {
  return static_cast<float>(largest_in_row(hamiltonian, row) / 127);
}

/// Each weight has a phase of its own, so that no rounding lowers them all.
std::uint32_t cut_into_roundings(Index row, Index column, double value) {
  const auto quarters = static_cast<std::int32_t>(nearest_integer(roundings * value));
  const auto phase = static_cast<int>((static_cast<std::uint32_t>((row + 1) * (column + 1)) * 0x9e3779b1U) >> 30);
  std::uint32_t bytes = 0;
  for (int turn = 0; turn < roundings; ++turn)
    bytes |= std::uint32_t{static_cast<std::uint8_t>((quarters + ((turn + phase) % roundings)) >> 2)} << (8 * turn);
  return bytes;
}

/// J on the GPU, as some bytes for each weight.
class DeviceBytes {
 public:
  /// Byte i of cut(row, column, coupling / scale(row)) goes to layer i.
  template <class Scale, class Cut>
  DeviceBytes(cuda::Context& context, const Hamiltonian& hamiltonian, int layers, const Scale& scale, const Cut& cut) {
    const Index tile_bytes = chunks_for(hamiltonian.spins()) * chunk_bytes;
    layer_bytes_ = ceil_div(hamiltonian.spins(), tile_spins) * tile_bytes;
    require_host_memory(static_cast<double>(layer_bytes_) * layers, "the couplings");
    std::vector<std::int8_t> bytes(layer_bytes_ * layers);
    std::vector<float> scales(hamiltonian.spins());
    parallel_ranges(context.threads(), hamiltonian.spins(), tile_spins, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        scales[row] = scale(hamiltonian, row);
        const double per_unit = 1.0 / scales[row];
        std::int8_t* first = &bytes[(row / tile_spins * tile_bytes) +
                                    (Index{stored_row(static_cast<int>(row % tile_spins))} * tile_spins)];
        hamiltonian.for_each_in_row(row, [&](Index column, double coupling) {
          const std::uint32_t all = cut(row, column, coupling * per_unit);
          std::int8_t* to = first + (column / tile_spins * chunk_bytes) + (column % tile_spins);
          for (int layer = 0; layer < layers; ++layer)
            to[layer * layer_bytes_] = static_cast<std::int8_t>(all >> (8 * layer));
        });
      }
    });
    couplings_ = context.upload(bytes, "the couplings");
    scales_ = context.upload(scales, "the couplings");
  }

  [[nodiscard]] Matrix view(Index first_layer, int digits, bool normalized) const {
    return {couplings_.data() + (first_layer * layer_bytes_), scales_.data(), digits, normalized};
  }

 private:
  static constexpr Index chunk_bytes = Index{tile_spins} * tile_spins;

  Index layer_bytes_;
  Buffer<std::int8_t> couplings_;
  Buffer<float> scales_;
};

class DigitEnsemble final : public DeviceEnsemble {
 public:
  DigitEnsemble(cuda::Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape)
      : DeviceEnsemble(context, hamiltonian, shape, tile_replicas),
        digits_(context, hamiltonian, coupling_digits(hamiltonian), scale_of, cut_into_digits),
        whole_(digits_.view(0, coupling_digits(hamiltonian), !hamiltonian.integral())),
        drives_(context.pool(), 2 * drive_bytes(state_, drive_), "the replicas' spins") {
    if (shape.dithered) roundings_.emplace(context, hamiltonian, roundings, dithered_scale_of, cut_into_roundings);
    const auto scope = context_.enter();
    context_.clear(drives_);
  }

  [[nodiscard]] std::string_view kernel() const override { return "cuda-dense-stepwise"; }

 private:
  void queue_steps(const Schedule& schedule) override {
    launch_publish(state_, drive_, drives_.data(), context_.stream());
    for_each_step(schedule, drives_, [&](const std::int8_t* drive, std::int8_t* next, const Schedule& step) {
      launch_step(roundings_ ? roundings_->view(step.first % roundings, 1, false) : whole_, state_, drive_, drive, next,
                  step, context_.stream());
    });
  }

  void queue_energies(const EnergyTally& tally) override {
    launch_publish(state_, Drive::signs, drives_.data(), context_.stream());
    launch_energies(whole_, state_, drives_.data(), tally, context_.stream());
  }

  DeviceBytes digits_;
  Matrix whole_;
  std::optional<DeviceBytes> roundings_;
  Buffer<std::int8_t> drives_;
};

}  // namespace
}  // namespace digits

int digit_passes(const Hamiltonian& hamiltonian, const EnsembleShape& shape) {
  if (shape.dithered) return 1;
  const int digits_of_drive = digits::drive_digits(shape.drive);
  const int lowest = digits::lowest_level(!hamiltonian.integral(), digits_of_drive);
  // Level i, below the lowest, has i + 1 products.
  return (digits::coupling_digits(hamiltonian) * digits_of_drive) - (lowest * (lowest + 1) / 2);
}

std::unique_ptr<Ensemble> make_digit_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                              const EnsembleShape& shape) {
  return std::make_unique<digits::DigitEnsemble>(context, hamiltonian, shape);
}

}  // namespace libgpu::ising
