// Offers a product that was meant for cuBLAS to libgpu.
#pragma once

#include <cublas_v2.h>

#include <cstdint>
#include <optional>

namespace preload {

struct Matrix {
  const void* data;  ///< The first matrix, or an array of pointers.
  std::int64_t leading;
  std::int64_t stride = 0;
  cudaDataType type = CUDA_R_32F;
};

/// The arguments of any of cuBLAS's products.
struct Call {
  const char* name;
  const void* caller;
  cublasHandle_t handle;
  cublasOperation_t operation_a;
  cublasOperation_t operation_b;
  std::int64_t m;
  std::int64_t n;
  std::int64_t k;
  const void* alpha;
  const void* beta;
  Matrix a;
  Matrix b;
  Matrix c;
  std::int64_t batches = 1;
  bool indirect = false;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
};

/// Empty if libgpu has left the call alone, and cuBLAS is to make it.
std::optional<cublasStatus_t> offer(const Call& call) noexcept;

}  // namespace preload
