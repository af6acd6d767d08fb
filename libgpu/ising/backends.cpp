// Checks that a population can fit, and hands it to its backend.
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/ensemble.hpp"

namespace libgpu::ising {
namespace {

/// In floating point and before any allocation, so that no later product of sizes can overflow.
void check_room(const Context& context, const Model& model, Index replicas, double bytes_each) {
  const double state = bytes_each * static_cast<double>(replicas) * static_cast<double>(model.spins());
  const std::string purpose = fmt::format("{} replicas of {} variables", replicas, model.spins());
  if (state > static_cast<double>(context.device().memory)) {
    fail(Status::out_of_memory, "not enough memory on {} for {}: {} needed", context.device().id, purpose,
         format_bytes(state));
  }
  require_host_memory((context.backend() == Backend::cpu ? state : 0) + (128 * static_cast<double>(replicas)), purpose);
}

}  // namespace

std::unique_ptr<Ensemble> make_ensemble(Context& context, const Model& model, const EnsembleShape& shape) {
  check_room(context, model, shape.replicas, (shape.drive == Drive::rounded ? 3 : 2) * sizeof(float));
  return (context.backend() == Backend::cpu ? make_cpu_ensemble : make_cuda_ensemble)(context, model, shape);
}

bool has_unit_couplings(const Model& model) {
  double magnitudes = 0;
  for (const Couplings::Row& row : model.couplings().summary().rows) magnitudes += row.magnitudes / model.unit();
  constexpr double most_copies = 4;  // Of a coupling, on average.
  return model.integral() && !model.has_fields() && model.largest_row_sum() < 0xffff &&
         magnitudes <= most_copies * 2 * static_cast<double>(model.couplings().pairs());
}

std::unique_ptr<Annealer> make_annealer(Context& context, const Model& model, Index replicas, Residence residence) {
  const bool on_host = context.backend() == Backend::cpu;
  check_room(context, model, replicas, on_host ? 2 : 0.25);
  return on_host ? make_cpu_annealer(context, model, replicas)
                 : make_cuda_annealer(context, model, replicas, residence);
}

}  // namespace libgpu::ising
