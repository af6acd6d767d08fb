// The matrix product in float32, float64 or complex64, with the meaning that BLAS gives it.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/gemm/batches.hpp"
#include "libgpu/gemm/weights.hpp"

namespace libgpu::gemm {

/// The values are those of gpu_gemm_algorithm.
enum class Algorithm : std::uint8_t {
  cublas,
  basic,
  gmem_coalesced,
  sharedmem,
  sharedmem_multioutput,
  sharedmem_multioutput_1stream,
  sharedmem_multioutput_multistream,
  tuned,
  split,
  automatic,
};

const char* name_of(Algorithm algorithm);

enum class Precision : std::uint8_t { float32, tf32 };

struct Options {
  Algorithm algorithm = Algorithm::automatic;
  Precision precision = Precision::float32;
  Index streams = 0;  ///< For the copies of host matrices; 0 leaves it to the algorithm.
  /// Set it for so few products that cuBLAS would not repay its start-up, which takes 0.1 s and 70 MB of GPU memory.
  bool avoid_cublas = false;
};

/// The arguments of a strided batched BLAS call.
template <class T>
struct CallOf {
  struct Matrix {
    const T* data = nullptr;
    Index leading = 0;
    Index stride = 0;
    bool transposed = false;
    bool conjugated = false;
  };

  bool column_major = false;
  Index m = 0;
  Index n = 0;
  Index k = 0;
  Index batches = 1;
  T alpha = 1;
  T beta = 0;
  Matrix a;
  Matrix b;
  T* c = nullptr;
  Index ldc = 0;
  Index stride_c = 0;
  /// If not empty, these take the place of `batches` and the three strides.
  std::span<const BatchAxes::Axis> axes{};
  /// The three matrices are really arrays of `batches` pointers, in host or device memory.
  bool indirect = false;
  const float* bias = nullptr;  ///< A value for each column of C.
  Activation activation = Activation::none;
  const Weights* weights = nullptr;  ///< Takes the place of `b`.
};
using Call = CallOf<float>;

/// Checks every argument before it touches C. With all three matrices on the GPU it only queues the work.
template <class T = float>
void multiply(Context& context, const CallOf<T>& call, const Options& options = {});

/// What the call would cost a CPU, in multiply-adds. It is infinite if it asks for something of a GPU.
template <class T>
double host_cost_of(const CallOf<T>& call, const Options& options) {
  if (options.algorithm != Algorithm::automatic || options.streams > 0 || call.weights != nullptr) return HUGE_VAL;
  constexpr double cost_of_an_entry = 32;
  auto batches = static_cast<double>(call.axes.empty() ? call.batches : 1);
  for (const BatchAxes::Axis& axis : call.axes) batches *= static_cast<double>(axis.size);
  const auto [m, n, k] =
      std::array{static_cast<double>(call.m), static_cast<double>(call.n), static_cast<double>(call.k)};
  constexpr double floats = sizeof(T) / 4.0;
  return batches * floats * ((m * n * k) + (cost_of_an_entry * ((m * k) + (k * n) + (m * n))));
}

/// Whether the call would run on kernels that are expected to take less of the GPU's time than cuBLAS. It checks the
/// sizes, but looks at no matrix.
template <class T>
bool beats_cublas(Context& context, const CallOf<T>& call);

/// Copies a factor of `lines` lines of `k` values from any memory into `values` on the device, waits, and describes the
/// copy.
Operand copy_factor(Context& context, const Operand& b, Index lines, Index k, Buffer<float>& values);

// The backends, for products with something to write. Where k is 0 they scale C. With `axes` of rank 2 or more, the
// product's strides are not used.
template <class T = float>
void multiply_on_cpu(Context& context, const ProductOf<T>& product);
template <class T>
void multiply_on_cuda(Context& context, const ProductOf<T>& product, const BatchAxes& axes, const Options& options);
template <class T>
bool beats_cublas_on_cuda(Context& context, const ProductOf<T>& product);
/// Whether the host may read what this points to.
bool is_on_host(Context& context, const void* pointer, const char* name);

/// C = epilogue(beta C) in host memory.
template <class T>
void scale_on_host(const ProductOf<T>& product, int threads);

/// Calls instantiate(T) for each type of product.
#define GPU_FOR_GEMM_TYPES(instantiate) instantiate(float) instantiate(double) instantiate(Complex)

}  // namespace libgpu::gemm
