// Which CUDA kernel a model gets. The choice ignores the number of replicas, so that a replica's path does not depend
// on how many run beside it.
#include "libgpu/ising/cuda/device_ensemble.hpp"
#include "libgpu/ising/cuda/on_chip_kernel.hpp"
#include "libgpu/ising/cuda/plane_kernel.hpp"

namespace libgpu::ising {
namespace {

bool fits_on_chip(const Model& model, Drive drive) { return model.spins() <= on_chip::most_spins(drive); }

// Rough microseconds for a step of 1,024 replicas on an H100.

double sparse_cost(const Model& model, Drive drive) {
  const auto spins = static_cast<double>(model.spins());
  const auto entries = 2 * static_cast<double>(model.couplings().pairs());
  if (!fits_on_chip(model, drive)) return 3 + (spins * 6e-3) + (entries * 5e-4);
  // A larger graph leaves room for fewer replicas in a block, which then share each coupling less.
  return (spins * 5e-4) + (entries * (drive == Drive::signs ? 7e-5 : 14e-5) * std::max(1.0, spins / 3000));
}

double dense_cost(const Model& model, Drive drive, bool in_planes) {
  const auto spins = static_cast<double>(model.spins());
  const double rows = std::max(spins, 2048.0);
  if (!in_planes) return 5 + (spins * 4e-3) + (rows * spins * 6e-6 * digit_passes(model, drive));
  const auto depth = static_cast<double>(round_up(model.spins(), planes::chunk_spins));
  return (rows * 1.6e-3) + (rows * depth * 1.9e-7 * plane_passes(model, drive));
}

}  // namespace

std::unique_ptr<Ensemble> make_cuda_ensemble(Context& context, const Model& model, const EnsembleShape& shape) {
  cuda::Context& card = cuda::context_of(context);
  const auto [replicas, drive, layout] = shape;
  const bool in_planes = card.hopper_kernels() && planes_hold(model, drive);
  const bool dense = layout == Layout::automatic ? dense_cost(model, drive, in_planes) < sparse_cost(model, drive)
                                                 : layout == Layout::dense;
  if (dense && in_planes) return make_plane_ensemble(card, model, replicas, drive);
  if (dense) return make_digit_ensemble(card, model, replicas, drive);
  if (layout != Layout::sparse_in_memory && fits_on_chip(model, drive))
    return make_on_chip_ensemble(card, model, replicas, drive);
  return make_stepwise_ensemble(card, model, replicas, drive);
}

}  // namespace libgpu::ising
