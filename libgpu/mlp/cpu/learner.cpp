// A single network on the CPU. Each tile of gradients updates its weights at once, unless ranks share the step.
#include "libgpu/mlp/learner.hpp"

#include "libgpu/core/fail.hpp"
#include "libgpu/mlp/cpu/backprop.hpp"

namespace libgpu::mlp {
namespace {

/// Prediction takes at least this many samples at once.
constexpr Index least_capacity = 128;

class CpuLearner final : public Learner {
 public:
  CpuLearner(Context& context, Plan plan, State state, const Examples& training)
      : context_(context),
        plan_(std::move(plan)),
        state_(std::move(state)),
        training_(training),
        weights_(host_zeros(context, std::ssize(state_.weights))),  // A Buffer is aligned, and a vector is not.
        pass_(context, plan_.topology, std::max(plan_.batch, least_capacity), context.threads()) {
    std::ranges::copy(std::exchange(state_.weights, {}), weights_.data());
  }

  [[nodiscard]] const char* kernel() const override { return "cpu-fused"; }

  void train(std::span<const Pick> picks, float rate, std::span<float> losses) override {
    for (Index first = 0; first < std::ssize(picks); first += plan_.batch) {
      const auto batch = picks.subspan(first, plan_.batch);
      const tensor::Stepper stepper = next_stepper(rate);
      tensor::with_form(plan_.form,
                        [&](auto form) { forward_and_backward(batch, losses.subspan(first), updater<form>(stepper)); });
    }
  }

  void differentiate(std::span<const Pick> batch, std::span<float> losses, std::span<float> gradient) override {
    forward_and_backward(batch, losses, [to = gradient.data()](Index at, float value) { to[at] = value; });
  }

  void descend(std::span<const float> gradient, float rate) override {
    constexpr Index grain = 1 << 14;
    const tensor::Stepper stepper = next_stepper(rate);
    parallel_ranges(context_.threads(), std::ssize(gradient), grain, [&](Index begin, Index end) {
      [[maybe_unused]] const FlushSubnormals flush;
      with_simd(context_.simd(), [&](auto /*bytes*/) {
        tensor::with_form(plan_.form, [&](auto form) {
          const auto update = updater<form>(stepper);
#pragma omp simd
          for (Index at = begin; at < end; ++at) update(at, gradient[at]);
        });
      });
    });
  }

  void reload_training() override {}  // It reads them in place.
  void set_test(const Examples& examples) override { test_ = &examples; }

  std::vector<float> logits() override {
    std::vector<float> all;
    all.reserve(test_->rows * plan_.topology.outputs());
    for (Index first = 0; first < test_->rows; first += pass_.capacity()) {
      const Index samples = std::min(pass_.capacity(), test_->rows - first);
      forward(samples, *test_, [&](Index sample) { return first + sample; });
      for (Index sample = 0; sample < samples; ++sample)
        std::ranges::copy(pass_.outputs(sample), std::back_inserter(all));
    }
    return all;
  }

  State state() override {
    return {{weights_.data(), weights_.data() + weights_.size()}, state_.first, state_.second, state_.steps};
  }

 private:
  tensor::Stepper next_stepper(float rate) {
    tensor::StepCount count{state_.steps++, 1, 1};
    if (plan_.rule.adam) plan_.rule.advance(count);
    return plan_.rule.stepper(rate, count);
  }

  /// Applies the optimizer's update to one weight, given its gradient.
  template <tensor::UpdateForm Form>
  struct Updater {
    tensor::Stepper stepper;
    float* weights;
    float* first;
    float* second;

    void operator()(Index at, float gradient) const { stepper.apply<Form>(weights, gradient, first, second, at); }
  };
  template <tensor::UpdateForm Form>
  Updater<Form> updater(const tensor::Stepper& stepper) {
    return {stepper, weights_.data(), state_.first.data(), state_.second.data()};
  }

  /// Runs the forward and backward passes, and calls use(position, gradient) for each weight once the pass is done with
  /// it.
  template <class Use>
  void forward_and_backward(std::span<const Pick> batch, std::span<float> losses, const Use& use) {
    forward(std::ssize(batch), training_, [&](Index sample) { return batch[sample].row; });
    pass_.compute_loss(batch, training_.goals, losses);
    pass_.backward(weights_.data(), false, use);
  }

  template <class RowOf>
  void forward(Index samples, const Examples& examples, const RowOf& row_of) {
    rows_.resize(samples);
    for (Index sample = 0; sample < samples; ++sample)
      rows_[sample] = examples.inputs.get() + (row_of(sample) * examples.stride);
    pass_.forward(weights_.data(), rows_);
  }

  Context& context_;
  Plan plan_;
  State state_;
  const Examples& training_;
  const Examples* test_ = nullptr;
  Buffer<float> weights_;
  Backprop pass_;
  std::vector<const float*> rows_;
};

}  // namespace

std::unique_ptr<Learner> make_cpu_learner(Context& context, const Plan& plan, const State& state,
                                          const Examples& training) {
  require(plan.path != Path::general, "the general path needs a CUDA device; on the CPU, every network is fused");
  return std::make_unique<CpuLearner>(context, plan, state, training);
}

}  // namespace libgpu::mlp
