// Feeds the kernels of stepwise_kernels.cu.
#include "libgpu/ising/cuda/device_ensemble.hpp"

namespace libgpu::ising {
namespace {

template <class Value>
class StepwiseEnsemble final : public DeviceEnsemble {
 public:
  StepwiseEnsemble(cuda::Context& context, const Hamiltonian& hamiltonian, const EnsembleShape& shape)
      : DeviceEnsemble(context, hamiltonian, shape, SparseView::replica_granule),
        matrix_(context, SparseRows(hamiltonian)),
        drives_(context.pool(), 2 * state_.spins * state_.stride, "the replicas' spins") {}

  [[nodiscard]] std::string_view kernel() const override { return "cuda-sparse-stepwise"; }

 private:
  void queue_steps(const Schedule& schedule) override {
    launch_publish(state_, drive_, drives_.data(), context_.stream());
    for_each_step(schedule, drives_, [&](const Value* drive, Value* next, const Schedule& step) {
      launch_step(matrix_.view(), state_, drive_, drive, next, step, context_.stream());
    });
  }

  void queue_energies(const EnergyTally& tally) override {
    auto* spins = reinterpret_cast<std::int8_t*>(drives_.data());
    launch_publish(state_, Drive::signs, spins, context_.stream());
    launch_energies(matrix_.view(), state_, spins, tally, context_.stream());
  }

  DeviceRows matrix_;
  Buffer<Value> drives_;
};

}  // namespace

std::unique_ptr<Ensemble> make_stepwise_ensemble(cuda::Context& context, const Hamiltonian& hamiltonian,
                                                 const EnsembleShape& shape) {
  if (shape.drive == Drive::positions) return std::make_unique<StepwiseEnsemble<float>>(context, hamiltonian, shape);
  return std::make_unique<StepwiseEnsemble<std::int8_t>>(context, hamiltonian, shape);
}

}  // namespace libgpu::ising
