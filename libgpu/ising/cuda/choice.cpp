// Which CUDA kernel a Hamiltonian gets. The choice ignores the number of replicas, so that a replica's path does not
// depend on how many run beside it.
#include "libgpu/ising/cuda/device_ensemble.hpp"
#include "libgpu/ising/cuda/on_chip_kernel.hpp"
#include "libgpu/ising/cuda/plane_kernel.hpp"

namespace libgpu::ising {
namespace {

bool fits_on_chip(const Hamiltonian& hamiltonian, Drive drive) {
  return hamiltonian.spins() <= on_chip::most_spins(drive);
}

// Rough microseconds for a step of 1,024 replicas on an H100.

double sparse_cost(const Hamiltonian& hamiltonian, Drive drive) {
  const auto spins = static_cast<double>(hamiltonian.spins());
  const auto entries = 2 * static_cast<double>(hamiltonian.couplings().pairs());
  if (!fits_on_chip(hamiltonian, drive)) return 3 + (spins * 6e-3) + (entries * 5e-4);
  // A larger graph leaves room for fewer replicas in a block, which then share each coupling less.
  return (spins * 5e-4) + (entries * (drive == Drive::signs ? 7e-5 : 14e-5) * std::max(1.0, spins / 3000));
}

double dense_cost(const Hamiltonian& hamiltonian, Drive drive, bool in_planes) {
  const auto spins = static_cast<double>(hamiltonian.spins());
  const double rows = std::max(spins, 2048.0);
  if (!in_planes) return 5 + (spins * 4e-3) + (rows * spins * 6e-6 * digit_passes(hamiltonian, drive));
  const auto depth = static_cast<double>(round_up(hamiltonian.spins(), planes::chunk_spins));
  return (rows * 1.6e-3) + (rows * depth * 1.9e-7 * plane_passes(hamiltonian, drive));
}

}  // namespace

std::unique_ptr<Ensemble> make_cuda_ensemble(Context& context, const Hamiltonian& hamiltonian,
                                             const EnsembleShape& shape) {
  cuda::Context& gpu = cuda::context_of(context);
  const auto [replicas, drive, layout] = shape;
  const bool in_planes = gpu.hopper_kernels() && planes_hold(hamiltonian, drive);
  const bool dense = layout == Layout::automatic
                         ? dense_cost(hamiltonian, drive, in_planes) < sparse_cost(hamiltonian, drive)
                         : layout == Layout::dense;
  if (dense && in_planes) return make_plane_ensemble(gpu, hamiltonian, replicas, drive);
  if (dense) return make_digit_ensemble(gpu, hamiltonian, replicas, drive);
  if (layout != Layout::sparse_in_memory && fits_on_chip(hamiltonian, drive))
    return make_on_chip_ensemble(gpu, hamiltonian, replicas, drive);
  return make_stepwise_ensemble(gpu, hamiltonian, replicas, drive);
}

}  // namespace libgpu::ising
