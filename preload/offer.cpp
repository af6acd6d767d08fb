#include "offer.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <tuple>

#include "gpu/gemm.h"
#include "lookup.hpp"

namespace preload {
namespace {

struct Driver {
  decltype(&cuCtxGetId) context_id = reinterpret_cast<decltype(context_id)>(driver_function("cuCtxGetId"));
  decltype(&cuCtxGetDevice) device = reinterpret_cast<decltype(device)>(driver_function("cuCtxGetDevice"));
  decltype(&cuPointerGetAttribute) attribute =
      reinterpret_cast<decltype(attribute)>(driver_function("cuPointerGetAttribute"));

  [[nodiscard]] bool is_loaded() const { return context_id != nullptr && device != nullptr && attribute != nullptr; }
  [[nodiscard]] bool is_on_gpu(const void* pointer) const {
    unsigned type = 0;
    return attribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, reinterpret_cast<CUdeviceptr>(pointer)) == CUDA_SUCCESS &&
           type == CU_MEMORYTYPE_DEVICE;
  }
};

/// A libgpu context on one of the program's streams. It is never destroyed, since its CUDA context may go first.
struct Lane {
  gpu_context* context = nullptr;
  std::mutex turn;
};

/// Null if libgpu cannot use the current GPU, or if the program has so many streams that their workspaces would add up.
Lane* lane_of(const Driver& driver, cudaStream_t stream) {
  constexpr std::size_t most_lanes = 64;
  static auto& mutex = *new std::mutex;
  static auto& lanes = *new std::map<std::tuple<unsigned long long, cudaStream_t, std::thread::id>, Lane>;
  unsigned long long context_id = 0;
  CUdevice device = 0;
  if (driver.context_id(nullptr, &context_id) != CUDA_SUCCESS || driver.device(&device) != CUDA_SUCCESS) return nullptr;
  const std::tuple key{context_id, stream,
                       stream == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id()};
  const std::scoped_lock lock(mutex);
  if (!lanes.contains(key) && lanes.size() >= most_lanes) return nullptr;
  const auto [place, is_new] = lanes.try_emplace(key);
  Lane& lane = place->second;
  if (is_new) {
    const std::string name = "cuda:" + std::to_string(device);
    gpu_context_options options;
    gpu_context_options_init(&options, sizeof options);
    options.device = name.c_str();
    options.stream = stream;
    options.adopt_stream = 1;
    gpu_context_create(&options, &lane.context);
  }
  return lane.context == nullptr ? nullptr : &lane;
}

template <class Value>
std::optional<Value> setting_of(const Call& call, const char* getter) {
  const auto get = reinterpret_cast<cublasStatus_t (*)(cublasHandle_t, Value*)>(cublas_function(call.caller, getter));
  Value value{};
  return get != nullptr && get(call.handle, &value) == CUBLAS_STATUS_SUCCESS ? std::optional(value) : std::nullopt;
}

/// Whether it asks for ordinary float32 or complex64 arithmetic, with scalars that the host can read.
bool is_ordinary(const Call& call) {
  const cudaDataType type = call.c.type;
  if ((type != CUDA_R_32F && type != CUDA_C_32F) || call.a.type != type || call.b.type != type ||
      call.compute != CUBLAS_COMPUTE_32F || call.alpha == nullptr || call.beta == nullptr)
    return false;
  const auto math = setting_of<cublasMath_t>(call, "cublasGetMathMode");
  return math && (*math & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == CUBLAS_DEFAULT_MATH &&
         setting_of<cublasPointerMode_t>(call, "cublasGetPointerMode_v2") == CUBLAS_POINTER_MODE_HOST;
}

/// The result points into `call`.
gpu_gemm_product product_of(const Call& call) {
  static_assert(CUBLAS_OP_T == GPU_TRANSPOSE_YES - GPU_TRANSPOSE_NO &&
                CUBLAS_OP_C == GPU_TRANSPOSE_CONJUGATE - GPU_TRANSPOSE_NO);
  const bool is_complex = call.c.type == CUDA_C_32F;
  const auto* alpha = static_cast<const float*>(call.alpha);
  const auto* beta = static_cast<const float*>(call.beta);
  gpu_gemm_product product;
  gpu_gemm_product_init(&product, sizeof product);
  product.type = is_complex ? GPU_GEMM_TYPE_COMPLEX64 : GPU_GEMM_TYPE_FLOAT32;
  product.layout = GPU_LAYOUT_COLUMN_MAJOR;
  product.transpose_a = GPU_TRANSPOSE_NO + static_cast<int>(call.operation_a);
  product.transpose_b = GPU_TRANSPOSE_NO + static_cast<int>(call.operation_b);
  product.m = call.m;
  product.n = call.n;
  product.k = call.k;
  product.alpha = alpha[0];
  product.alpha_imaginary = is_complex ? alpha[1] : 0;
  product.beta = beta[0];
  product.beta_imaginary = is_complex ? beta[1] : 0;
  product.a = call.a.data;
  product.lda = call.a.leading;
  product.b = call.b.data;
  product.ldb = call.b.leading;
  product.c = const_cast<void*>(call.c.data);
  product.ldc = call.c.leading;
  product.rank = 1;
  product.batches = &call.batches;
  product.strides_a = &call.a.stride;
  product.strides_b = &call.b.stride;
  product.strides_c = &call.c.stride;
  product.indirect = call.indirect ? 1 : 0;
  return product;
}

void log(const Call& call, gpu_status status) {
  static const char* const asked = std::getenv("GPU_PRELOAD_LOG");
  if (asked == nullptr || std::string_view(asked).empty() || std::string_view(asked) == "0") return;
  std::fprintf(stderr, "libgpu took %s: %" PRId64 " of %" PRId64 " x %" PRId64 " x %" PRId64 "%s%s\n", call.name,
               call.batches, call.m, call.n, call.k,
               status == GPU_OK ? "" : ", and failed: ", status == GPU_OK ? "" : gpu_last_error());
}

}  // namespace

std::optional<cublasStatus_t> offer(const Call& call) noexcept try {
  // Smaller products are bound by their launch, which must not wait for these questions.
  constexpr double least_terms = 1e6;
  const auto real = [](std::int64_t size) { return static_cast<double>(size); };
  if (real(call.batches) * real(call.m) * real(call.n) * real(call.k) < least_terms || !is_ordinary(call))
    return std::nullopt;
  static const Driver driver;
  const auto stream = setting_of<cudaStream_t>(call, "cublasGetStream_v2");
  Lane* lane = driver.is_loaded() && stream ? lane_of(driver, *stream) : nullptr;
  if (lane == nullptr) return std::nullopt;

  const gpu_gemm_product product = product_of(call);
  const std::scoped_lock lock(lane->turn);
  std::int32_t faster = 0;
  if (gpu_gemm_beats_cublas(lane->context, &product, &faster) != GPU_OK || faster == 0 ||
      !std::ranges::all_of(std::array{product.a, product.b, call.c.data},
                           [](const void* data) { return driver.is_on_gpu(data); }))
    return std::nullopt;
  const gpu_status status = gpu_gemm_multiply(lane->context, &product, nullptr);
  // C is untouched after these, and cuBLAS accepts some arguments that libgpu does not.
  if (status == GPU_ERROR_BAD_ARGUMENT || status == GPU_ERROR_OUT_OF_MEMORY) return std::nullopt;
  log(call, status);
  return status == GPU_OK ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
} catch (const std::bad_alloc&) {
  return std::nullopt;
}

}  // namespace preload
