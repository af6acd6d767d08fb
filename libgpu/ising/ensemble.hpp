// The interface between the solver and its backends' bifurcation kernels: many replicas of one Hamiltonian, moved
// together.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/ising/hamiltonian.hpp"
#include "libgpu/ising/population.hpp"

namespace libgpu::ising {

/// Only a rounded drive has pumps.
enum class Coordinate : std::uint8_t { position, momentum, pump };

/// A family of kernels. Anything but `automatic` is for tests, which hold each kernel to the reference on any problem.
enum class Layout : std::uint8_t { automatic, dense, sparse, sparse_in_memory };

struct EnsembleShape {
  Index replicas = 1;
  Drive drive = Drive::signs;
  Layout layout = Layout::automatic;
  /// Whether a step may take weights of about 8 bits, whose mean over the steps is finer. Energies never do.
  bool dithered = false;
  Islands islands{};  ///< On a GPU only.
};

class Ensemble : public Population {
 public:
  /// One for each replica.
  virtual void set_gains(std::span<const Gains> gains) = 0;
  /// `centre` is empty, or the spins to start near.
  virtual void scatter(const Scatter& scatter, std::span<const std::int8_t> centre) = 0;
  /// Values go replica by replica.
  virtual void write(Coordinate coordinate, std::span<const float> values) = 0;
  virtual void read(Coordinate coordinate, std::span<float> values) = 0;
  /// Sets every spin's q, if it has one.
  virtual void set_pumps(float q) = 0;
};

/// Picks the backend from the context, and the kernel from the Hamiltonian. The Hamiltonian has at least one spin.
std::unique_ptr<Ensemble> make_ensemble(Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape);

// Each backend's choice of kernel.
std::unique_ptr<Ensemble> make_cpu_ensemble(Context& context, const Hamiltonian& hamiltonian,
                                            const EnsembleShape& shape);
std::unique_ptr<Ensemble> make_cuda_ensemble(Context& context, const Hamiltonian& hamiltonian,
                                             const EnsembleShape& shape);

}  // namespace libgpu::ising
