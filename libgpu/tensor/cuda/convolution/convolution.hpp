// The GPU's three kinds of convolution, and the choice among them. The GPU must be current.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::cuda {
class Context;
}

namespace libgpu::tensor {

class Kernels;

namespace gpu {

void convolve(cuda::Context& context, Kernels& kernels, const ConvolveCall& call);

/// How a kernel would run a call. Times are those of an H100.
struct ConvolutionPlan {
  double microseconds;
  Index parts = 1;  ///< The weights' gradient is written as this many arrays, to be added up.
};

/// Implicit GEMM in plain float32.
ConvolutionPlan plan_plain(const ConvolveCall& call, int processors);
void launch_plain(const ConvolveCall& call, Index parts, cudaStream_t stream);

/// A loop over each window, for groups with too few channels to fill a tile.
ConvolutionPlan plan_direct(const ConvolveCall& call, int processors);
void launch_direct(const ConvolveCall& call, Index parts, cudaStream_t stream);

/// Implicit GEMM on the tensor cores. It returns false, with nothing or only a part written, if it would take longer
/// than the plan, does not take the shape, or finds no room for its workspace.
bool try_tensor_cores(cuda::Context& context, const ConvolveCall& call, const ConvolutionPlan& other);

}  // namespace gpu
}  // namespace libgpu::tensor
