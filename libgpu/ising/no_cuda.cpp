// Stands in for cuda/ in a build without CUDA, where no context has that backend.
#include "libgpu/core/error.hpp"
#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/ensemble.hpp"

namespace libgpu::ising {
namespace {

[[noreturn]] void refuse_cuda() { throw Error(Status::no_device, "this libgpu was built without a CUDA toolkit"); }

}  // namespace

std::unique_ptr<Ensemble> make_cuda_ensemble(Context& /*context*/, const Hamiltonian& /*hamiltonian*/,
                                             const EnsembleShape& /*shape*/) {
  refuse_cuda();
}

std::unique_ptr<Annealer> make_cuda_annealer(Context& /*context*/, const Hamiltonian& /*hamiltonian*/,
                                             Index /*replicas*/, Residence /*residence*/) {
  refuse_cuda();
}

}  // namespace libgpu::ising
