// Stands in for cuda/ in a build without CUDA, where no context has that backend.
#include "libgpu/core/error.hpp"
#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/ensemble.hpp"
#include "libgpu/ising/spectrum.hpp"
#include "libgpu/ising/walkers.hpp"

namespace libgpu::ising {
namespace {

[[noreturn]] void refuse_cuda() { throw Error(Status::no_device, "this libgpu was built without a CUDA toolkit"); }

}  // namespace

std::unique_ptr<Ensemble> make_cuda_ensemble(Context& /*context*/, const Hamiltonian& /*hamiltonian*/,
                                             const EnsembleShape& /*shape*/) {
  refuse_cuda();
}

std::unique_ptr<Annealer> make_cuda_annealer(Context& /*context*/, const Hamiltonian& /*hamiltonian*/,
                                             Index /*replicas*/, Residence /*residence*/, Islands /*islands*/) {
  refuse_cuda();
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::vector<double> cuda_lanczos(Context& /*context*/, const Hamiltonian& /*hamiltonian*/, std::vector<float> /*start*/,
                                 int /*iterations*/) {
  refuse_cuda();
}

std::unique_ptr<Walkers> make_cuda_walkers(Context& /*context*/, const Hamiltonian& /*hamiltonian*/,
                                           const IntegerModel& /*model*/, Index /*replicas*/) {
  refuse_cuda();
}

}  // namespace libgpu::ising
