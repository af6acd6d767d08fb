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

/// A power of two, so that weights such as 0.75 stay exact.
float scale_of(const Hamiltonian& hamiltonian, Index row) {
  if (hamiltonian.integral()) return 1;
  const Couplings::Row& weights = hamiltonian.couplings().summary().rows[row];
  const double largest = std::max(-weights.lowest, weights.highest) / hamiltonian.unit();
  return std::ldexp(1.0F, std::ilogb(std::max(largest, 1e-30)) + 1 - fraction_bits);
}

class DeviceDigits {
 public:
  DeviceDigits(cuda::Context& context, const Hamiltonian& hamiltonian)
      : tiles_(ceil_div(hamiltonian.spins(), tile_spins)),
        digits_(coupling_digits(hamiltonian)),
        normalized_(!hamiltonian.integral()) {
    constexpr Index chunk_bytes = Index{tile_spins} * tile_spins;
    const Index digit_bytes = tiles_ * tiles_ * chunk_bytes;
    require_host_memory(static_cast<double>(digit_bytes) * digits_, "the couplings");
    std::vector<std::int8_t> bytes(digit_bytes * digits_);
    std::vector<float> scales(hamiltonian.spins());
    parallel_ranges(context.threads(), hamiltonian.spins(), tile_spins, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        scales[row] = scale_of(hamiltonian, row);
        const double per_unit = 1.0 / scales[row];
        std::int8_t* first = &bytes[(row / tile_spins * tiles_ * chunk_bytes) +
                                    (Index{stored_row(static_cast<int>(row % tile_spins))} * tile_spins)];
        hamiltonian.for_each_in_row(row, [&](Index column, double coupling) {
          const std::uint32_t all = digits_of(static_cast<std::int32_t>(nearest_integer(coupling * per_unit)));
          std::int8_t* to = first + (column / tile_spins * chunk_bytes) + (column % tile_spins);
          for (int digit = 0; digit < digits_; ++digit)
            to[digit * digit_bytes] = static_cast<std::int8_t>(all >> (8 * digit));
        });
      }
    });
    couplings_ = context.upload(bytes, "the couplings");
    scales_ = context.upload(scales, "the couplings");
  }

  [[nodiscard]] Matrix view() const { return {couplings_.data(), scales_.data(), tiles_, digits_, normalized_}; }

 private:
  Index tiles_;
  int digits_;
  bool normalized_;
  Buffer<std::int8_t> couplings_;
  Buffer<float> scales_;
};

class DigitEnsemble final : public DeviceEnsemble {
 public:
  DigitEnsemble(cuda::Context& context, const Hamiltonian& hamiltonian, Index replicas, Drive drive)
      : DeviceEnsemble(context, hamiltonian, replicas, drive, tile_replicas),
        matrix_(context, hamiltonian),
        drives_(context.pool(), 2 * round_up(state_.spins, tile_spins) * state_.stride * drive_digits(drive),
                "the replicas' spins") {
    const auto scope = context_.enter();
    context_.clear(drives_);
  }

  [[nodiscard]] std::string_view kernel() const override { return "cuda-dense-stepwise"; }

 private:
  void queue_steps(const Schedule& schedule) override {
    launch_publish(state_, drive_, drives_.data(), context_.stream());
    for_each_step(schedule, drives_, [&](const std::int8_t* drive, std::int8_t* next, const Schedule& step) {
      launch_step(matrix_.view(), state_, drive_, drive, next, step, context_.stream());
    });
  }

  void queue_energies(const EnergyTally& tally) override {
    launch_publish(state_, Drive::signs, drives_.data(), context_.stream());
    launch_energies(matrix_.view(), state_, drives_.data(), tally, context_.stream());
  }

  DeviceDigits matrix_;
  Buffer<std::int8_t> drives_;
};

}  // namespace
}  // namespace digits

int digit_passes(const Hamiltonian& hamiltonian, Drive drive) {
  const int digits_of_drive = digits::drive_digits(drive);
  const int lowest = digits::lowest_level(!hamiltonian.integral(), digits_of_drive);
  // Level i, below the lowest, has i + 1 products.
  return (digits::coupling_digits(hamiltonian) * digits_of_drive) - (lowest * (lowest + 1) / 2);
}

std::unique_ptr<Ensemble> make_digit_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                              Drive drive) {
  return std::make_unique<digits::DigitEnsemble>(context, hamiltonian, replicas, drive);
}

}  // namespace libgpu::ising
