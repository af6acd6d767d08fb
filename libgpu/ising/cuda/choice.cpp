// Which CUDA kernel a Hamiltonian gets. The choice ignores the number of replicas, so that a replica's path does not
// depend on how many run beside it.
#include "libgpu/ising/cuda/device_ensemble.hpp"
#include "libgpu/ising/cuda/dither.hpp"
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

double digit_cost(const Hamiltonian& hamiltonian, const EnsembleShape& shape) {
  const auto spins = static_cast<double>(hamiltonian.spins());
  return 3 + (spins * 3e-3) + (std::max(spins, 2048.0) * spins * 2.5e-6 * digit_passes(hamiltonian, shape));
}

double plane_cost(const Hamiltonian& hamiltonian, const EnsembleShape& shape) {
  const double rows = std::max(static_cast<double>(hamiltonian.spins()), 2048.0);
  const auto depth = static_cast<double>(round_up(hamiltonian.spins(), planes::chunk_spins));
  return (rows * 1.6e-3) + (rows * depth * 1.9e-7 * plane_passes(hamiltonian, shape));
}

}  // namespace

std::unique_ptr<Ensemble> make_cuda_ensemble(Context& context, const Hamiltonian& hamiltonian,
                                             const EnsembleShape& shape) {
  cuda::Context& gpu = cuda::context_of(context);
  const Drive drive = shape.drive;
  const Layout layout = shape.layout;
  EnsembleShape dense = shape;
  dense.dithered = shape.dithered && suits_dithering(hamiltonian, drive);
  const double in_digits = digit_cost(hamiltonian, dense);
  const double in_planes =
      gpu.hopper_kernels() && planes_hold(hamiltonian, drive) ? plane_cost(hamiltonian, dense) : HUGE_VAL;
  if (layout == Layout::dense)
    return (in_planes < HUGE_VAL ? make_plane_ensemble : make_digit_ensemble)(gpu, hamiltonian, dense);
  if (layout == Layout::automatic && std::min(in_digits, in_planes) < sparse_cost(hamiltonian, drive))
    return (in_planes < in_digits ? make_plane_ensemble : make_digit_ensemble)(gpu, hamiltonian, dense);
  if (layout != Layout::sparse_in_memory && fits_on_chip(hamiltonian, drive))
    return make_on_chip_ensemble(gpu, hamiltonian, shape);
  return make_stepwise_ensemble(gpu, hamiltonian, shape);
}

}  // namespace libgpu::ising
