#include "libgpu/cuda/blas.hpp"

#include <cublas_v2.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/shared_library.hpp"

namespace libgpu::cuda {
namespace {

struct Functions {
  Functions() {
    library.find(create, "cublasCreate_v2");
    library.find(destroy, "cublasDestroy_v2");
    library.find(set_stream, "cublasSetStream_v2");
    library.find(set_math_mode, "cublasSetMathMode");
    library.find(describe, "cublasGetStatusString");
    library.find(sgemm, "cublasSgemm_v2");
    library.find(sgemm_batched, "cublasSgemmStridedBatched_64");
    library.find(dgemm, "cublasDgemm_v2");
    library.find(dgemm_batched, "cublasDgemmStridedBatched_64");
  }

  std::string name = fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR);
  SharedLibrary library{name, "/usr/local/cuda/lib64/" + name};
  decltype(&cublasCreate_v2) create = nullptr;
  decltype(&cublasDestroy_v2) destroy = nullptr;
  decltype(&cublasSetStream_v2) set_stream = nullptr;
  decltype(&cublasSetMathMode) set_math_mode = nullptr;
  decltype(&cublasGetStatusString) describe = nullptr;
  decltype(&cublasSgemm_v2) sgemm = nullptr;
  decltype(&cublasSgemmStridedBatched_64) sgemm_batched = nullptr;
  decltype(&cublasDgemm_v2) dgemm = nullptr;
  decltype(&cublasDgemmStridedBatched_64) dgemm_batched = nullptr;
};

const Functions& cublas() {
  static const Functions functions;
  return functions;
}

/// The single product and the batched one.
auto products_of(float /*type*/) { return std::pair{cublas().sgemm, cublas().sgemm_batched}; }
auto products_of(double /*type*/) { return std::pair{cublas().dgemm, cublas().dgemm_batched}; }

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Status::out_of_memory : Status::device_fault, "cuBLAS failed: {}",
       cublas().describe(status));
}

}  // namespace

const std::string& Blas::problem() { return cublas().library.problem(); }

Blas::Blas(cudaStream_t stream) {
  if (!problem().empty()) fail(Status::no_device, "cuBLAS cannot be loaded: {}", problem());
  check_blas(cublas().create(&handle_));
  const cublasStatus_t status = cublas().set_stream(handle_, stream);
  if (status != CUBLAS_STATUS_SUCCESS) cublas().destroy(handle_);
  check_blas(status);
}

Blas::~Blas() { cublas().destroy(handle_); }  // NOLINT(bugprone-exception-escape): the constructor has loaded it.

void Blas::use_stream(cudaStream_t stream) { check_blas(cublas().set_stream(handle_, stream)); }

template <class T>
void Blas::gemm(Index m, Index n, Index k, Index batches, T alpha, const Matrix<T>& a, const Matrix<T>& b, T beta, T* c,
                Index ldc, Index stride_c, bool tf32) {
  if (tf32 != tf32_)
    check_blas(cublas().set_math_mode(handle_, tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
  tf32_ = tf32;
  const cublasOperation_t op_a = a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const cublasOperation_t op_b = b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  const auto [single, batched] = products_of(T{});
  if (batches == 1 && std::max({m, n, k, a.leading, b.leading, ldc}) <= std::numeric_limits<int>::max()) {
    const auto narrow = [](Index size) { return static_cast<int>(size); };
    check_blas(single(handle_, op_a, op_b, narrow(m), narrow(n), narrow(k), &alpha, a.data, narrow(a.leading), b.data,
                      narrow(b.leading), &beta, c, narrow(ldc)));
  } else {
    check_blas(batched(handle_, op_a, op_b, m, n, k, &alpha, a.data, a.leading, a.stride, b.data, b.leading, b.stride,
                       &beta, c, ldc, stride_c, batches));
  }
}

template void Blas::gemm(Index, Index, Index, Index, float, const Matrix<float>&, const Matrix<float>&, float, float*,
                         Index, Index, bool);
template void Blas::gemm(Index, Index, Index, Index, double, const Matrix<double>&, const Matrix<double>&, double,
                         double*, Index, Index, bool);

}  // namespace libgpu::cuda
