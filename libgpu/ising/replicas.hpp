// Direct control of the replicas, for callers who run the search themselves.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "libgpu/core/pacer.hpp"
#include "libgpu/core/progress.hpp"
#include "libgpu/ising/ensemble.hpp"
#include "libgpu/ising/tuning.hpp"

namespace libgpu::ising {

/// Starts scattered from the seed. Borrows its context and problem.
class Replicas {
 public:
  Replicas(Context& context, const Problem& problem, const Settings& settings);

  [[nodiscard]] Index count() const { return count_; }
  [[nodiscard]] Index steps() const { return steps_; }
  [[nodiscard]] const Hamiltonian& hamiltonian() const { return hamiltonian_; }
  [[nodiscard]] const Tuning& tuning() const { return tuning_; }
  [[nodiscard]] Ensemble& ensemble() { return *ensemble_; }

  /// Takes the pump from 0 to 1, from the present state. Throws `cancelled`, leaving the state where it got to.
  void run(const ProgressCallback& progress);
  /// `values` holds each replica's variables in turn.
  void write(Coordinate coordinate, std::span<const float> values);
  void read(Coordinate coordinate, std::span<float> values);
  [[nodiscard]] Assignment assignment(Index replica);
  /// Of each replica's spins, from the original coefficients.
  void objectives(std::span<double> objectives);

 private:
  void check_length(std::size_t length) const;

  Context& context_;
  const Problem& problem_;
  Hamiltonian hamiltonian_;
  Tuning tuning_;
  Index count_;
  Index steps_;
  std::unique_ptr<Ensemble> ensemble_;
  Pacer pacer_;
};

}  // namespace libgpu::ising
