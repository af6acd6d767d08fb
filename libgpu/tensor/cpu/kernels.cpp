#include "libgpu/tensor/kernels/kernels.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/gemm/gemm.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/task_runner.hpp"

namespace libgpu::tensor {
namespace {

class CpuKernels final : public Kernels {
 public:
  explicit CpuKernels(Context& context) : context_(context) {}

  void run(const MapCall& call) override { cpu::run(context_, call); }
  void run(const TransposeCall& call) override { cpu::run(context_, call); }
  void run(const ReduceCall& call) override { cpu::run(context_, call); }
  void run(const SoftmaxCall& call) override { cpu::run(context_, call); }
  void run(const ConvolveCall& call) override { cpu::run(context_, call); }
  void run(const Task& call) override { cpu::run(context_, call); }
  void run(const gemm::Product& call) override { gemm::multiply_on_cpu(context_, call); }
  void run(const gemm::ProductOf<double>& call) override { gemm::multiply_on_cpu(context_, call); }

  void run(const UpdateCall& call) override {
    for (const Parameter& parameter : std::span(call.parameters, call.count)) {
      if (call.rule.adam) call.rule.advance(*parameter.count);
      parallel_ranges(context_.threads(), parameter.size, cpu::piece, [&](Index begin, Index end) {
        [[maybe_unused]] const FlushSubnormals flush;
        with_simd(context_.simd(), [&](auto) {
          with_form(call.rule.form_of(parameter),
                    [=, p = parameter, stepper = call.rule.stepper_for(parameter)](auto form) {
#pragma omp simd
                      for (Index i = begin; i < end; ++i)
                        stepper.apply<decltype(form)::value>(p.values, p.gradient[i], p.first, p.second, i);
                    });
        });
      });
    }
  }

  [[nodiscard]] bool has(Routine routine) const override {
    return routine != Routine::absorption && !context_.portable_kernels();
  }
  void run(const FusedCall& call) override {
    std::visit([&](const auto& each) { cpu::run(context_, each); }, call);
  }

  std::function<void()> compile(std::function<void()> calls) override { return calls; }

 private:
  Context& context_;
};

}  // namespace

std::unique_ptr<Kernels> make_cpu_kernels(Context& context) { return std::make_unique<CpuKernels>(context); }

}  // namespace libgpu::tensor
