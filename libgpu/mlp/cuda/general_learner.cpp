// Any network on any GPU: the GEMM engine's products and the tensor engine's maps and update, replayed as graphs.
#include <algorithm>

#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/mlp/cuda/gpu_learner.hpp"
#include "libgpu/mlp/cuda/step_kernels.hpp"

namespace libgpu::mlp {
namespace {

class GeneralLearner final : public GpuLearner {
 public:
  GeneralLearner(cuda::Context& context, const Plan& plan, const State& state, const Examples& training)
      : GpuLearner(context, plan, state, training) {
    if (plan.batch == 0) return;
    batch_inputs_ = zeros(plan.batch * padded(plan.topology.widths[0]));
    activations_ = make_activations(plan.batch);
    for (const Buffer<float>& activation : activations_) errors_.push_back(zeros(activation.size()));
    gradient_ = zeros(weights_.size());
    rate_ = zeros(1);
    cursors_ = context.upload(std::vector<Index>(2), "a step's place");
    count_ = context.upload(std::vector{tensor::StepCount{state.steps, 1, 1}}, "the count of steps");

    // A warm-up pass, which changes no weight, loads the libraries that the products need. A graph capture cannot.
    context.clear(picks_);
    queue_gradient(plan.batch);
    const auto graph_of = [&](Index steps) {
      return kernels_->compile([&] {
        for (Index step = 0; step < steps; ++step) queue_step(plan.batch);
      });
    };
    one_step_ = graph_of(1);
    if (ceil_div(training.rows, plan.batch) >= steps_in_a_run) run_of_steps_ = graph_of(steps_in_a_run);
  }

  [[nodiscard]] const char* kernel() const override { return "cuda-general"; }

  void differentiate(std::span<const Pick> batch, std::span<float> losses, std::span<float> gradient) override {
    const auto scope = context_.enter();
    send(context_, picks_.data(), batch);
    context_.clear(cursors_);
    queue_gradient(std::ssize(batch));
    context_.copy(losses.data(), losses_.data(), static_cast<Index>(losses.size_bytes()));
    context_.copy(gradient.data(), gradient_.data(), gradient_.bytes());
  }

  void descend(std::span<const float> gradient, float rate) override {
    const auto scope = context_.enter();
    send<float>(context_, rate_.data(), {&rate, 1});
    context_.copy(gradient_.data(), gradient.data(), gradient_.bytes());
    queue_update();
    ++steps_;
  }

 private:
  /// The GPU idles for some microseconds between two graphs, so one graph holds several steps.
  static constexpr Index steps_in_a_run = 8;

  void queue_steps(Index count, float rate) override {
    send<float>(context_, rate_.data(), {&rate, 1});
    context_.clear(cursors_);
    for (; count >= steps_in_a_run * plan_.batch; count -= steps_in_a_run * plan_.batch) run_of_steps_();
    for (; count >= plan_.batch; count -= plan_.batch) one_step_();
  }

  [[nodiscard]] gemm::Options product_options() const { return {.precision = plan_.precision}; }
  void queue_product(const gemm::Product& product) { gemm::queue_product(context_, product, product_options()); }

  void queue_gradient(Index rows) {
    const Topology& topology = plan_.topology;
    const Batch batch{picks_.data(), cursors_.data(), rows, goals_.view()};
    launch_gather(batch, inputs_.data(), padded(topology.widths[0]), batch_inputs_.data(), context_.stream());
    queue_forward(batch_inputs_.data(), rows, activations_, product_options());
    launch_loss(batch, activations_.back().data(), topology.outputs(), padded(topology.outputs()),
                errors_.back().data(), losses_.data(), context_.stream());

    for (int layer = topology.layers() - 1; layer >= 0; --layer) {
      const Index width = topology.widths[layer];
      const Index units = topology.widths[layer + 1];
      const float* below = (layer == 0 ? batch_inputs_ : activations_[layer - 1]).data();
      const float* errors = errors_[layer].data();
      queue_product({.m = units,
                     .n = live_length(width),
                     .k = rows,
                     .a = {errors, padded(units), 0, false},
                     .b = {below, padded(width), 0, false},
                     .c = gradient_.data() + topology.offset(layer),
                     .ldc = padded(width)});
      if (layer == 0) break;
      float* passed = errors_[layer - 1].data();
      queue_product({.m = rows,
                     .n = width,
                     .k = units,
                     .a = {errors, padded(units), 0, true},
                     .b = {weights_.data() + topology.offset(layer), padded(width), 0, false},
                     .c = passed,
                     .ldc = padded(width)});
      queue_map(tensor::operation<tensor::formulas::ReluBackward>.value, below, passed, passed, rows * padded(width));
    }
  }

  void queue_step(Index rows) {
    queue_gradient(rows);
    queue_update();
  }

  void queue_update() {
    tensor::UpdateCall call{
        plan_.rule,
        1,
        {{weights_.size(), weights_.data(), gradient_.data(), first_.data(), second_.data(), count_.data()}}};
    call.rule.learning_rate = rate_.data();
    kernels_->run(call);
  }

  Buffer<float> batch_inputs_;
  std::vector<Buffer<float>> activations_;
  std::vector<Buffer<float>> errors_;
  Buffer<float> gradient_;
  Buffer<float> rate_;
  Buffer<Index> cursors_;
  Buffer<tensor::StepCount> count_;
  std::function<void()> one_step_;
  std::function<void()> run_of_steps_;
};

}  // namespace

std::unique_ptr<Learner> make_general_learner(cuda::Context& context, const Plan& plan, const State& state,
                                              const Examples& training) {
  return std::make_unique<GeneralLearner>(context, plan, state, training);
}

}  // namespace libgpu::mlp
