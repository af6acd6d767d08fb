#include "libgpu/ising/ensemble.hpp"

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu::ising {

std::unique_ptr<Ensemble> make_ensemble(Context& context, const Model& model, const EnsembleShape& shape) {
  // Checked in floating point and before any allocation, so that no later product of sizes can overflow.
  const double state = 2.0 * sizeof(float) * static_cast<double>(shape.replicas) * static_cast<double>(model.spins());
  const std::string purpose = fmt::format("{} replicas of {} variables", shape.replicas, model.spins());
  if (state > static_cast<double>(context.device().memory)) {
    fail(Status::out_of_memory, "not enough memory on {} for {}: {} needed", context.device().id, purpose,
         format_bytes(state));
  }
  const bool on_host = context.backend() == Backend::cpu;
  require_host_memory((on_host ? state : 0) + (64 * static_cast<double>(shape.replicas)), purpose);
  return on_host ? make_cpu_ensemble(context, model, shape) : make_cuda_ensemble(context, model, shape);
}

}  // namespace libgpu::ising
