// Which CPU kernel a model gets.
#include "libgpu/ising/cpu/host_ensemble.hpp"

namespace libgpu::ising {

std::unique_ptr<Ensemble> make_cpu_ensemble(Context& context, const Model& model, const EnsembleShape& shape) {
  // About a tenth of the spins flip in a step, so following flips pays at a much lower density than a full product.
  const double dense_from = shape.drive == Drive::positions ? 0.4 : 0.12;
  const bool dense = shape.layout == Layout::automatic ? model.spins() >= 64 && model.couplings().density() > dense_from
                                                       : shape.layout == Layout::dense;
  if (!dense) return make_sparse_lane_ensemble(context, model, shape.replicas, shape.drive);
  if (shape.drive != Drive::positions) return make_flip_ensemble(context, model, shape.replicas, shape.drive);
  return make_dense_lane_ensemble(context, model, shape.replicas);
}

}  // namespace libgpu::ising
