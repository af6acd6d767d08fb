// The optimizer's step. All parameters of a call share one launch, in which each has as many blocks as it needs.
#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/vectors.cuh"
#include "libgpu/tensor/kernels/update.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;
constexpr int depth = 4;

struct FirstBlocks {
  unsigned of[UpdateCall::most + 1];
};

__global__ void count_kernel(const __grid_constant__ UpdateCall call) {
  cuda::wait_for_earlier_kernels();
  call.rule.advance(*call.parameters[threadIdx.x].count);
}

__global__ void __launch_bounds__(threads)
    update_kernel(const __grid_constant__ UpdateCall call, const __grid_constant__ FirstBlocks starts) {
  int number = 0;
  while (starts.of[number + 1] <= blockIdx.x) ++number;
  const Parameter& parameter = call.parameters[number];
  const Index first = (Index{blockIdx.x - starts.of[number]} * depth * threads) + threadIdx.x;
  const auto for_elements = [&](const void* array, const auto& visit) {
    unrolled<depth>([&](int i) {
      if (array != nullptr && first + (i * threads) < parameter.size) visit(i, first + (i * threads));
    });
  };
  cuda::wait_for_earlier_kernels();

  // The step works on copies in registers, so that all loads are in flight together.
  float* const arrays[] = {parameter.values, parameter.first, parameter.second};
  float own[3][depth] = {};
  float gradient[depth] = {};
  for_elements(parameter.gradient, [&](int i, Index at) { gradient[i] = parameter.gradient[at]; });
  unrolled<3>([&](int k) { for_elements(arrays[k], [&](int i, Index at) { own[k][i] = arrays[k][at]; }); });
  const Stepper stepper = call.rule.stepper_for(parameter);
  with_form(call.rule.form_of(parameter), [&](auto form) {
    unrolled<depth>([&](int i) { stepper.apply<decltype(form)::value>(own[0], gradient[i], own[1], own[2], i); });
  });
  unrolled<3>([&](int k) { for_elements(arrays[k], [&](int i, Index at) { arrays[k][at] = own[k][i]; }); });
}

}  // namespace

void launch(const Queue& queue, const UpdateCall& call) {
  constexpr auto purpose = "updating parameters";
  FirstBlocks starts{};
  for (int i = 0; i < call.count; ++i)
    starts.of[i + 1] = starts.of[i] + ceil_div(call.parameters[i].size, Index{depth} * threads);
  if (call.rule.adam) Launch{queue, purpose, 1, dim3(call.count)}(count_kernel, call);
  Launch{queue, purpose, starts.of[call.count], threads}(update_kernel, call, starts);
}

}  // namespace libgpu::tensor::gpu
