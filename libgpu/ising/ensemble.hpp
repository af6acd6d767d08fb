// The interface between the solver and its backends: many replicas of one model, moved together.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "libgpu/core/context.hpp"
#include "libgpu/core/pacer.hpp"
#include "libgpu/ising/model.hpp"
#include "libgpu/ising/rule.hpp"

namespace libgpu::ising {

enum class Coordinate : std::uint8_t { position, momentum };

/// A family of kernels. Anything but `automatic` is for tests, which hold each kernel to the reference on any problem.
enum class Layout : std::uint8_t { automatic, dense, sparse, sparse_in_memory };

struct EnsembleShape {
  Index replicas = 1;
  Drive drive = Drive::signs;
  Layout layout = Layout::automatic;
};

/// Borrows its context and model. Every call returns when its work is done.
class Ensemble {
 public:
  Ensemble() = default;
  Ensemble(const Ensemble&) = delete;
  Ensemble& operator=(const Ensemble&) = delete;
  virtual ~Ensemble() = default;

  [[nodiscard]] virtual std::string_view kernel() const = 0;

  /// One for each replica.
  virtual void set_gains(std::span<const Gains> gains) = 0;
  /// `centre` is empty, or the spins to start near.
  virtual void scatter(const Scatter& scatter, std::span<const std::int8_t> centre) = 0;
  /// Values go replica by replica.
  virtual void write(Coordinate coordinate, std::span<const float> values) = 0;
  virtual void read(Coordinate coordinate, std::span<float> values) = 0;

  /// The result does not depend on how a run is cut into calls.
  virtual void advance(const Schedule& schedule) = 0;

  /// The model's energy of each replica's spins, in the kernel's own precision: for ranking, never for reporting.
  virtual std::vector<double> energies() = 0;
  virtual std::vector<std::int8_t> spins(Index replica) = 0;
};

/// Runs the next piece, which ends at step `stop` at the latest, and moves `schedule.first` past it.
inline void advance_a_piece(Pacer& pacer, Ensemble& ensemble, Schedule& schedule, Index stop,
                            double seconds = Pacer::longest_piece) {
  const auto piece = [&](Index steps) {
    schedule.count = steps;
    ensemble.advance(schedule);
  };
  schedule.first += pacer.run(stop - schedule.first, piece, seconds);
}

/// Picks the backend from the context, and the kernel from the model. The model has at least one spin.
std::unique_ptr<Ensemble> make_ensemble(Context& context, const Model& model, const EnsembleShape& shape);

// Each backend's choice of kernel.
std::unique_ptr<Ensemble> make_cpu_ensemble(Context& context, const Model& model, const EnsembleShape& shape);
std::unique_ptr<Ensemble> make_cuda_ensemble(Context& context, const Model& model, const EnsembleShape& shape);

}  // namespace libgpu::ising
