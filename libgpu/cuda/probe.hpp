// Finds out whether the library's kernels can run at all.
#pragma once

#include <cuda_runtime_api.h>

namespace libgpu::cuda {

/// Loads one on the current GPU. That fails if the build has no machine code for the GPU, and the driver cannot compile
/// the PTX.
cudaError_t load_a_kernel();

}  // namespace libgpu::cuda
