#include "gpu/gemm.h"

#include <vector>

#include "capi/gemm_options.g.hpp"
#include "libgpu/gemm/gemm.hpp"
#include "libgpu/tensor/engine.hpp"

using namespace libgpu;
using namespace libgpu::capi;
using namespace libgpu::gemm;

struct gpu_gemm_weights {
  std::shared_ptr<Context> context;
  Buffer<float> values;
  Weights weights;
};

namespace {

static_assert(static_cast<int>(Algorithm::automatic) == GPU_GEMM_ALGORITHM_AUTO &&
              static_cast<int>(Precision::tf32) == GPU_PRECISION_TF32 &&
              static_cast<int>(Activation::gelu_tanh) == GPU_GEMM_ACTIVATION_GELU_TANH);

bool is_column_major(gpu_layout layout) {
  return enum_of<int>(layout, GPU_LAYOUT_ROW_MAJOR, GPU_LAYOUT_COLUMN_MAJOR, "layout") == GPU_LAYOUT_COLUMN_MAJOR;
}

template <class T>
typename CallOf<T>::Matrix matrix_of(const void* data, Index leading, Index stride, gpu_transpose transpose,
                                     const char* name) {
  const int kind = enum_of<int>(transpose, GPU_TRANSPOSE_NO, GPU_TRANSPOSE_CONJUGATE, name);
  return {static_cast<const T*>(data), leading, stride, kind != GPU_TRANSPOSE_NO, kind == GPU_TRANSPOSE_CONJUGATE};
}

template <class T>
void run(gpu_context* context, const CallOf<T>& call, const gpu_gemm_options* options) {
  gemm::Options settings;
  load(read_options(options), settings);
  require(!deref(context, "context").tensors || !context->tensors->tape,
          "gemm cannot be recorded, so no replay would repeat it; multiply tensors with matmul");
  multiply(context->placement.for_arrays(host_cost_of(call, settings)), call, settings);
}

template <class T>
gpu_status run_strided(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a, gpu_transpose transpose_b,
                       int64_t m, int64_t n, int64_t k, const T* alpha, const void* a, int64_t lda, int64_t stride_a,
                       const void* b, int64_t ldb, int64_t stride_b, const T* beta, void* c, int64_t ldc,
                       int64_t stride_c, int64_t batches, const gpu_gemm_options* options) {
  return guard([&] {
    run<T>(context,
           {.column_major = is_column_major(layout),
            .m = m,
            .n = n,
            .k = k,
            .batches = batches,
            .alpha = deref(alpha, "alpha"),
            .beta = deref(beta, "beta"),
            .a = matrix_of<T>(a, lda, stride_a, transpose_a, "transpose_a"),
            .b = matrix_of<T>(b, ldb, stride_b, transpose_b, "transpose_b"),
            .c = static_cast<T*>(c),
            .ldc = ldc,
            .stride_c = stride_c},
           options);
  });
}

gpu_gemm_product default_product() {
  gpu_gemm_product product{};
  product.layout = GPU_LAYOUT_ROW_MAJOR;
  product.transpose_a = product.transpose_b = GPU_TRANSPOSE_NO;
  product.alpha = 1;
  return product;
}

template <class T>
T scalar_of(double real, double imaginary, const char* name) {
  if constexpr (std::is_same_v<T, Complex>) {
    return {static_cast<float>(real), static_cast<float>(imaginary)};
  } else {
    require(imaginary == 0, "{} has an imaginary part, but the product is real", name);
    return static_cast<T>(real);
  }
}

std::vector<BatchAxes::Axis> axes_of(const gpu_gemm_product& p) {
  const auto sizes = span_of(p.batches, p.rank, "batches");
  const auto stride = [&](const int64_t* strides, std::size_t axis, bool used, const char* name) {
    return used && p.indirect == 0 ? span_of(strides, p.rank, name)[axis] : 0;
  };
  std::vector<BatchAxes::Axis> axes(sizes.size());
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    axes[axis] = {sizes[axis], stride(p.strides_a, axis, true, "strides_a"),
                  stride(p.strides_b, axis, p.weights == nullptr, "strides_b"),
                  stride(p.strides_c, axis, true, "strides_c")};
  }
  return axes;
}

/// Calls use(call) with the call of the product's type.
template <class Use>
void with_call(gpu_context* context, const gpu_gemm_product* given, const Use& use) {
  const gpu_gemm_product p = read_struct(&deref(given, "product"), default_product(), "product");
  require(p.weights == nullptr || p.weights->context == placement_of(context).device(),
          "the weights belong to another context");
  const std::vector<BatchAxes::Axis> axes = axes_of(p);
  const auto convert = [&]<class T>(T /*type*/) {
    use(CallOf<T>{.column_major = is_column_major(p.layout),
                  .m = p.m,
                  .n = p.n,
                  .k = p.k,
                  .alpha = scalar_of<T>(p.alpha, p.alpha_imaginary, "alpha"),
                  .beta = scalar_of<T>(p.beta, p.beta_imaginary, "beta"),
                  .a = matrix_of<T>(p.a, p.lda, 0, p.transpose_a, "transpose_a"),
                  .b = matrix_of<T>(p.b, p.ldb, 0, p.transpose_b, "transpose_b"),
                  .c = static_cast<T*>(p.c),
                  .ldc = p.ldc,
                  .axes = axes,
                  .indirect = p.indirect != 0,
                  .bias = p.bias,
                  .activation = enum_of(p.activation, Activation::none, Activation::gelu_tanh, "activation"),
                  .weights = p.weights == nullptr ? nullptr : &p.weights->weights});
  };
  switch (enum_of<int>(p.type, GPU_GEMM_TYPE_FLOAT32, GPU_GEMM_TYPE_COMPLEX64, "type")) {
    case GPU_GEMM_TYPE_FLOAT32: return convert(float{});
    case GPU_GEMM_TYPE_FLOAT64: return convert(double{});
    default: return convert(Complex{});
  }
}

}  // namespace

