// cuBLAS's handles, and products that compute nothing.
#include "tests/stand_in/machine.hpp"

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cublasCreate_v2(cudaStream_t* handle) {
  note("cuBLAS handle");
  *handle = new CUstream_st{.gpu = bind_lazily()};
  return unsafe(__func__);
}

int cublasDestroy_v2(cudaStream_t handle) {
  delete handle;
  return wait_for_all(__func__);
}

const char* cublasGetStatusString() { return "the stand-in refused"; }

#define GPU_USES_HANDLE(name) \
  int cublas##name(cudaStream_t handle) { return use(handle, __func__); }
#define GPU_PRODUCTS(type) \
  GPU_USES_HANDLE(type##gemm_v2) GPU_USES_HANDLE(type##gemmStridedBatched_64) GPU_USES_HANDLE(type##gemmBatched_64)

GPU_USES_HANDLE(SetStream_v2)
GPU_USES_HANDLE(SetMathMode)
GPU_PRODUCTS(S)
GPU_PRODUCTS(D)
GPU_PRODUCTS(C)
}
// NOLINTEND(readability-identifier-naming)
