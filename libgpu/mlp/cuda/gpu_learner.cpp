#include "libgpu/mlp/cuda/gpu_learner.hpp"

#include <algorithm>

#include "libgpu/core/fail.hpp"
#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/tensor/shape.hpp"

namespace libgpu::mlp {

GpuLearner::GpuLearner(cuda::Context& context, Plan plan, const State& state, const Examples& training)
    : context_(context),
      plan_(std::move(plan)),
      kernels_(tensor::make_cuda_kernels(context)),
      steps_(state.steps),
      weights_(context.upload(state.weights, "the network")),
      first_(context.upload(state.first, "the optimizer")),
      second_(context.upload(state.second, "the optimizer")),
      inputs_(upload(training)),
      goals_(context, training.goals),
      picks_(context.pool(), training.rows + plan_.batch, "the order of samples"),
      losses_(context.pool(), picks_.size(), "the losses"),
      training_(training) {}

void GpuLearner::train(std::span<const Pick> picks, float rate, std::span<float> losses) {
  const auto scope = context_.enter();
  send(context_, picks_.data(), picks);
  queue_steps(std::ssize(picks), rate);
  if (idle_work_) std::exchange(idle_work_, {})();
  context_.copy(losses.data(), losses_.data(), static_cast<Index>(losses.size_bytes()));
  steps_ += ceil_div(std::ssize(picks), plan_.batch);
}

void GpuLearner::differentiate(std::span<const Pick> /*batch*/, std::span<float> /*losses*/,
                               std::span<float> /*gradient*/) {
  fail(Status::internal, "a fused kernel keeps no gradient");
}

void GpuLearner::descend(std::span<const float> /*gradient*/, float /*rate*/) {
  fail(Status::internal, "a fused kernel takes no gradient");
}

tensor::StepCount GpuLearner::count_of(Index step) const {
  tensor::StepCount count{steps_ + step, 1, 1};
  if (plan_.rule.adam) plan_.rule.advance(count);
  return count;
}

void GpuLearner::reload_training() {
  const auto scope = context_.enter();
  context_.copy(inputs_.data(), training_.inputs.get(), inputs_.bytes());
  const auto reload = [&](const Buffer<float>& to, const std::vector<float>& values) {
    if (!values.empty()) context_.copy(to.data(), values.data(), std::ssize(values) * Index{sizeof(float)});
  };
  reload(goals_.weights, training_.goals.weights);
  reload(goals_.targets, training_.goals.targets);
}

void GpuLearner::set_test(const Examples& examples) {
  const auto scope = context_.enter();
  test_inputs_ = {};
  test_inputs_ = upload(examples);
  test_rows_ = examples.rows;
  // Equal pieces, each with about 8 MB of its widest layer.
  constexpr Index piece_values = 1 << 21;
  constexpr Index least_rows = 128;
  constexpr Index most_rows = 1 << 16;
  const Index most = std::clamp(piece_values / std::ranges::max(plan_.topology.widths), least_rows, most_rows);
  rows_at_once_ = ceil_div(test_rows_, std::max<Index>(ceil_div(test_rows_, most), 1));
  test_activations_ = make_activations(rows_at_once_);
}

std::vector<float> GpuLearner::logits() {
  const auto scope = context_.enter();
  const Index classes = plan_.topology.outputs();
  const Buffer<float> packed(context_.pool(), test_rows_ * classes, "the logits");
  for (Index first = 0; first < test_rows_; first += rows_at_once_) {
    const Index rows = std::min(rows_at_once_, test_rows_ - first);
    queue_forward(test_inputs_.data() + (first * padded(plan_.topology.widths[0])), rows, test_activations_,
                  {.avoid_cublas = true});
    const std::size_t bytes = classes * sizeof(float);
    cuda::check(
        cudaMemcpy2DAsync(packed.data() + (first * classes), bytes, test_activations_.back().data(),
                          padded(classes) * sizeof(float), bytes, rows, cudaMemcpyDeviceToDevice, context_.stream()),
        "gathering logits");
  }
  return context_.download(packed);
}

State GpuLearner::state() {
  return {context_.download(weights_), context_.download(first_), context_.download(second_), steps_};
}

Buffer<float> GpuLearner::zeros(Index count) {
  Buffer<float> buffer(context_.pool(), count, "a step's values");
  context_.clear(buffer);
  return buffer;
}

std::vector<Buffer<float>> GpuLearner::make_activations(Index rows) {
  std::vector<Buffer<float>> activations;
  for (const Index width : std::span(plan_.topology.widths).subspan(1)) {
    float* data = activations.emplace_back(zeros(rows * padded(width))).data();
    const std::array strides{tensor::Dims{padded(width)}};
    if (rows == 0) continue;
    kernels_->run(tensor::MapCall{
        {.formula = tensor::operation<tensor::formulas::Copy>.value.number, .constants = {1}, .out = data + width},
        tensor::make_loop({rows}, strides)});
  }
  return activations;
}

void GpuLearner::queue_forward(const float* inputs, Index rows, const std::vector<Buffer<float>>& activations,
                               const gemm::Options& options) {
  const Topology& topology = plan_.topology;
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const Index stride = padded(topology.widths[layer]);
    const Index units = topology.widths[layer + 1];
    float* out = activations[layer].data();
    const gemm::Product product{
        .m = rows,
        .n = units,
        .k = live_length(topology.widths[layer]),
        .a = {inputs, stride, 0, true},
        .b = {weights_.data() + topology.offset(layer), stride, 0, true},
        .c = out,
        .ldc = padded(units),
        .epilogue = {.activation = layer + 1 < topology.layers() ? gemm::Activation::relu : gemm::Activation::none}};
    gemm::queue_product(context_, product, options);
    inputs = out;
  }
}

void GpuLearner::queue_map(const tensor::Formula& formula, const float* a, const float* b, float* out, Index count) {
  const std::array strides{tensor::Dims{1}, tensor::Dims{1}, tensor::Dims{1}};
  kernels_->run(
      tensor::MapCall{{.formula = formula.number, .inputs = {a, b}, .out = out}, tensor::make_loop({count}, strides)});
}

Buffer<float> GpuLearner::upload(const Examples& examples) {
  Buffer<float> buffer(context_.pool(), examples.rows * padded(plan_.topology.widths[0]), "the samples");
  context_.copy(buffer.data(), examples.inputs.get(), buffer.bytes());
  return buffer;
}

}  // namespace libgpu::mlp
