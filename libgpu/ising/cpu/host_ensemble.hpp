// The state that the CPU kernels share.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "libgpu/core/buffer.hpp"
#include "libgpu/ising/ensemble.hpp"

namespace libgpu::ising {

/// Replicas are stored in groups of `lanes`, spin by spin with the group's replicas side by side. With one lane, each
/// replica's spins are simply consecutive.
class HostEnsemble : public Ensemble {
 public:
  void set_gains(std::span<const Gains> gains) final;
  void scatter(const Scatter& scatter, std::span<const std::int8_t> centre) final;
  void write(Coordinate coordinate, std::span<const float> values) final;
  void read(Coordinate coordinate, std::span<float> values) final;
  void set_pumps(float q) final;
  std::optional<Index> advance_until(const Schedule& schedule, double energy) final;
  std::vector<std::int8_t> spins(Index replica) final;

 protected:
  /// `rows` is the number of spins with the kernel's padding. Padding starts as zeros.
  HostEnsemble(Context& context, const Hamiltonian& hamiltonian, Index replicas, Drive drive, Index lanes, Index rows);

  [[nodiscard]] Index groups() const { return ceil_div(replicas_, lanes_); }
  [[nodiscard]] Index index_of(Index replica, Index spin) const {
    return ((((replica / lanes_) * rows_) + spin) * lanes_) + (replica % lanes_);
  }

  Context& context_;
  const Hamiltonian& hamiltonian_;
  Index replicas_;
  Drive drive_;
  Index lanes_;
  Index rows_;
  Buffer<float> x_;
  Buffer<float> y_;
  Buffer<float> q_;
  std::vector<Gains> gains_;
  /// Set when the positions change from outside, so that a kernel rebuilds what it derives from them.
  bool stale_ = true;

 private:
  [[nodiscard]] float* array_of(Coordinate coordinate) const {
    return std::array{&x_, &y_, &q_}.at(static_cast<int>(coordinate))->data();
  }
};

/// Replicas along the SIMD lanes.
std::unique_ptr<Ensemble> make_sparse_lane_ensemble(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                                    Drive drive);
/// The same for a dense matrix that multiplies positions.
std::unique_ptr<Ensemble> make_dense_lane_ensemble(Context& context, const Hamiltonian& hamiltonian, Index replicas);
/// A dense matrix that multiplies signs or rounded positions.
std::unique_ptr<Ensemble> make_flip_ensemble(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                             Drive drive);

}  // namespace libgpu::ising
