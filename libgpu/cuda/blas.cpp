#include "libgpu/cuda/blas.hpp"

#include <cublas_v2.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <mutex>
#include <utility>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/shared_library.hpp"
#include "libgpu/cuda/driver.hpp"

namespace libgpu::cuda {
namespace {

/// The single product and the two batched ones of one type.
template <class Single, class Strided, class Indirect>
struct Products {
  Single single = nullptr;
  Strided strided = nullptr;
  Indirect indirect = nullptr;

  void find(SharedLibrary& library, char type) {
    library.find(single, fmt::format("cublas{}gemm_v2", type).c_str());
    library.find(strided, fmt::format("cublas{}gemmStridedBatched_64", type).c_str());
    library.find(indirect, fmt::format("cublas{}gemmBatched_64", type).c_str());
  }
};

/// A process can hold only one copy. So one that it has comes first, and then the one that PyTorch would load later.
std::vector<std::string> places_of_cublas() {
  const std::string name = fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR);
  if (SharedLibrary::is_loaded(name.c_str())) return {name};
  const std::string package = CUBLAS_VER_MAJOR == 12 ? "cublas" : fmt::format("cu{}", CUBLAS_VER_MAJOR);
  std::vector places{in_python_packages(fmt::format("nvidia/{}/lib/{}", package, name))};
  for (const char* home : {std::getenv("CUDA_HOME"), std::getenv("CUDA_PATH")}) {
    if (home == nullptr || *home == '\0') continue;
    for (const char* folder : {"lib64", "lib"}) places.push_back(fmt::format("{}/{}/{}", home, folder, name));
  }
  std::erase_if(places, [](const std::string& path) { return access(path.c_str(), F_OK) != 0; });
  places.insert(places.end(), {name, "/usr/local/cuda/lib64/" + name});
  return places;
}

struct Functions {
  Functions() {
    library.find(create, "cublasCreate_v2");
    library.find(set_stream, "cublasSetStream_v2");
    library.find(set_math_mode, "cublasSetMathMode");
    library.find(describe, "cublasGetStatusString");
    sgemm.find(library, 'S');
    dgemm.find(library, 'D');
    cgemm.find(library, 'C');
  }

  SharedLibrary library{places_of_cublas()};
  decltype(&cublasCreate_v2) create = nullptr;
  decltype(&cublasSetStream_v2) set_stream = nullptr;
  decltype(&cublasSetMathMode) set_math_mode = nullptr;
  decltype(&cublasGetStatusString) describe = nullptr;
  Products<decltype(&cublasSgemm_v2), decltype(&cublasSgemmStridedBatched_64), decltype(&cublasSgemmBatched_64)> sgemm;
  Products<decltype(&cublasDgemm_v2), decltype(&cublasDgemmStridedBatched_64), decltype(&cublasDgemmBatched_64)> dgemm;
  Products<decltype(&cublasCgemm_v2), decltype(&cublasCgemmStridedBatched_64), decltype(&cublasCgemmBatched_64)> cgemm;
};

const Functions& cublas() {
  static const Functions functions;
  return functions;
}

struct SpareHandles {
  std::mutex mutex;
  Blas::Handles handles;
};

/// It is never destroyed, since a context may outlive the library's statics.
SpareHandles& spare_handles() {
  static auto* const spares = new SpareHandles;
  return *spares;
}

auto products_of(float /*type*/) { return cublas().sgemm; }
auto products_of(double /*type*/) { return cublas().dgemm; }
auto products_of(float2 /*type*/) { return cublas().cgemm; }

template <class T>
cublasOperation_t operation_of(const Blas::Matrix<T>& matrix) {
  if (!matrix.transposed) return CUBLAS_OP_N;
  return matrix.conjugated ? CUBLAS_OP_C : CUBLAS_OP_T;
}

void check_blas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? Status::out_of_memory : Status::device_fault, "cuBLAS failed: {}",
       cublas().describe(status));
}

}  // namespace

const std::string& Blas::problem() { return cublas().library.problem(); }

Blas::Blas(cudaStream_t stream) {
  if (!problem().empty()) {
    fail(Status::no_device, "cuBLAS cannot be loaded: {}; set CUDA_HOME to a toolkit, or install libgpu[cuda] with pip",
         problem());
  }
  unsigned long long context_id = 0;
  driver().get_id(nullptr, &context_id);
  const std::scoped_lock lock(spare_handles().mutex);
  auto& spares = spare_handles().handles;
  auto spare = spares.find(context_id);
  if (spare == spares.end()) {
    check_blas(cublas().create(&handle_));
    spare = spares.emplace(context_id, handle_);
  }
  handle_ = spare->second;
  check_blas(cublas().set_math_mode(handle_, CUBLAS_DEFAULT_MATH));
  use_stream(stream);
  entry_ = spares.extract(spare);
}

Blas::~Blas() {  // NOLINT(bugprone-exception-escape): putting an entry back allocates nothing.
  const std::scoped_lock lock(spare_handles().mutex);
  spare_handles().handles.insert(std::move(entry_));
}

void Blas::use_stream(cudaStream_t stream) { check_blas(cublas().set_stream(handle_, stream)); }

template <class T>
void Blas::gemm(Index m, Index n, Index k, Index batches, T alpha, const Matrix<T>& a, const Matrix<T>& b, T beta,
                const Matrix<T>& c, bool tf32) {
  if (tf32 != tf32_)
    check_blas(cublas().set_math_mode(handle_, tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH));
  tf32_ = tf32;
  const cublasOperation_t op_a = operation_of(a);
  const cublasOperation_t op_b = operation_of(b);
  const auto [single, strided, indirect] = products_of(T{});
  T* result = const_cast<T*>(c.data);
  if (c.table != nullptr) {
    check_blas(indirect(handle_, op_a, op_b, m, n, k, &alpha, a.table, a.leading, b.table, b.leading, &beta,
                        const_cast<T* const*>(c.table), c.leading, batches));
  } else if (batches == 1 && std::max({m, n, k, a.leading, b.leading, c.leading}) <= std::numeric_limits<int>::max()) {
    const auto narrow = [](Index size) { return static_cast<int>(size); };
    check_blas(single(handle_, op_a, op_b, narrow(m), narrow(n), narrow(k), &alpha, a.data, narrow(a.leading), b.data,
                      narrow(b.leading), &beta, result, narrow(c.leading)));
  } else {
    check_blas(strided(handle_, op_a, op_b, m, n, k, &alpha, a.data, a.leading, a.stride, b.data, b.leading, b.stride,
                       &beta, result, c.leading, c.stride, batches));
  }
}

template void Blas::gemm(Index, Index, Index, Index, float, const Matrix<float>&, const Matrix<float>&, float,
                         const Matrix<float>&, bool);
template void Blas::gemm(Index, Index, Index, Index, double, const Matrix<double>&, const Matrix<double>&, double,
                         const Matrix<double>&, bool);
template void Blas::gemm(Index, Index, Index, Index, float2, const Matrix<float2>&, const Matrix<float2>&, float2,
                         const Matrix<float2>&, bool);

}  // namespace libgpu::cuda
