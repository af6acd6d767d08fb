// The state that the CUDA kernels share.
#pragma once

#include <array>
#include <memory>
#include <utility>

#include "libgpu/cuda/context.hpp"
#include "libgpu/ising/cuda/device_state.hpp"
#include "libgpu/ising/cuda/stepwise_kernels.hpp"
#include "libgpu/ising/ensemble.hpp"

namespace libgpu::ising {

/// The largest power of two at which no energy can overflow 64 bits.
float energy_scale(const Hamiltonian& hamiltonian);
/// The highest integer tally that stands for an energy as low as this.
long long tallied(double energy, float scale);

class DeviceEnsemble : public Ensemble {
 public:
  void set_gains(std::span<const Gains> gains) final;
  void scatter(const Scatter& scatter, std::span<const std::int8_t> centre) final;
  void write(Coordinate coordinate, std::span<const float> values) final;
  void read(Coordinate coordinate, std::span<float> values) final;
  void set_pumps(float q) final;
  void advance(const Schedule& schedule) final;
  std::optional<Index> advance_until(const Schedule& schedule, double energy) final;
  std::vector<double> energies() final;
  std::vector<std::int8_t> spins(Index replica) final;

 protected:
  /// The kernel takes replicas in multiples of `granule`.
  DeviceEnsemble(cuda::Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape, Index granule);

  // Both queue their work on the context's stream, with the GPU current.
  virtual void queue_steps(const Schedule& schedule) = 0;
  virtual void queue_energies(const EnergyTally& tally) = 0;

  cuda::Context& context_;
  Drive drive_;
  DeviceState state_;

 private:
  [[nodiscard]] float* array_of(Coordinate coordinate) const {
    return std::array{state_.x, state_.y, state_.q}.at(static_cast<int>(coordinate));
  }
  void read_replicas(const float* first, Index replicas, std::span<float> values);
  EnergyTally queue_tally();
  /// With a target, it also looks for that.
  void queue_run(const Schedule& schedule, std::optional<double> target);

  Index replicas_;
  Islands islands_;
  float energy_scale_;
  Buffer<float> x_;
  Buffer<float> y_;
  Buffer<float> q_;
  Buffer<long long> reached_;
  Buffer<Gains> gains_;
  Buffer<float> fields_;
  Buffer<unsigned long long> totals_;
};

/// Calls launch(drive, next, step) for kernels that take one launch a step. The halves of `drives` take turns to be
/// read and written, and the first step reads the first.
template <class Value, class Launch>
void for_each_step(const Schedule& schedule, Buffer<Value>& drives, const Launch& launch) {
  Value* drive = drives.data();
  Value* next = drive + (drives.size() / 2);
  for (Schedule step = schedule; step.first < schedule.first + schedule.count; ++step.first) {
    launch(drive, next, step);
    std::swap(drive, next);
  }
}

/// J by rows on the GPU.
class DeviceRows {
 public:
  DeviceRows(cuda::Context& context, const SparseRows& rows);
  [[nodiscard]] SparseView view() const { return {starts_.data(), columns_.data(), weights_.data()}; }

 private:
  Buffer<Index> starts_;
  Buffer<std::int32_t> columns_;
  Buffer<float> weights_;
};

/// For sparse couplings of any size.
std::unique_ptr<Ensemble> make_stepwise_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                                 const EnsembleShape& shape);
/// For no more spins than on_chip::most_spins allows the drive.
std::unique_ptr<Ensemble> make_on_chip_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                                const EnsembleShape& shape);

// The dense ensembles dither whenever the shape says so.

/// Needs Hopper.
std::unique_ptr<Ensemble> make_plane_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                              const EnsembleShape& shape);
/// About how many 1-bit products a step of that ensemble takes.
int plane_passes(const Hamiltonian& hamiltonian, const EnsembleShape& shape);
/// False for integer weights that it would have to round to keep its sums in 32 bits.
bool planes_hold(const Hamiltonian& hamiltonian, Drive drive);
/// For dense couplings on any GPU.
std::unique_ptr<Ensemble> make_digit_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                              const EnsembleShape& shape);
/// How many 8-bit products a step of that ensemble takes.
int digit_passes(const Hamiltonian& hamiltonian, const EnsembleShape& shape);

}  // namespace libgpu::ising
