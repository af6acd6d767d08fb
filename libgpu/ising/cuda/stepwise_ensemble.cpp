// Feeds the kernels of stepwise_kernels.cu.
#include "libgpu/core/host_memory.hpp"
#include "libgpu/ising/cuda/device_ensemble.hpp"

namespace libgpu::ising {
namespace {

class DeviceMatrix {
 public:
  DeviceMatrix(cuda::Context& context, const Model& model) : size_(round_up(model.spins(), DenseView::spin_granule)) {
    require_host_memory(static_cast<double>(size_ * size_) * sizeof(float), "the couplings");
    std::vector<float> matrix(size_ * size_);
    for (Index row = 0; row < model.spins(); ++row) {
      model.for_each_in_row(
          row, [&](Index column, double coupling) { matrix[(row * size_) + column] = static_cast<float>(coupling); });
    }
    couplings_ = context.upload(matrix, "the couplings");
  }
  [[nodiscard]] DenseView view() const { return {couplings_.data(), size_}; }

 private:
  Index size_;
  Buffer<float> couplings_;
};

template <class Matrix, class Value>
class StepwiseEnsemble final : public DeviceEnsemble {
 public:
  StepwiseEnsemble(cuda::Context& context, const Model& model, Index replicas, Drive drive, Matrix matrix,
                   std::string_view name)
      : DeviceEnsemble(context, model, replicas, drive, decltype(matrix.view())::replica_granule),
        matrix_(std::move(matrix)),
        name_(name),
        drives_(context.pool(), 2 * state_.spins * state_.stride, "the replicas' spins") {}

  [[nodiscard]] std::string_view kernel() const override { return name_; }

 private:
  void queue_steps(const Schedule& schedule) override {
    Value* drive = drives_.data();
    Value* next = drive + (drives_.size() / 2);
    launch_publish(state_, drive_, drive, context_.stream());
    for (Schedule step = schedule; step.first < schedule.first + schedule.count; ++step.first) {
      launch_step(matrix_.view(), state_, drive_, drive, next, step, context_.stream());
      std::swap(drive, next);
    }
  }

  void queue_energies(const EnergyTally& tally) override {
    auto* spins = reinterpret_cast<std::int8_t*>(drives_.data());
    launch_publish(state_, Drive::signs, spins, context_.stream());
    launch_energies(matrix_.view(), state_, spins, tally, context_.stream());
  }

  Matrix matrix_;
  std::string_view name_;
  Buffer<Value> drives_;
};

template <class Matrix>
std::unique_ptr<Ensemble> make_stepwise(cuda::Context& context, const Model& model, Index replicas, Drive drive,
                                        Matrix matrix, std::string_view name) {
  if (drive != Drive::positions) {
    return std::make_unique<StepwiseEnsemble<Matrix, std::int8_t>>(context, model, replicas, drive, std::move(matrix),
                                                                   name);
  }
  return std::make_unique<StepwiseEnsemble<Matrix, float>>(context, model, replicas, drive, std::move(matrix), name);
}

}  // namespace

std::unique_ptr<Ensemble> make_stepwise_sparse_ensemble(cuda::Context& context, const Model& model, Index replicas,
                                                        Drive drive) {
  return make_stepwise(context, model, replicas, drive, DeviceRows(context, SparseRows(model)), "cuda-sparse-stepwise");
}

std::unique_ptr<Ensemble> make_stepwise_dense_ensemble(cuda::Context& context, const Model& model, Index replicas,
                                                       Drive drive) {
  return make_stepwise(context, model, replicas, drive, DeviceMatrix(context, model), "cuda-dense-stepwise");
}

}  // namespace libgpu::ising
