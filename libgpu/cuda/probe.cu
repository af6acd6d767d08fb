#include "libgpu/cuda/probe.hpp"

namespace libgpu::cuda {
namespace {

__global__ void probe_kernel() {}

}  // namespace

cudaError_t load_a_kernel() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, probe_kernel);
}

}  // namespace libgpu::cuda
