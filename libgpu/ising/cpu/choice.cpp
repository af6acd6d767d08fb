// Which CPU kernel a Hamiltonian gets.
#include "libgpu/ising/cpu/host_ensemble.hpp"

namespace libgpu::ising {

std::unique_ptr<Ensemble> make_cpu_ensemble(Context& context, const Hamiltonian& hamiltonian,
                                            const EnsembleShape& shape) {
  // About a tenth of the spins flip in a step, so following flips pays at a much lower density than a full product.
  const double dense_from = shape.drive == Drive::positions ? 0.4 : 0.12;
  const bool dense = shape.layout == Layout::automatic
                         ? hamiltonian.spins() >= 64 && hamiltonian.couplings().density() > dense_from
                         : shape.layout == Layout::dense;
  if (!dense) return make_sparse_lane_ensemble(context, hamiltonian, shape.replicas, shape.drive);
  if (shape.drive != Drive::positions) return make_flip_ensemble(context, hamiltonian, shape.replicas, shape.drive);
  return make_dense_lane_ensemble(context, hamiltonian, shape.replicas);
}

}  // namespace libgpu::ising
