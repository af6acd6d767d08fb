// Any small network, on the tiled kernel.
#include <fmt/core.h>

#include "libgpu/mlp/cuda/gpu_learner.hpp"
#include "libgpu/mlp/cuda/tiled/network.hpp"

namespace libgpu::mlp {
namespace {

class TiledLearner final : public GpuLearner {
 public:
  TiledLearner(cuda::Context& context, const Plan& plan, const State& state, const Examples& training)
      : GpuLearner(context, plan, state, training),
        workspace_(context, {plan.topology, plan.batch, context.multiprocessors()}),
        launcher_(context, 1),
        rules_(context.pool(), std::min(ceil_div(training.rows, plan.batch), most_steps), "the steps' coefficients") {}

  [[nodiscard]] const char* kernel() const override { return "cuda-tiled"; }

 private:
  /// In one launch.
  static constexpr Index most_steps = 4096;

  void queue_steps(Index count, float rate) override {
    tiled::Job job = workspace_.job();
    job.samples = {inputs_.data(), padded(plan_.topology.widths[0]), true, nullptr, nullptr, 0, goals_.view()};
    job.form = plan_.form;
    job.weights = weights_.data();
    job.first = first_.data();
    job.second = second_.data();
    job.rules = rules_.data();
    const Index steps = count / plan_.batch;
    for (Index first = 0; first < steps; first += most_steps) {
      std::vector<StepRule> rules(std::min(most_steps, steps - first));
      for (Index i = 0; i < std::ssize(rules); ++i) rules[i].layers = plan_.rule.stepper(rate, count_of(first + i));
      send<StepRule>(context_, rules_.data(), rules);
      job.steps = static_cast<int>(rules.size());
      job.picks = picks_.data() + (first * plan_.batch);
      job.results = losses_.data() + (first * plan_.batch);
      launcher_.queue({&job, 1});
    }
  }

  tiled::Workspace workspace_;
  tiled::Launcher launcher_;
  Buffer<StepRule> rules_;
};

}  // namespace

std::string obstacle_to_tiling(const cuda::Context& context, const Plan& plan) {
  if (!context.has_tensor_cores()) return "needs a GPU of sm_80 or later";
  if (plan.batch < 1 || !tiled::fits(plan.topology, plan.batch, plan.topology.size()))
    return fmt::format("takes at most {} hidden layers, and no network or batch this large", tiled::most_layers - 1);
  return "";
}

std::unique_ptr<Learner> make_tiled_learner(cuda::Context& context, const Plan& plan, const State& state,
                                            const Examples& training) {
  return std::make_unique<TiledLearner>(context, plan, state, training);
}

}  // namespace libgpu::mlp