const char* gpu_gemm_algorithm_name(gpu_gemm_algorithm algorithm) {
  const bool known = algorithm >= 0 && algorithm <= GPU_GEMM_ALGORITHM_AUTO;
  return known ? name_of(static_cast<Algorithm>(algorithm)) : nullptr;
}

gpu_status gpu_gemm_options_init(gpu_gemm_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_sgemm(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a, gpu_transpose transpose_b,
                     int64_t m, int64_t n, int64_t k, float alpha, const float* a, int64_t lda, const float* b,
                     int64_t ldb, float beta, float* c, int64_t ldc, const gpu_gemm_options* options) {
  return gpu_sgemm_strided_batched(context, layout, transpose_a, transpose_b, m, n, k, alpha, a, lda, 0, b, ldb, 0,
                                   beta, c, ldc, 0, 1, options);
}

gpu_status gpu_sgemm_strided_batched(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a,
                                     gpu_transpose transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
                                     const float* a, int64_t lda, int64_t stride_a, const float* b, int64_t ldb,
                                     int64_t stride_b, float beta, float* c, int64_t ldc, int64_t stride_c,
                                     int64_t batches, const gpu_gemm_options* options) {
  return run_strided(context, layout, transpose_a, transpose_b, m, n, k, &alpha, a, lda, stride_a, b, ldb, stride_b,
                     &beta, c, ldc, stride_c, batches, options);
}

gpu_status gpu_dgemm(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a, gpu_transpose transpose_b,
                     int64_t m, int64_t n, int64_t k, double alpha, const double* a, int64_t lda, const double* b,
                     int64_t ldb, double beta, double* c, int64_t ldc, const gpu_gemm_options* options) {
  return gpu_dgemm_strided_batched(context, layout, transpose_a, transpose_b, m, n, k, alpha, a, lda, 0, b, ldb, 0,
                                   beta, c, ldc, 0, 1, options);
}

gpu_status gpu_dgemm_strided_batched(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a,
                                     gpu_transpose transpose_b, int64_t m, int64_t n, int64_t k, double alpha,
                                     const double* a, int64_t lda, int64_t stride_a, const double* b, int64_t ldb,
                                     int64_t stride_b, double beta, double* c, int64_t ldc, int64_t stride_c,
                                     int64_t batches, const gpu_gemm_options* options) {
  return run_strided(context, layout, transpose_a, transpose_b, m, n, k, &alpha, a, lda, stride_a, b, ldb, stride_b,
                     &beta, c, ldc, stride_c, batches, options);
}

gpu_status gpu_cgemm(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a, gpu_transpose transpose_b,
                     int64_t m, int64_t n, int64_t k, const void* alpha, const void* a, int64_t lda, const void* b,
                     int64_t ldb, const void* beta, void* c, int64_t ldc, const gpu_gemm_options* options) {
  return gpu_cgemm_strided_batched(context, layout, transpose_a, transpose_b, m, n, k, alpha, a, lda, 0, b, ldb, 0,
                                   beta, c, ldc, 0, 1, options);
}

gpu_status gpu_cgemm_strided_batched(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a,
                                     gpu_transpose transpose_b, int64_t m, int64_t n, int64_t k, const void* alpha,
                                     const void* a, int64_t lda, int64_t stride_a, const void* b, int64_t ldb,
                                     int64_t stride_b, const void* beta, void* c, int64_t ldc, int64_t stride_c,
                                     int64_t batches, const gpu_gemm_options* options) {
  return run_strided(context, layout, transpose_a, transpose_b, m, n, k, static_cast<const Complex*>(alpha), a, lda,
                     stride_a, b, ldb, stride_b, static_cast<const Complex*>(beta), c, ldc, stride_c, batches, options);
}

gpu_status gpu_gemm_weights_create(gpu_context* context, gpu_layout layout, int64_t k, int64_t n, const float* b,
                                   int64_t ldb, gpu_gemm_weights** weights) {
  return guard([&] {
    gpu_gemm_weights*& made = fresh(weights, "weights");
    const std::shared_ptr<Context>& home = placement_of(context).device();
    Buffer<float> values;
    const Operand copy = copy_factor(*home, {b, ldb, 0, is_column_major(layout)}, n, k, values);
    made = new gpu_gemm_weights{home, std::move(values), Weights(*home, copy, n, k)};
  });
}

void gpu_gemm_weights_destroy(gpu_gemm_weights* weights) { delete weights; }

gpu_status gpu_gemm_product_init(gpu_gemm_product* product, int64_t struct_size) {
  return guard([&] { write_struct(product, struct_size, default_product(), "product"); });
}

gpu_status gpu_gemm_multiply(gpu_context* context, const gpu_gemm_product* product, const gpu_gemm_options* options) {
  return guard([&] { with_call(context, product, [&](const auto& call) { run(context, call, options); }); });
}

gpu_status gpu_gemm_beats_cublas(gpu_context* context, const gpu_gemm_product* product, int32_t* faster) {
  return guard([&] {
    with_call(context, product, [&](const auto& call) {
      deref(faster, "faster") = beats_cublas(*placement_of(context).device(), call) ? 1 : 0;
    });
  });
}
