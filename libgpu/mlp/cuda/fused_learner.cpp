// Small batches with one hidden layer, on the persistent kernel.
#include "libgpu/mlp/cuda/fused_kernel.hpp"
#include "libgpu/mlp/cuda/gpu_learner.hpp"

namespace libgpu::mlp {
namespace {

fused::Sizes sizes_of(const Plan& plan) {
  const auto width = [&](int level) { return static_cast<int>(plan.topology.widths[level]); };
  return {width(0), width(1), width(2), static_cast<int>(plan.batch)};
}

class FusedLearner final : public GpuLearner {
 public:
  FusedLearner(cuda::Context& context, const Plan& plan, const State& state, const Examples& training)
      : GpuLearner(context, plan, state, training),
        totals_(context.pool(), fused::total_words, "the sums of logits"),
        counts_(context.pool(), plan.rule.adam ? ceil_div(training.rows, plan.batch) : 0, "the counts of steps") {}

  [[nodiscard]] const char* kernel() const override { return "cuda-fused"; }

 private:
  void queue_steps(Index count, float rate) override {
    if (plan_.rule.adam) {
      std::vector<tensor::StepCount> counts(ceil_div(count, plan_.batch));
      for (Index i = 0; i < std::ssize(counts); ++i) counts[i] = count_of(i);
      send<tensor::StepCount>(context_, counts_.data(), counts);
    }
    context_.clear(totals_);
    const Topology& topology = plan_.topology;
    fused::launch({.sizes = sizes_of(plan_),
                   .inputs = inputs_.data(),
                   .input_stride = padded(topology.widths[0]),
                   .picks = picks_.data(),
                   .count = static_cast<int>(count),
                   .weights = weights_.data(),
                   .first = first_.data(),
                   .second = second_.data(),
                   .output_offset = topology.offset(1),
                   .output_stride = padded(topology.widths[1]),
                   .form = plan_.form,
                   .rule = plan_.rule,
                   .rate = rate,
                   .counts = counts_.data(),
                   .totals = totals_.data(),
                   .losses = losses_.data()},
                  context_.stream());
  }

  Buffer<std::uint64_t> totals_;
  Buffer<tensor::StepCount> counts_;
};

}  // namespace

bool suits_fused_kernel(const cuda::Context& context, const Plan& plan) {
  const std::vector<Index>& widths = plan.topology.widths;
  const Index most_units = lesser_of(context.multiprocessors() / 2, fused::most_pairs) * fused::pair_units;
  return context.hopper_kernels() && widths.size() == 3 && plan.batch >= 1 && plan.batch <= fused::most_batch &&
         widths[0] <= fused::most_inputs && widths[1] <= most_units && widths[2] <= fused::most_classes &&
         fused::fits(sizes_of(plan));
}

std::unique_ptr<Learner> make_fused_learner(cuda::Context& context, const Plan& plan, const State& state,
                                            const Examples& training) {
  return std::make_unique<FusedLearner>(context, plan, state, training);
}

}  // namespace libgpu::mlp
