// Error checks for the CUDA runtime. Kernel files include no heavier header than this: nvcc parses each three times,
// and <string> or <algorithm> alone would double their time.
#pragma once

#include <cuda_runtime_api.h>

namespace libgpu::cuda {

[[noreturn]] void throw_error(cudaError_t error, const char* doing);

/// `doing` completes "CUDA failed while ...".
inline void check(cudaError_t error, const char* doing) {
  if (error != cudaSuccess) throw_error(error, doing);
}

inline void check_launch(const char* doing) { check(cudaGetLastError(), doing); }

}  // namespace libgpu::cuda
