/** @file
 * The matrix product, in float32, float64 and complex64. core.h states the conventions. */
#ifndef GPU_GEMM_H
#define GPU_GEMM_H

#include "gpu/core.h"

#ifdef __cplusplus
extern "C" {
#endif

/** How a matrix lies in memory. The values are CBLAS's. */
typedef int32_t gpu_layout;
enum {
  GPU_LAYOUT_ROW_MAJOR = 101,   /**< Row after row, as in C and .NET. */
  GPU_LAYOUT_COLUMN_MAJOR = 102 /**< Column after column, as in Fortran. */
};
/** Whether a matrix is transposed. The values are CBLAS's. */
typedef int32_t gpu_transpose;
enum {
  GPU_TRANSPOSE_NO = 111,       /**< It is used as it is. */
  GPU_TRANSPOSE_YES = 112,      /**< It is transposed. */
  GPU_TRANSPOSE_CONJUGATE = 113 /**< It is transposed and conjugated, which leaves a real matrix transposed. */
};

/** A way to multiply matrices. All but the automatic choice need a CUDA context. */
typedef int32_t gpu_gemm_algorithm;
enum {
  GPU_GEMM_ALGORITHM_CUBLAS = 0,                /**< cuBLAS, which is loaded on first use. */
  GPU_GEMM_ALGORITHM_BASIC = 1,                 /**< One thread computes each entry. */
  GPU_GEMM_ALGORITHM_GMEM_COALESCED = 2,        /**< One thread computes each entry, and a warp's loads are adjacent. */
  GPU_GEMM_ALGORITHM_SHAREDMEM = 3,             /**< Tiles are staged in shared memory. */
  GPU_GEMM_ALGORITHM_SHAREDMEM_MULTIOUTPUT = 4, /**< Tiles in shared memory, with 4 by 4 entries for each thread. */
  /** The same kernel, with host matrices copied in turn with the product. */
  GPU_GEMM_ALGORITHM_SHAREDMEM_MULTIOUTPUT_1STREAM = 5,
  /** The same kernel, with the copies overlapping the product. */
  GPU_GEMM_ALGORITHM_SHAREDMEM_MULTIOUTPUT_MULTISTREAM = 6,
  GPU_GEMM_ALGORITHM_TUNED = 7, /**< Plain float32 at full speed. */
  GPU_GEMM_ALGORITHM_SPLIT = 8, /**< Float32 accuracy on the tensor cores of sm_80 and later. */
  GPU_GEMM_ALGORITHM_AUTO = 9   /**< The fastest that keeps the precision; OpenBLAS on the CPU. */
};

/** Such as "gmem_coalesced"; NULL for a number that is no algorithm. */
GPU_API const char* gpu_gemm_algorithm_name(gpu_gemm_algorithm algorithm);

/** How exact the factors of a product stay. */
typedef int32_t gpu_precision;
enum {
  GPU_PRECISION_FLOAT32 = 0, /**< They keep float32 accuracy. */
  GPU_PRECISION_TF32 = 1     /**< The automatic choice and cuBLAS may round them to 11 bits. */
};

/** The settings of a matrix product. */
typedef struct gpu_gemm_options {
  int64_t struct_size;
  /** The way to multiply. All but auto need a GPU. @default GPU_GEMM_ALGORITHM_AUTO */
  gpu_gemm_algorithm algorithm;
  /** TF32 lets auto and cublas round the factors of a float32 product to 11 bits. @default GPU_PRECISION_FLOAT32 */
  gpu_precision precision;
  /** Host matrices are cut into this many panels, and each is copied to the GPU on its own stream.
   * @range [1, 64] @default 0: chosen by their size */
  int64_t streams;
} gpu_gemm_options;

GPU_API gpu_status gpu_gemm_options_init(gpu_gemm_options* options, int64_t struct_size);

/** C = alpha op(A) op(B) + beta C, where op(A) is m by k and op(B) is k by n, as in BLAS: with beta 0, C is not read,
 * and with alpha 0 or k 0, neither are A and B. C must not overlap them. After a bad argument C is untouched.
 *
 * On a CUDA context each matrix may be in device, pinned or ordinary host memory. With all three on the device, the
 * call only queues the work on the context's stream. Otherwise it returns when C is complete; host matrices pass
 * through the GPU in tiles, so they may be larger than its memory or the context's memory_limit. On a CPU context all
 * three are in host memory. A context that is recording tensor operations refuses it, since no replay would repeat it.
 */
GPU_API GPU_C_ONLY gpu_status gpu_sgemm(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a,
                                        gpu_transpose transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
                                        GPU_ANY_MEMORY const float* a, int64_t lda, GPU_ANY_MEMORY const float* b,
                                        int64_t ldb, float beta, GPU_ANY_MEMORY float* c, int64_t ldc,
                                        const gpu_gemm_options* options);

/** The same for `batches` products, whose matrices lie a stride of floats apart. A stride of 0 shares A or B. */
GPU_API GPU_C_ONLY gpu_status gpu_sgemm_strided_batched(
    gpu_context* context, gpu_layout layout, gpu_transpose transpose_a, gpu_transpose transpose_b, int64_t m, int64_t n,
    int64_t k, float alpha, GPU_ANY_MEMORY const float* a, int64_t lda, int64_t stride_a, GPU_ANY_MEMORY const float* b,
    int64_t ldb, int64_t stride_b, float beta, GPU_ANY_MEMORY float* c, int64_t ldc, int64_t stride_c, int64_t batches,
    const gpu_gemm_options* options);

/** Both in float64. The algorithm is AUTO, CUBLAS or BASIC, and the precision stays at its default. */
GPU_API GPU_C_ONLY gpu_status gpu_dgemm(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a,
                                        gpu_transpose transpose_b, int64_t m, int64_t n, int64_t k, double alpha,
                                        GPU_ANY_MEMORY const double* a, int64_t lda, GPU_ANY_MEMORY const double* b,
                                        int64_t ldb, double beta, GPU_ANY_MEMORY double* c, int64_t ldc,
                                        const gpu_gemm_options* options);
GPU_API GPU_C_ONLY gpu_status gpu_dgemm_strided_batched(
    gpu_context* context, gpu_layout layout, gpu_transpose transpose_a, gpu_transpose transpose_b, int64_t m, int64_t n,
    int64_t k, double alpha, GPU_ANY_MEMORY const double* a, int64_t lda, int64_t stride_a,
    GPU_ANY_MEMORY const double* b, int64_t ldb, int64_t stride_b, double beta, GPU_ANY_MEMORY double* c, int64_t ldc,
    int64_t stride_c, int64_t batches, const gpu_gemm_options* options);

/** Both in complex64. Each value, like alpha and beta, is two floats: its real and its imaginary part. Sizes, leading
 * dimensions and strides count whole values. Alpha and beta are in host memory. */
GPU_API GPU_C_ONLY gpu_status gpu_cgemm(gpu_context* context, gpu_layout layout, gpu_transpose transpose_a,
                                        gpu_transpose transpose_b, int64_t m, int64_t n, int64_t k, const void* alpha,
                                        GPU_ANY_MEMORY const void* a, int64_t lda, GPU_ANY_MEMORY const void* b,
                                        int64_t ldb, const void* beta, GPU_ANY_MEMORY void* c, int64_t ldc,
                                        const gpu_gemm_options* options);
GPU_API GPU_C_ONLY gpu_status gpu_cgemm_strided_batched(
    gpu_context* context, gpu_layout layout, gpu_transpose transpose_a, gpu_transpose transpose_b, int64_t m, int64_t n,
    int64_t k, const void* alpha, GPU_ANY_MEMORY const void* a, int64_t lda, int64_t stride_a,
    GPU_ANY_MEMORY const void* b, int64_t ldb, int64_t stride_b, const void* beta, GPU_ANY_MEMORY void* c, int64_t ldc,
    int64_t stride_c, int64_t batches, const gpu_gemm_options* options);

/** A float32 factor B that is kept on a context's device, already split for the tensor cores. */
typedef struct gpu_gemm_weights gpu_gemm_weights;

/** Copies the k by n matrix B, which may be changed or freed once this returns. On a GPU with tensor cores, the weights
 * take twice the memory of B. */
GPU_API gpu_status gpu_gemm_weights_create(gpu_context* context, gpu_layout layout, int64_t k, int64_t n,
                                           GPU_ANY_MEMORY const float* b, int64_t ldb, gpu_gemm_weights** weights);
GPU_API void gpu_gemm_weights_destroy(gpu_gemm_weights* weights);

/** The type of a product's values. */
typedef int32_t gpu_gemm_type;
enum {
  GPU_GEMM_TYPE_FLOAT32 = 0,  /**< Single precision. */
  GPU_GEMM_TYPE_FLOAT64 = 1,  /**< Double precision. */
  GPU_GEMM_TYPE_COMPLEX64 = 2 /**< A real and an imaginary part in single precision. */
};

/** A function that a product applies to each entry of its result. */
typedef int32_t gpu_gemm_activation;
enum {
  GPU_GEMM_ACTIVATION_NONE = 0,     /**< The entry stays as it is. */
  GPU_GEMM_ACTIVATION_RELU = 1,     /**< A negative entry becomes zero. */
  GPU_GEMM_ACTIVATION_GELU = 2,     /**< The entry is multiplied by the normal distribution function at it. */
  GPU_GEMM_ACTIVATION_GELU_TANH = 3 /**< The usual approximation of GELU by a hyperbolic tangent. */
};

/** The general product, C = activation(alpha op(A) op(B) + beta C + bias). What it shares with gpu_sgemm means the
 * same. Its _init makes it one row-major float32 product without transposes, with alpha 1 and everything else 0. */
typedef struct gpu_gemm_product {
  int64_t struct_size;
  gpu_gemm_type type;
  gpu_layout layout;
  gpu_transpose transpose_a;
  gpu_transpose transpose_b;
  int64_t m;
  int64_t n;
  int64_t k;
  double alpha;
  double alpha_imaginary;
  double beta;
  double beta_imaginary;
  const void* a;
  int64_t lda;
  const void* b;
  int64_t ldb;
  void* c;
  int64_t ldc;
  /** The number of axes of a batch, which may be 0. The next four arrays have this length, and are in host memory. */
  int64_t rank;
  const int64_t* batches;   /**< The number of products along each axis. */
  const int64_t* strides_a; /**< The values from one matrix to the next along each axis. A stride of 0 broadcasts. */
  const int64_t* strides_b;
  const int64_t* strides_c;
  /** If not 0, a, b and c are arrays with a pointer to each matrix of the batch, and the strides may be NULL. The three
   * arrays are all in host memory or all on the GPU. Arrays on the GPU must point into it, which nothing checks. */
  int32_t indirect;
  gpu_gemm_activation activation; /**< For float32 only, like the bias and the weights. */
  const float* bias;              /**< NULL, or n values in any memory, which are added to each row of C. */
  /** If not NULL, these are op(B) in every product of the batch, and b, ldb, transpose_b and strides_b are not used. */
  const gpu_gemm_weights* weights;
} gpu_gemm_product;

GPU_API gpu_status gpu_gemm_product_init(gpu_gemm_product* product, int64_t struct_size);
GPU_API gpu_status gpu_gemm_multiply(gpu_context* context, const gpu_gemm_product* product,
                                     const gpu_gemm_options* options);

/** Sets `faster` to 1 if the automatic choice expects to need less of the GPU's time for this product than cuBLAS, and
 * otherwise to 0. It is for programs that have cuBLAS at hand, and uses no pointer to a matrix. A product that is
 * faster may also be queued while the context's stream is being captured in a CUDA graph. */
GPU_API gpu_status gpu_gemm_beats_cublas(gpu_context* context, const gpu_gemm_product* product,
                                         GPU_OUT int32_t* faster);

#ifdef __cplusplus
}
#endif
#endif
