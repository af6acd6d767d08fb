// Checks that a population can fit, and hands it to its backend.
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/ensemble.hpp"

namespace libgpu::ising {
namespace {

/// In floating point and before any allocation, so that no later product of sizes can overflow.
void check_room(const Context& context, const Hamiltonian& hamiltonian, Index replicas, double bytes_each) {
  const double state = bytes_each * static_cast<double>(replicas) * static_cast<double>(hamiltonian.spins());
  const std::string purpose = fmt::format("{} replicas of {} variables", replicas, hamiltonian.spins());
  if (state > static_cast<double>(context.device().memory)) {
    fail(Status::out_of_memory, "not enough memory on {} for {}: {} needed", context.device().id, purpose,
         format_bytes(state));
  }
  require_host_memory((context.backend() == Backend::cpu ? state : 0) + (128 * static_cast<double>(replicas)), purpose);
}

}  // namespace

std::unique_ptr<Ensemble> make_ensemble(Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape) {
  check_room(context, hamiltonian, shape.replicas, (shape.drive == Drive::rounded ? 3 : 2) * sizeof(float));
  return (context.backend() == Backend::cpu ? make_cpu_ensemble : make_cuda_ensemble)(context, hamiltonian, shape);
}

bool has_unit_couplings(const Hamiltonian& hamiltonian) {
  double magnitudes = 0;
  for (const Couplings::Row& row : hamiltonian.couplings().summary().rows)
    magnitudes += row.magnitudes / hamiltonian.unit();
  constexpr double most_copies = 4;  // Of a coupling, on average.
  return hamiltonian.integral() && !hamiltonian.has_fields() && hamiltonian.largest_row_sum() < 0xffff &&
         magnitudes <= most_copies * 2 * static_cast<double>(hamiltonian.couplings().pairs());
}

std::unique_ptr<Annealer> make_annealer(Context& context, const Hamiltonian& hamiltonian, Index replicas,
                                        Residence residence, Islands islands) {
  const bool on_host = context.backend() == Backend::cpu;
  check_room(context, hamiltonian, replicas, on_host ? 2 : 0.25);
  return on_host ? make_cpu_annealer(context, hamiltonian, replicas)
                 : make_cuda_annealer(context, hamiltonian, replicas, residence, islands);
}

}  // namespace libgpu::ising
