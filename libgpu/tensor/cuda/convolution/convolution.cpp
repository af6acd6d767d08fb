#include "libgpu/tensor/cuda/convolution/convolution.hpp"

#include "libgpu/cuda/context.hpp"
#include "libgpu/tensor/kernels/kernels.hpp"

namespace libgpu::tensor::gpu {

void convolve(cuda::Context& context, Kernels& kernels, const ConvolveCall& call) {
  const ConvolutionPlan plain = plan_plain(call, context.multiprocessors());
  const ConvolutionPlan direct = plan_direct(call, context.multiprocessors());
  const bool is_direct = direct.microseconds < plain.microseconds;
  const ConvolutionPlan& plan = is_direct ? direct : plain;
  if (try_tensor_cores(context, call, plan)) return;

  const auto launch = is_direct ? launch_direct : launch_plain;
  if (plan.parts == 1) return launch(call, 1, context.stream());
  const Index weights = call.shape.weight_count();
  const Buffer<float> partials(context.pool(), plan.parts * weights, "partial gradients");
  ConvolveCall in_parts = call;
  in_parts.result = partials.data();
  launch(in_parts, plan.parts, context.stream());
  kernels.run(ReduceCall{Reduction::sum, partials.data(), call.result, 1, plan.parts, weights, 1});
}

}  // namespace libgpu::tensor::gpu
