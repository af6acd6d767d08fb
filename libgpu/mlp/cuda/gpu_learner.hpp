// What all paths on a GPU share: the data and the state, which stay there, and the forward pass.
#pragma once

#include "libgpu/cuda/context.hpp"
#include "libgpu/mlp/cuda/gpu_goals.hpp"
#include "libgpu/mlp/cuda/send.hpp"
#include "libgpu/mlp/learner.hpp"
#include "libgpu/tensor/kernels/dispatch.hpp"
#include "libgpu/tensor/kernels/kernels.hpp"

namespace libgpu::mlp {

/// The part of a padded row that products need: its values and its 1, in whole vectors.
constexpr Index live_length(Index width) { return round_up(width + 1, 4); }

class GpuLearner : public Learner {
 public:
  void train(std::span<const Pick> picks, float rate, std::span<float> losses) final;
  void offer_idle_work(const std::function<void()>& work) final { idle_work_ = work; }
  /// Only the general path has these two.
  void differentiate(std::span<const Pick> batch, std::span<float> losses, std::span<float> gradient) override;
  void descend(std::span<const float> gradient, float rate) override;
  void reload_training() final;
  void set_test(const Examples& examples) final;
  std::vector<float> logits() final;
  State state() final;

 protected:
  GpuLearner(cuda::Context& context, Plan plan, const State& state, const Examples& training);

  /// Queues the steps for the first `count` of picks_, which write losses_. The GPU is current.
  virtual void queue_steps(Index count, float rate) = 0;

  // These need the GPU to be current.
  Buffer<float> zeros(Index count);
  /// Padded rows for each hidden layer and the logits, with their ones set.
  std::vector<Buffer<float>> make_activations(Index rows);
  void queue_forward(const float* inputs, Index rows, const std::vector<Buffer<float>>& activations,
                     const gemm::Options& options);
  /// out = formula(a, b), on `count` adjacent values.
  void queue_map(const tensor::Formula& formula, const float* a, const float* b, float* out, Index count);
  /// Adam's corrections for a step, which is counted from the next.
  [[nodiscard]] tensor::StepCount count_of(Index step) const;

  cuda::Context& context_;
  Plan plan_;
  std::unique_ptr<tensor::Kernels> kernels_;
  Index steps_;
  Buffer<float> weights_;
  Buffer<float> first_;
  Buffer<float> second_;
  Buffer<float> inputs_;
  GpuGoals goals_;
  Buffer<Pick> picks_;
  Buffer<float> losses_;

 private:
  Buffer<float> upload(const Examples& examples);

  const Examples& training_;
  std::function<void()> idle_work_;
  Buffer<float> test_inputs_;
  Index test_rows_ = 0;
  Index rows_at_once_ = 0;
  std::vector<Buffer<float>> test_activations_;
};

bool suits_fused_kernel(const cuda::Context& context, const Plan& plan);
std::unique_ptr<Learner> make_fused_learner(cuda::Context& context, const Plan& plan, const State& state,
                                            const Examples& training);
/// Returns the reason why the tiled kernel cannot run this plan, or an empty string if it can.
std::string obstacle_to_tiling(const cuda::Context& context, const Plan& plan);
std::unique_ptr<Learner> make_tiled_learner(cuda::Context& context, const Plan& plan, const State& state,
                                            const Examples& training);
std::unique_ptr<Learner> make_general_learner(cuda::Context& context, const Plan& plan, const State& state,
                                              const Examples& training);

}  // namespace libgpu::mlp
