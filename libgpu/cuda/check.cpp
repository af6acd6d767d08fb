#include "libgpu/cuda/check.hpp"

#include "libgpu/core/fail.hpp"

namespace libgpu::cuda {

void throw_error(cudaError_t error, const char* doing) {
  cudaGetLastError();  // Clears the error, which the next launch would otherwise report.
  fail(error == cudaErrorMemoryAllocation ? Status::out_of_memory : Status::device_fault, "CUDA failed while {}: {}",
       doing, cudaGetErrorString(error));
}

}  // namespace libgpu::cuda
