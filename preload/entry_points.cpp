// The products of cuBLAS that this library stands in front of. Each is offered to libgpu, and otherwise passed on as it
// came.
#include "lookup.hpp"
#include "offer.hpp"

namespace preload {
namespace {

template <class... Arguments>
cublasStatus_t take_or_pass_on(const Call& call, Arguments... arguments) {
  if (const auto status = offer(call)) return *status;
  const auto function = reinterpret_cast<cublasStatus_t (*)(Arguments...)>(cublas_function(call.caller, call.name));
  return function == nullptr ? CUBLAS_STATUS_NOT_INITIALIZED : function(arguments...);
}

}  // namespace
}  // namespace preload

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-multi-level-*, readability-inconsistent-declaration-*)
#define GPU_UNPACK(...) __VA_ARGS__
/// All products start alike. `Size` is int, or int64_t in the forms that end in _64. `described` is what a Call holds
/// from A on.
#define GPU_ENTRY(name, Size, parameters, arguments, described)                                                       \
  extern "C" [[gnu::visibility("default")]] cublasStatus_t name(cublasHandle_t handle, cublasOperation_t op_a,        \
                                                                cublasOperation_t op_b, Size m, Size n, Size k,       \
                                                                GPU_UNPACK parameters) {                              \
    return preload::take_or_pass_on(                                                                                  \
        {#name, __builtin_return_address(0), handle, op_a, op_b, m, n, k, alpha, beta, GPU_UNPACK described}, handle, \
        op_a, op_b, m, n, k, GPU_UNPACK arguments);                                                                   \
  }

#define GPU_TYPED_ENTRIES(letter, T, type, Size, suffix)                                                           \
  GPU_ENTRY(cublas##letter##gemm_v2##suffix, Size,                                                                 \
            (const T* alpha, const T* a, Size lda, const T* b, Size ldb, const T* beta, T* c, Size ldc),           \
            (alpha, a, lda, b, ldb, beta, c, ldc), ({a, lda, 0, type}, {b, ldb, 0, type}, {c, ldc, 0, type}))      \
  GPU_ENTRY(cublas##letter##gemmStridedBatched##suffix, Size,                                                      \
            (const T* alpha, const T* a, Size lda, long long step_a, const T* b, Size ldb, long long step_b,       \
             const T* beta, T* c, Size ldc, long long step_c, Size batches),                                       \
            (alpha, a, lda, step_a, b, ldb, step_b, beta, c, ldc, step_c, batches),                                \
            ({a, lda, step_a, type}, {b, ldb, step_b, type}, {c, ldc, step_c, type}, batches))                     \
  GPU_ENTRY(cublas##letter##gemmBatched##suffix, Size,                                                             \
            (const T* alpha, const T* const* a, Size lda, const T* const* b, Size ldb, const T* beta, T* const* c, \
             Size ldc, Size batches),                                                                              \
            (alpha, a, lda, b, ldb, beta, c, ldc, batches),                                                        \
            ({a, lda, 0, type}, {b, ldb, 0, type}, {c, ldc, 0, type}, batches, true))

#define GPU_ENTRIES(Size, suffix)                                                                                      \
  GPU_TYPED_ENTRIES(S, float, CUDA_R_32F, Size, suffix)                                                                \
  GPU_TYPED_ENTRIES(C, cuComplex, CUDA_C_32F, Size, suffix)                                                            \
  GPU_ENTRY(cublasSgemmEx##suffix, Size,                                                                               \
            (const float* alpha, const void* a, cudaDataType of_a, Size lda, const void* b, cudaDataType of_b,         \
             Size ldb, const float* beta, void* c, cudaDataType of_c, Size ldc),                                       \
            (alpha, a, of_a, lda, b, of_b, ldb, beta, c, of_c, ldc),                                                   \
            ({a, lda, 0, of_a}, {b, ldb, 0, of_b}, {c, ldc, 0, of_c}))                                                 \
  GPU_ENTRY(cublasGemmEx##suffix, Size,                                                                                \
            (const void* alpha, const void* a, cudaDataType of_a, Size lda, const void* b, cudaDataType of_b,          \
             Size ldb, const void* beta, void* c, cudaDataType of_c, Size ldc, cublasComputeType_t compute,            \
             cublasGemmAlgo_t algorithm),                                                                              \
            (alpha, a, of_a, lda, b, of_b, ldb, beta, c, of_c, ldc, compute, algorithm),                               \
            ({a, lda, 0, of_a}, {b, ldb, 0, of_b}, {c, ldc, 0, of_c}, 1, false, compute))                              \
  GPU_ENTRY(                                                                                                           \
      cublasGemmStridedBatchedEx##suffix, Size,                                                                        \
      (const void* alpha, const void* a, cudaDataType of_a, Size lda, long long step_a, const void* b,                 \
       cudaDataType of_b, Size ldb, long long step_b, const void* beta, void* c, cudaDataType of_c, Size ldc,          \
       long long step_c, Size batches, cublasComputeType_t compute, cublasGemmAlgo_t algorithm),                       \
      (alpha, a, of_a, lda, step_a, b, of_b, ldb, step_b, beta, c, of_c, ldc, step_c, batches, compute, algorithm),    \
      ({a, lda, step_a, of_a}, {b, ldb, step_b, of_b}, {c, ldc, step_c, of_c}, batches, false, compute))               \
  GPU_ENTRY(cublasGemmBatchedEx##suffix, Size,                                                                         \
            (const void* alpha, const void* const* a, cudaDataType of_a, Size lda, const void* const* b,               \
             cudaDataType of_b, Size ldb, const void* beta, void* const* c, cudaDataType of_c, Size ldc, Size batches, \
             cublasComputeType_t compute, cublasGemmAlgo_t algorithm),                                                 \
            (alpha, a, of_a, lda, b, of_b, ldb, beta, c, of_c, ldc, batches, compute, algorithm),                      \
            ({a, lda, 0, of_a}, {b, ldb, 0, of_b}, {c, ldc, 0, of_c}, batches, true, compute))

GPU_ENTRIES(int, )
GPU_ENTRIES(int64_t, _64)
// NOLINTEND(bugprone-macro-parentheses, bugprone-multi-level-*, readability-inconsistent-declaration-*)
