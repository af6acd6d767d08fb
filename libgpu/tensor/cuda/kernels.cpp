#include "libgpu/tensor/kernels/kernels.hpp"

#include "libgpu/cuda/graph.hpp"
#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/tensor/cuda/attention/attention.hpp"
#include "libgpu/tensor/cuda/convolution/convolution.hpp"
#include "libgpu/tensor/cuda/task_launcher.hpp"

namespace libgpu::tensor {
namespace {

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(cuda::Context& context) : context_(context) {}

  void run(const MapCall& call) override { enqueue(call); }
  void run(const TransposeCall& call) override { enqueue(call); }
  void run(const ReduceCall& call) override { enqueue(call); }
  void run(const SoftmaxCall& call) override { enqueue(call); }
  void run(const UpdateCall& call) override { enqueue(call); }
  void run(const Task& call) override { enqueue(call); }

  [[nodiscard]] bool has(Routine routine) const override {
    if (routine == Routine::attention) return context_.has_tensor_cores();
    return routine == Routine::chain || routine == Routine::norm || routine == Routine::absorption ||
           routine == Routine::any_convolution;
  }
  [[nodiscard]] bool suits(const AttentionCall& call) const override { return gpu::suits_attention(context_, call); }
  [[nodiscard]] Index largest_norm_group(bool by_group) const override { return gpu::largest_norm_group(by_group); }
  void run(const FusedCall& call) override {
    if (const auto* chains = std::get_if<IndependentChains>(&call)) enqueue(*chains);
    if (const auto* norm = std::get_if<NormCall>(&call)) enqueue(*norm);
    if (const auto* sort = std::get_if<SortCall>(&call)) enqueue(*sort);
    if (const auto* attention = std::get_if<AttentionCall>(&call)) {
      const auto scope = context_.enter();
      gpu::attend(context_, *attention);
    }
  }

  void run(const ConvolveCall& call) override {
    const auto scope = context_.enter();
    gpu::convolve(context_, *this, call);
  }

  void run(const gemm::Product& call) override { multiply(call); }
  void run(const gemm::ProductOf<double>& call) override { multiply(call); }

  [[nodiscard]] bool batches_small_maps() const override { return true; }
  void run_batch(std::span<const SmallMap> maps) override { enqueue(maps); }

  std::function<void()> compile(std::function<void()> calls) override {
    return [graph = std::make_shared<cuda::Graph>(context_, calls)] { graph->launch(); };
  }

 private:
  template <class Call>
  void enqueue(const Call& call) {
    const auto scope = context_.enter();
    gpu::launch({context_.stream(), context_.pool(), context_.multiprocessors(), context_.hopper_kernels()}, call);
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
