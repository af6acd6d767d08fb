#include "libgpu/tensor/kernels/kernels.hpp"

#include "libgpu/cuda/graph.hpp"
#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/tensor/cuda/attention/attention.hpp"
#include "libgpu/tensor/cuda/convolution/convolution.hpp"
#include "libgpu/tensor/cuda/launchers.hpp"
#include "libgpu/tensor/cuda/task_launcher.hpp"

namespace libgpu::tensor {
namespace {

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(cuda::Context& context) : context_(context) {}

  using Kernels::run;
  void run(const MapCall& call) override { launch(call); }
  void run(const TransposeCall& call) override { launch(call); }
  void run(const SoftmaxCall& call) override { launch(call); }
  void run(const UpdateCall& call) override { launch(call); }
  void run(const Task& call) override { launch(call); }

  void run(const ReduceCall& call) override {
    const int processors = context_.multiprocessors();
    const Buffer<char> workspace(context_.pool(), gpu::workspace_of(call, processors), "partial results");
    launch(call, processors, workspace.data());
  }

  void run(const ConvolveCall& call) override {
    const auto scope = context_.enter();
    gpu::convolve(context_, *this, call);
  }

  void run(const gemm::Product& call) override { multiply(call); }
  void run(const gemm::ProductOf<double>& call) override { multiply(call); }

  [[nodiscard]] bool has(Routine routine) const override {
    return routine == Routine::any_convolution || (routine == Routine::attention && context_.has_tensor_cores());
  }
  [[nodiscard]] bool suits(const AttentionCall& call) const override { return gpu::suits_attention(context_, call); }
  void run(const FusedCall& call) override { run(std::get<AttentionCall>(call)); }
  void run(const AttentionCall& call) {
    const auto scope = context_.enter();
    gpu::attend(context_, call);
  }

  [[nodiscard]] bool batches_small_maps() const override { return true; }
  void run_batch(std::span<const SmallMap> maps) override {
    const auto scope = context_.enter();
    gpu::launch_batch(maps.data(), static_cast<int>(maps.size()), context_.stream());
  }

  std::function<void()> compile(std::function<void()> calls) override {
    return [graph = std::make_shared<cuda::Graph>(context_, calls)] { graph->launch(); };
  }

 private:
  template <class... Arguments>
  void launch(const Arguments&... arguments) {
    const auto scope = context_.enter();
    gpu::launch(arguments..., context_.stream());
  }

  template <class T>
  void multiply(const gemm::ProductOf<T>& product) {
    const auto scope = context_.enter();
    gemm::queue_product(context_, product,
                        {.precision = std::is_same_v<T, float> && context_.allow_tf32() ? gemm::Precision::tf32
                                                                                        : gemm::Precision::float32});
  }

  cuda::Context& context_;
};

}  // namespace

std::unique_ptr<Kernels> make_cuda_kernels(Context& context) {
  return std::make_unique<CudaKernels>(cuda::context_of(context));
}

}  // namespace libgpu::tensor
