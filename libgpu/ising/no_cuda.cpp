// Stands in for cuda/ in a build without CUDA, where no context has that backend.
#include "libgpu/core/error.hpp"
#include "libgpu/ising/ensemble.hpp"

namespace libgpu::ising {

std::unique_ptr<Ensemble> make_cuda_ensemble(Context& /*context*/, const Model& /*model*/,
                                             const EnsembleShape& /*shape*/) {
  throw Error(Status::no_device, "this libgpu was built without a CUDA toolkit");
}

}  // namespace libgpu::ising
