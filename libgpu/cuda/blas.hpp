// cuBLAS, loaded on first use: linking it would cost every process 88 ms and 212 MiB.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <string>

#include "libgpu/core/arithmetic.hpp"

struct cublasContext;

namespace libgpu::cuda {

/// A handle that works on one stream. Destroying one would wait for the whole GPU, and break any graph that a thread is
/// capturing, so it is kept for the next Blas on that GPU.
class Blas {
 public:
  /// By the number of their CUDA context, which changes if the program resets the GPU.
  using Handles = std::multimap<unsigned long long, cublasContext*>;

  /// A column-major matrix, or several of them `stride` apart.
  template <class T>
  struct Matrix {
    const T* data;
    Index leading;
    Index stride;
    bool transposed;
    bool conjugated;        ///< Only together with `transposed`.
    const T* const* table;  ///< If set, for all three matrices, it takes the place of `data` and `stride`.
  };

  /// Why cuBLAS cannot be used; empty if it can.
  static const std::string& problem();

  /// The stream's GPU must be current, here and in every call.
  explicit Blas(cudaStream_t stream);
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;
  /// The stream's work must have ended.
  ~Blas();

  void use_stream(cudaStream_t stream);
  /// T is float, double or float2. It writes to `c`.
  template <class T>
  void gemm(Index m, Index n, Index k, Index batches, T alpha, const Matrix<T>& a, const Matrix<T>& b, T beta,
            const Matrix<T>& c, bool tf32);

 private:
  Handles::node_type entry_;
  cublasContext* handle_ = nullptr;
  bool tf32_ = false;
};

}  // namespace libgpu::cuda
