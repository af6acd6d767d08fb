/** @file
 * Tensors with automatic gradients, with the meanings that PyTorch gives them. core.h states the conventions.
 *
 * - A tensor has 0 to 8 axes and lives on its context's device. The tensors of one call share a context.
 * - On a GPU a call only queues its work. Reading values, and gpu_context_synchronize, wait for it.
 * - Operands broadcast as in NumPy, and a negative axis counts from the end.
 * - An operation that is "exact for int64" gives int64 for int64 operands, and a result that int64 cannot hold is an
 *   error. On a GPU it may wait for that check. All other arithmetic gives float32, as does any with a float32 operand
 *   or a float scalar. In arithmetic, booleans are the int64 values 0 and 1.
 * - An integer that float32 cannot hold is rounded only by gpu_tensor_convert and the operations that say so. Anywhere
 *   else it is an error.
 * - A reduction runs over `count` axes, or over all if that is 0. With keep_axes not 0, they stay with length 1.
 * - Every `result` is a new handle for the caller to destroy, and is NULL after a failure. A view shares the memory of
 *   its source and keeps it alive.
 */
#ifndef GPU_TENSOR_H
#define GPU_TENSOR_H

#include "gpu/core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gpu_tensor gpu_tensor;

/** The type of a tensor's elements. */
typedef int32_t gpu_tensor_type;
enum {
  /** Only for reading files: int64 where integers are stored or needed, and otherwise float32. */
  GPU_TENSOR_TYPE_AUTO = 0,
  GPU_TENSOR_TYPE_FLOAT32 = 1, /**< 32-bit floating-point numbers. */
  GPU_TENSOR_TYPE_INT64 = 2,   /**< 64-bit signed integers. */
  GPU_TENSOR_TYPE_BOOL = 3     /**< One byte each, which is true unless it is 0. */
};

/** Which form of GELU is computed. */
typedef int32_t gpu_tensor_approximation;
enum {
  GPU_TENSOR_APPROXIMATION_NONE = 0, /**< The exact form, with the error function. */
  GPU_TENSOR_APPROXIMATION_TANH = 1  /**< The form with tanh, which GPT-2 uses. */
};

/** How the losses of the samples are combined. */
typedef int32_t gpu_tensor_reduction;
enum {
  GPU_TENSOR_REDUCTION_MEAN = 0, /**< Their mean. */
  GPU_TENSOR_REDUCTION_SUM = 1,  /**< Their sum. */
  GPU_TENSOR_REDUCTION_NONE = 2  /**< They stay apart. */
};

/** What fills the padding around a tensor. */
typedef int32_t gpu_tensor_padding;
enum {
  GPU_TENSOR_PADDING_CONSTANT = 0,  /**< One value. */
  GPU_TENSOR_PADDING_REFLECT = 1,   /**< A mirror image, which does not repeat the edge. */
  GPU_TENSOR_PADDING_REPLICATE = 2, /**< The value at the edge. */
  GPU_TENSOR_PADDING_CIRCULAR = 3   /**< The values at the other end. */
};

/** How a resized image takes its values. */
typedef int32_t gpu_tensor_interpolation;
enum {
  GPU_TENSOR_INTERPOLATION_NEAREST = 0,  /**< From the pixel that holds the new one's top left corner. */
  GPU_TENSOR_INTERPOLATION_BILINEAR = 1, /**< From the nearest 2 by 2 pixels. */
  GPU_TENSOR_INTERPOLATION_BICUBIC = 2   /**< From the nearest 4 by 4 pixels. */
};

typedef struct gpu_tensor_info {
  int64_t struct_size;
  gpu_tensor_type type;
  int32_t requires_grad; /**< Not 0 if a gradient flows through it. */
  int64_t rank;
  const int64_t* shape;
  const int64_t* strides; /**< In elements. */
  int64_t size;           /**< The number of elements. */
  const char* device;     /**< "cpu" or "cuda:N". */
  int32_t read_only;      /**< Not 0 if its memory was lent through DLPack for reading only. */
  int32_t reserved;
} gpu_tensor_info;

/* Making tensors and moving values. `values` are row-major in host memory. */

/** With `values` NULL it holds zeros. */
GPU_API gpu_status gpu_tensor_create(gpu_context* context, gpu_tensor_type type, int64_t rank, const int64_t* shape,
                                     const void* values, gpu_tensor** result);
GPU_API void gpu_tensor_destroy(gpu_tensor* tensor);
GPU_API gpu_status gpu_tensor_get_info(const gpu_tensor* tensor, gpu_tensor_info* info, int64_t struct_size);

/** `count` values of `type`, which must be as many as the tensor has. A float loses its fraction in an integer. */
GPU_API gpu_status gpu_tensor_get_values(const gpu_tensor* tensor, gpu_tensor_type type, void* values, int64_t count);
GPU_API gpu_status gpu_tensor_set_values(gpu_tensor* tensor, gpu_tensor_type type, const void* values, int64_t count);
/** The value of a tensor with one element. */
GPU_API gpu_status gpu_tensor_get_item(const gpu_tensor* tensor, GPU_OUT double* value);
/** The address of its first element on the device, for work on the context's stream. Autograd cannot see writes to it.
 */
GPU_API gpu_status gpu_tensor_get_data(gpu_tensor* tensor, void** data);

/** A copy on any context. No gradient flows through it. */
GPU_API gpu_status gpu_tensor_to_context(const gpu_tensor* a, gpu_context* context, gpu_tensor** result);

/* Begin generated: tensor operations */
/* clang-format off */

/* New tensors. */

/** A tensor with one value throughout. An empty shape makes a scalar. */
GPU_API gpu_status gpu_tensor_full(gpu_context* context, gpu_tensor_type type, int64_t rank, const int64_t* shape,
    double value, gpu_tensor** result);
/** Uniform random values in `[low, high)`. Each use needs a seed of its own, and each replay draws fresh numbers. */
GPU_API gpu_status gpu_tensor_random_uniform(gpu_context* context, int64_t rank, const int64_t* shape, float low,
    float high, uint64_t seed, gpu_tensor** result);
/** Normally distributed random values. Each use needs a seed of its own, and each replay draws fresh numbers. */
GPU_API gpu_status gpu_tensor_random_normal(gpu_context* context, int64_t rank, const int64_t* shape, float mean,
    float deviation, uint64_t seed, gpu_tensor** result);
/** A vector from `start` up to but not including `stop`, in steps that may be negative. */
GPU_API gpu_status gpu_tensor_arange(gpu_context* context, gpu_tensor_type type, double start, double stop, double step,
    gpu_tensor** result);

/* Elementwise. */

/** The elementwise sum. It is exact for int64. */
GPU_API gpu_status gpu_tensor_add(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_add, but `b` is a number. */
GPU_API gpu_status gpu_tensor_add_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_add, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_add_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_add, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_add_in_place(gpu_tensor* a, const gpu_tensor* b);
/** The elementwise difference. It is exact for int64. */
GPU_API gpu_status gpu_tensor_sub(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_sub, but `b` is a number. */
GPU_API gpu_status gpu_tensor_sub_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_sub, but `a` is a number. */
GPU_API gpu_status gpu_tensor_scalar_sub(float a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_sub, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_sub_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_sub, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_sub_in_place(gpu_tensor* a, const gpu_tensor* b);
/** The elementwise product. It is exact for int64. */
GPU_API gpu_status gpu_tensor_mul(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_mul, but `b` is a number. */
GPU_API gpu_status gpu_tensor_mul_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_mul, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_mul_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_mul, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_mul_in_place(gpu_tensor* a, const gpu_tensor* b);
/** The elementwise quotient. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_div(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_div, but `b` is a number. */
GPU_API gpu_status gpu_tensor_div_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_div, but `a` is a number. */
GPU_API gpu_status gpu_tensor_scalar_div(float a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_div, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_div_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_div, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_div_in_place(gpu_tensor* a, const gpu_tensor* b);
/** Each element raised to a power. It is exact for int64. */
GPU_API gpu_status gpu_tensor_pow(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_pow, but `b` is a number. */
GPU_API gpu_status gpu_tensor_pow_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** Python's `%`: the remainder with the sign of the divisor. It is exact for int64. */
GPU_API gpu_status gpu_tensor_remainder(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_remainder, but `b` is a number. */
GPU_API gpu_status gpu_tensor_remainder_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_remainder, but `a` is a number. */
GPU_API gpu_status gpu_tensor_scalar_remainder(float a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_remainder, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_remainder_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_remainder, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_remainder_in_place(gpu_tensor* a, const gpu_tensor* b);
/** Python's `//`: the quotient rounded down. It is exact for int64. */
GPU_API gpu_status gpu_tensor_floor_divide(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_floor_divide, but `b` is a number. */
GPU_API gpu_status gpu_tensor_floor_divide_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_floor_divide, but `a` is a number. */
GPU_API gpu_status gpu_tensor_scalar_floor_divide(float a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_floor_divide, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_floor_divide_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_floor_divide, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_floor_divide_in_place(gpu_tensor* a, const gpu_tensor* b);
/** The lesser of each pair, or NaN if either is. It is exact for int64. */
GPU_API gpu_status gpu_tensor_minimum(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_minimum, but `b` is a number. */
GPU_API gpu_status gpu_tensor_minimum_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_minimum, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_minimum_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_minimum, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_minimum_in_place(gpu_tensor* a, const gpu_tensor* b);
/** The greater of each pair, or NaN if either is. It is exact for int64. */
GPU_API gpu_status gpu_tensor_maximum(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_maximum, but `b` is a number. */
GPU_API gpu_status gpu_tensor_maximum_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** As gpu_tensor_maximum, but it writes to `out`, which may overlap the operands in any way. */
GPU_API gpu_status gpu_tensor_maximum_into(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor* out);
/** As gpu_tensor_maximum, but it writes to `a`, which may overlap `b` in any way. */
GPU_API gpu_status gpu_tensor_maximum_in_place(gpu_tensor* a, const gpu_tensor* b);
/** Each element, moved into a range. With a bound that has a fraction, the result is float32. It is exact for int64. */
GPU_API gpu_status gpu_tensor_clamp(const gpu_tensor* a, double low, double high, gpu_tensor** result);
/** The square root of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_sqrt(const gpu_tensor* a, gpu_tensor** result);
/** The reciprocal of each element's square root. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_rsqrt(const gpu_tensor* a, gpu_tensor** result);
/** The sine of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_sin(const gpu_tensor* a, gpu_tensor** result);
/** The cosine of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_cos(const gpu_tensor* a, gpu_tensor** result);
/** The error function of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_erf(const gpu_tensor* a, gpu_tensor** result);
/** The exponential of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_exp(const gpu_tensor* a, gpu_tensor** result);
/** The natural logarithm of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_log(const gpu_tensor* a, gpu_tensor** result);
/** The negative of each element. It is exact for int64. */
GPU_API gpu_status gpu_tensor_neg(const gpu_tensor* a, gpu_tensor** result);
/** The absolute value of each element. It is exact for int64. */
GPU_API gpu_status gpu_tensor_abs(const gpu_tensor* a, gpu_tensor** result);
/** The hyperbolic tangent of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_tanh(const gpu_tensor* a, gpu_tensor** result);
/** The logistic function, `1 / (1 + exp(-x))`, of each element. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_sigmoid(const gpu_tensor* a, gpu_tensor** result);
/** Each element, or 0 where it is negative. It is exact for int64. */
GPU_API gpu_status gpu_tensor_relu(const gpu_tensor* a, gpu_tensor** result);
/** 0 where the operand of a ReLU is not positive, and `grad` elsewhere. It is exact for int64. */
GPU_API gpu_status gpu_tensor_relu_backward(const gpu_tensor* a, const gpu_tensor* grad, gpu_tensor** result);
/** Each element times its sigmoid. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_silu(const gpu_tensor* a, gpu_tensor** result);
/** Each element times the share of the normal distribution that lies below it. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_gelu(const gpu_tensor* a, gpu_tensor_approximation approximate, gpu_tensor** result);

/* Booleans. */

/** Whether the elements are equal. NaN equals nothing. It is exact for int64. */
GPU_API gpu_status gpu_tensor_equal(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_equal, but `b` is a number. */
GPU_API gpu_status gpu_tensor_equal_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** Whether the elements differ. It is exact for int64. */
GPU_API gpu_status gpu_tensor_not_equal(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_not_equal, but `b` is a number. */
GPU_API gpu_status gpu_tensor_not_equal_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** Whether the first element is less. It is exact for int64. */
GPU_API gpu_status gpu_tensor_less(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_less, but `b` is a number. */
GPU_API gpu_status gpu_tensor_less_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** Whether the first element is less or equal. It is exact for int64. */
GPU_API gpu_status gpu_tensor_less_equal(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_less_equal, but `b` is a number. */
GPU_API gpu_status gpu_tensor_less_equal_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** Whether the first element is greater. It is exact for int64. */
GPU_API gpu_status gpu_tensor_greater(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_greater, but `b` is a number. */
GPU_API gpu_status gpu_tensor_greater_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** Whether the first element is greater or equal. It is exact for int64. */
GPU_API gpu_status gpu_tensor_greater_equal(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** As gpu_tensor_greater_equal, but `b` is a number. */
GPU_API gpu_status gpu_tensor_greater_equal_scalar(const gpu_tensor* a, float b, gpu_tensor** result);
/** Whether both are true. A number is true unless it is 0. It is exact for int64. */
GPU_API gpu_status gpu_tensor_logical_and(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** Whether either is true. It is exact for int64. */
GPU_API gpu_status gpu_tensor_logical_or(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** Whether exactly one is true. It is exact for int64. */
GPU_API gpu_status gpu_tensor_logical_xor(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** Whether each element is false. It is exact for int64. */
GPU_API gpu_status gpu_tensor_logical_not(const gpu_tensor* a, gpu_tensor** result);
/** The element of `a` where the bool condition holds, and that of `b` elsewhere. It is exact for int64. */
GPU_API gpu_status gpu_tensor_where(const gpu_tensor* condition, const gpu_tensor* a, const gpu_tensor* b,
    gpu_tensor** result);
/** A copy with a number wherever the bool mask is true. It is exact for int64. */
GPU_API gpu_status gpu_tensor_masked_fill(const gpu_tensor* a, const gpu_tensor* mask, double value,
    gpu_tensor** result);

/* Views. */

/** The same elements in another shape, in which one length may be -1 for what is left. It is a view where strides can
 * give that shape, and otherwise a copy. It is exact for int64. */
GPU_API gpu_status gpu_tensor_reshape(const gpu_tensor* a, int64_t rank, const int64_t* shape, gpu_tensor** result);
/** A view whose axis `i` is the operand's axis `axes[i]`. It is exact for int64. */
GPU_API gpu_status gpu_tensor_permute(const gpu_tensor* a, int64_t rank, const int64_t* axes, gpu_tensor** result);
/** A view with two axes exchanged: -2 and -1 for a matrix or a batch of them. It is exact for int64. */
GPU_API gpu_status gpu_tensor_transpose(const gpu_tensor* a, int64_t first_axis, int64_t second_axis,
    gpu_tensor** result);
/** A view of Python's `start:stop:step` along an axis, with a positive step. Negative ends count from the end, and both
 * are clamped to the axis. It is exact for int64. */
GPU_API gpu_status gpu_tensor_slice(const gpu_tensor* a, int64_t axis, int64_t start, int64_t stop, int64_t step,
    gpu_tensor** result);
/** A view of one position of an axis, without that axis. A negative one counts from the end. It is exact for int64. */
GPU_API gpu_status gpu_tensor_slice_at(const gpu_tensor* a, int64_t axis, int64_t position, gpu_tensor** result);
/** A view of one of several equal parts of an axis. The wrappers' `split` gives them all. It is exact for int64. */
GPU_API gpu_status gpu_tensor_split_part(const gpu_tensor* a, int64_t axis, int64_t parts, int64_t part,
    gpu_tensor** result);
/** A read-only view that is broadcast to a shape, in which -1 keeps a length. It is exact for int64. */
GPU_API gpu_status gpu_tensor_expand(const gpu_tensor* a, int64_t rank, const int64_t* shape, gpu_tensor** result);
/** A view through which no gradient flows. It is exact for int64. */
GPU_API gpu_status gpu_tensor_detach(const gpu_tensor* a, gpu_tensor** result);

/* Copies and selections. */

/** A tensor of rank 0 on the operand's context, for use as a scalar operand. It is float32 if the operand is, and
 * otherwise int64. It is exact for int64. */
GPU_API gpu_status gpu_tensor_scalar_like(const gpu_tensor* like, int64_t value, gpu_tensor** result);
/** A contiguous copy. It is exact for int64. */
GPU_API gpu_status gpu_tensor_clone(const gpu_tensor* a, gpu_tensor** result);
/** The tensor itself if it is contiguous, and otherwise a contiguous copy. It is exact for int64. */
GPU_API gpu_status gpu_tensor_contiguous(const gpu_tensor* a, gpu_tensor** result);
/** The values in a type: shared if they have it already, and otherwise a converted copy. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_convert(const gpu_tensor* a, gpu_tensor_type type, gpu_tensor** result);
/** The tensors one after another along an axis that they have. It is exact for int64. */
GPU_API gpu_status gpu_tensor_concatenate(int64_t count, const gpu_tensor* const* tensors, int64_t axis,
    gpu_tensor** result);
/** Tensors of one shape, side by side along a new axis. It is exact for int64. */
GPU_API gpu_status gpu_tensor_stack(int64_t count, const gpu_tensor* const* tensors, int64_t axis, gpu_tensor** result);
/** A copy with padding. The amounts are pairs for before and after, from the last axis backwards. The value is for the
 * constant mode. It is exact for int64. */
GPU_API gpu_status gpu_tensor_pad(const gpu_tensor* a, int64_t count, const int64_t* amounts, gpu_tensor_padding mode,
    double value, gpu_tensor** result);
/** `count` copies of the whole tensor, one after another along the axis. It is exact for int64. */
GPU_API gpu_status gpu_tensor_repeat(const gpu_tensor* a, int64_t axis, int64_t count, gpu_tensor** result);
/** NumPy's `take_along_axis`, and PyTorch's `gather`. `indices` is int64, with the operand's rank, and its length or 1
 * on every other axis. So indices of `[rows, 1]` pick one entry of each row along axis 1, and whole rows along axis 0.
 * A negative index counts from the end. It is exact for int64. */
GPU_API gpu_status gpu_tensor_select(const gpu_tensor* a, int64_t axis, const gpu_tensor* indices, gpu_tensor** result);
/** NumPy's `take`: the slices that the indices pick along an axis, which the indices' axes replace. It is exact for
 * int64. */
GPU_API gpu_status gpu_tensor_take(const gpu_tensor* a, int64_t axis, const gpu_tensor* indices, gpu_tensor** result);
/** A copy in which the values, broadcast, are added to the entries that `select` would pick. An index may come any
 * number of times. It is exact for int64. */
GPU_API gpu_status gpu_tensor_scatter_add(const gpu_tensor* a, int64_t axis, const gpu_tensor* indices,
    const gpu_tensor* values, gpu_tensor** result);

/* In place. */

/** Sets every element. It is exact for int64. */
GPU_API gpu_status gpu_tensor_fill(gpu_tensor* tensor, double value);
/** Copies `source` into the tensor, broadcast and converted. It is exact for int64. */
GPU_API gpu_status gpu_tensor_assign(gpu_tensor* tensor, const gpu_tensor* source);
/** Sets the entries that the indices select, as NumPy's `put_along_axis` does. For int64 the value is a whole number
 * under 2^24. It is exact for int64. */
GPU_API gpu_status gpu_tensor_select_set(gpu_tensor* a, int64_t axis, const gpu_tensor* indices, float value);
/** Stores the values, broadcast and converted, in the entries that the indices select. Where an index comes twice, the
 * last value stays. It is exact for int64. */
GPU_API gpu_status gpu_tensor_select_assign(gpu_tensor* a, int64_t axis, const gpu_tensor* indices,
    const gpu_tensor* values);

/* Reductions. */

/** The sum over some axes, or over all if none is given. It is exact for int64. */
GPU_API gpu_status gpu_tensor_sum(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** The mean over some axes, or over all if none is given. It rounds int64 to float32. */
GPU_API gpu_status gpu_tensor_mean(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** The maximum over some axes, or over all if none is given. It is NaN if any value is, and equal maxima share the
 * gradient. It is exact for int64. */
GPU_API gpu_status gpu_tensor_max(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** The int64 position of the first maximum, counted row-major through some axes, or through all if none is given. It is
 * exact for int64. */
GPU_API gpu_status gpu_tensor_argmax(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** The minimum, by the rules of `max`. It is exact for int64. */
GPU_API gpu_status gpu_tensor_min(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** The int64 position of the first minimum, by the rules of `argmax`. It is exact for int64. */
GPU_API gpu_status gpu_tensor_argmin(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** The product over some axes, or over all if none is given. It is exact for int64. */
GPU_API gpu_status gpu_tensor_prod(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** The variance over some axes, or over all if none is given. The sum of squares is divided by the number of values
 * less the correction. */
GPU_API gpu_status gpu_tensor_var(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    int64_t correction, gpu_tensor** result);
/** Whether any value is true, over some axes, or over all if none is given. It is exact for int64. */
GPU_API gpu_status gpu_tensor_any(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);
/** Whether every value is true, over some axes, or over all if none is given. It is exact for int64. */
GPU_API gpu_status gpu_tensor_all(const gpu_tensor* a, int64_t count, const int64_t* axes, int32_t keep_axes,
    gpu_tensor** result);

/* Along an axis. */

/** The running sums along an axis. It is exact for int64. */
GPU_API gpu_status gpu_tensor_cumsum(const gpu_tensor* a, int64_t axis, gpu_tensor** result);
/** The values in order along an axis. It is stable, and NaN is the largest value. It is exact for int64. */
GPU_API gpu_status gpu_tensor_sort(const gpu_tensor* a, int64_t axis, int32_t descending, gpu_tensor** result);
/** The int64 positions from which `sort` takes its values. It is exact for int64. */
GPU_API gpu_status gpu_tensor_argsort(const gpu_tensor* a, int64_t axis, int32_t descending, gpu_tensor** result);
/** The `k` largest or smallest values along an axis, with the most extreme first. It is exact for int64. */
GPU_API gpu_status gpu_tensor_top_k(const gpu_tensor* a, int64_t k, int64_t axis, int32_t smallest,
    gpu_tensor** result);
/** The int64 positions from which `top_k` takes its values. It is exact for int64. */
GPU_API gpu_status gpu_tensor_arg_top_k(const gpu_tensor* a, int64_t k, int64_t axis, int32_t smallest,
    gpu_tensor** result);

/* Layers. */

/** NumPy's `matmul` of vectors, matrices, or batches of them, whose leading axes broadcast. It is exact for int64. */
GPU_API gpu_status gpu_tensor_matmul(const gpu_tensor* a, const gpu_tensor* b, gpu_tensor** result);
/** Exponentials that sum to 1 along the axis. */
GPU_API gpu_status gpu_tensor_softmax(const gpu_tensor* a, int64_t axis, gpu_tensor** result);
/** The logarithm of the softmax, computed without its underflow. */
GPU_API gpu_status gpu_tensor_log_softmax(const gpu_tensor* a, int64_t axis, gpu_tensor** result);
/** `input @ weights.T + bias`, for weights `[outputs, inputs]` and an optional bias `[outputs]`. It is exact for int64.
 * */
GPU_API gpu_status gpu_tensor_linear(const gpu_tensor* input, const gpu_tensor* weights,
    GPU_OPTIONAL const gpu_tensor* bias, gpu_tensor** result);
/** The rows of a matrix that the indices pick. Here a negative index is an error. It is exact for int64. */
GPU_API gpu_status gpu_tensor_embedding(const gpu_tensor* weights, const gpu_tensor* indices, gpu_tensor** result);
/** Gives the last axis a mean of 0 and a variance of 1, then applies the optional weights and bias. If those have more
 * axes, it normalises as many together. */
GPU_API gpu_status gpu_tensor_layer_norm(const gpu_tensor* input, GPU_OPTIONAL const gpu_tensor* weights,
    GPU_OPTIONAL const gpu_tensor* bias, float epsilon, gpu_tensor** result);
/** As `layer_norm`, but it only divides by the root mean square. */
GPU_API gpu_status gpu_tensor_rms_norm(const gpu_tensor* input, GPU_OPTIONAL const gpu_tensor* weights, float epsilon,
    gpu_tensor** result);
/** Normalises each channel of `[samples, channels, ...]`, then applies the optional weights and bias. With `training`,
 * or without running statistics, it uses those of the batch, and moves any running ones towards them by the momentum.
 * */
GPU_API gpu_status gpu_tensor_batch_norm(const gpu_tensor* input, GPU_OPTIONAL gpu_tensor* running_mean,
    GPU_OPTIONAL gpu_tensor* running_variance, GPU_OPTIONAL const gpu_tensor* weights,
    GPU_OPTIONAL const gpu_tensor* bias, int32_t training, float momentum, float epsilon, gpu_tensor** result);
/** Sets each element to 0 with a probability, and scales the others to keep the mean. Each use needs a seed of its own,
 * and each replay draws fresh numbers. */
GPU_API gpu_status gpu_tensor_dropout(const gpu_tensor* a, float probability, uint64_t seed, gpu_tensor** result);
/** `softmax(scale * queries @ keys.T + mask) @ values` on the last two axes, while the others broadcast. The optional
 * mask is float32, or bool and true for the keys to attend to. With `causal`, query `i` sees no key after `i`. A query
 * that sees no key gives zeros. A scale of 0 means `1 / sqrt(width)`. */
GPU_API gpu_status gpu_tensor_attention(const gpu_tensor* queries, const gpu_tensor* keys, const gpu_tensor* values,
    GPU_OPTIONAL const gpu_tensor* mask, int32_t causal, float scale, gpu_tensor** result);

/* Images. */

/** Cross-correlates `[images, channels, y, x]`, or one image, with weights `[filters, channels / groups, y, x]`, and
 * adds an optional bias `[filters]`. The padding is zeros on each side. */
GPU_API gpu_status gpu_tensor_conv2d_ex(const gpu_tensor* input, const gpu_tensor* weights,
    GPU_OPTIONAL const gpu_tensor* bias, int64_t stride_y, int64_t stride_x, int64_t padding_y, int64_t padding_x,
    int64_t dilation_y, int64_t dilation_x, int64_t groups, gpu_tensor** result);
/** As gpu_tensor_conv2d_ex, with the defaults of `dilation` and `groups`. */
GPU_API GPU_C_ONLY gpu_status gpu_tensor_conv2d(const gpu_tensor* input, const gpu_tensor* weights,
    GPU_OPTIONAL const gpu_tensor* bias, int64_t stride_y, int64_t stride_x, int64_t padding_y, int64_t padding_x,
    gpu_tensor** result);
/** The transpose of `conv2d`, with weights `[channels, filters / groups, y, x]`. The output padding lengthens the
 * result at the bottom and on the right. */
GPU_API gpu_status gpu_tensor_conv_transpose2d(const gpu_tensor* input, const gpu_tensor* weights,
    GPU_OPTIONAL const gpu_tensor* bias, int64_t stride_y, int64_t stride_x, int64_t padding_y, int64_t padding_x,
    int64_t output_padding_y, int64_t output_padding_x, int64_t dilation_y, int64_t dilation_x, int64_t groups,
    gpu_tensor** result);
/** The maximum of each window over the last two axes. The padding is at most half the window, and is never the maximum.
 * Where the stride may be left out, it is the window. */
GPU_API gpu_status gpu_tensor_max_pool2d(const gpu_tensor* input, int64_t window_y, int64_t window_x, int64_t stride_y,
    int64_t stride_x, int64_t padding_y, int64_t padding_x, gpu_tensor** result);
/** The mean of the same windows, in which the padding counts as zeros. */
GPU_API gpu_status gpu_tensor_avg_pool2d(const gpu_tensor* input, int64_t window_y, int64_t window_x, int64_t stride_y,
    int64_t stride_x, int64_t padding_y, int64_t padding_x, gpu_tensor** result);
/** The maxima of windows that are chosen to give the last two axes this size. */
GPU_API gpu_status gpu_tensor_adaptive_max_pool2d(const gpu_tensor* input, int64_t size_y, int64_t size_x,
    gpu_tensor** result);
/** The means of the same windows. */
GPU_API gpu_status gpu_tensor_adaptive_avg_pool2d(const gpu_tensor* input, int64_t size_y, int64_t size_x,
    gpu_tensor** result);
/** The last two axes at another size, as PyTorch's `interpolate` gives them without antialiasing. */
GPU_API gpu_status gpu_tensor_resize(const gpu_tensor* input, int64_t size_y, int64_t size_x,
    gpu_tensor_interpolation interpolation, int32_t align_corners, gpu_tensor** result);

/* Losses and gradients. */

/** The loss of logits `[samples, classes, ...]` or `[classes]`. The labels are int64 of that shape without the classes,
 * or else float32 probabilities of that shape. A sample with the ignored label does not count. The mean over int64
 * labels is weighted by the optional class weights, which get no gradient. Smoothing spreads that share of each target
 * over all classes. */
GPU_API gpu_status gpu_tensor_cross_entropy_ex(const gpu_tensor* logits, const gpu_tensor* labels,
    GPU_OPTIONAL const gpu_tensor* class_weights, int64_t ignored_label, float smoothing,
    gpu_tensor_reduction reduction, gpu_tensor** result);
/** As gpu_tensor_cross_entropy_ex, with the defaults of `class_weights`, `ignored_label`, `smoothing` and `reduction`.
 * */
GPU_API GPU_C_ONLY gpu_status gpu_tensor_cross_entropy(const gpu_tensor* logits, const gpu_tensor* labels,
    gpu_tensor** result);
/** The squared error against a target of the same shape. */
GPU_API gpu_status gpu_tensor_mse_loss(const gpu_tensor* input, const gpu_tensor* target,
    gpu_tensor_reduction reduction, gpu_tensor** result);
/** The loss of probabilities against targets of the same shape. A logarithm counts as -100 at least. */
GPU_API gpu_status gpu_tensor_binary_cross_entropy(const gpu_tensor* input, const gpu_tensor* target,
    gpu_tensor_reduction reduction, gpu_tensor** result);
/** The same for the sigmoid of logits, which is more accurate. */
GPU_API gpu_status gpu_tensor_binary_cross_entropy_with_logits(const gpu_tensor* logits, const gpu_tensor* target,
    gpu_tensor_reduction reduction, gpu_tensor** result);
/** Scales the gradients of some leaves in place, so that their joint Euclidean norm is at most `max_norm`. The result
 * is that norm as it was before. */
GPU_API gpu_status gpu_tensor_clip_grad_norm(int64_t count, const gpu_tensor* const* parameters, float max_norm,
    gpu_tensor** result);

/* clang-format on */
/* End generated: tensor operations */

/* Gradients. */

/** Makes a float32 tensor a leaf, which collects a gradient, or with 0 a plain tensor again. */
GPU_API gpu_status gpu_tensor_set_requires_grad(gpu_tensor* tensor, int32_t required);
/** Adds the gradient of sum(grad * tensor) to each leaf behind it. `grad` may be NULL for a tensor with one element.
 * The values that were kept for it are then freed, unless retain_graph is not 0. It fails, and changes no leaf, if one
 * of them has been changed in place. */
GPU_API gpu_status gpu_tensor_backward(gpu_tensor* tensor, GPU_OPTIONAL const gpu_tensor* grad, int32_t retain_graph);
/** A view of a leaf's gradient, or NULL while it has none. */
GPU_API gpu_status gpu_tensor_get_grad(const gpu_tensor* tensor, gpu_tensor** result);
GPU_API gpu_status gpu_tensor_zero_grad(gpu_tensor* tensor);
/** With 0, the context's operations keep nothing for gradients, and leaves may be changed in place. `previous` may be
 * NULL. */
GPU_API gpu_status gpu_context_set_grad_enabled(gpu_context* context, int32_t enabled, GPU_OUT int32_t* previous);

/** Updates leaves from their gradients with PyTorch's formulas, up to 32 in one pass. */
typedef struct gpu_optimizer gpu_optimizer;

/** An update rule, with PyTorch's formula. */
typedef int32_t gpu_optimizer_algorithm;
enum {
  GPU_OPTIMIZER_ALGORITHM_SGD = 0, /**< Gradient descent, with or without momentum. */
  GPU_OPTIMIZER_ALGORITHM_ADAM = 1 /**< Adam, or AdamW with decoupled weight decay. */
};

/** The settings of an optimizer. */
typedef struct gpu_optimizer_options {
  int64_t struct_size;
  /** The update rule. @default GPU_OPTIMIZER_ALGORITHM_SGD */
  gpu_optimizer_algorithm algorithm;
  /** Shrink the weights apart from the gradient, as AdamW does. @default false */
  int32_t decoupled_weight_decay;
  /** The size of a step. @range [0, 3.4e38] @default 0.001 */
  double learning_rate;
  /** The pull of the weights towards 0. @range [0, 3.4e38] @default 0 */
  double weight_decay;
  /** The momentum of SGD. @range [0, 1) @default 0 */
  double momentum;
  /** The decay of Adam's running mean of the gradient. @range [0, 1) @default 0.9 */
  double beta1;
  /** The decay of Adam's running mean of the squared gradient. @range [0, 1) @default 0.999 */
  double beta2;
  /** What Adam adds to its denominator. @range [0, 3.4e38] @default 1e-8 */
  double epsilon;
} gpu_optimizer_options;

GPU_API gpu_status gpu_optimizer_options_init(gpu_optimizer_options* options, int64_t struct_size);
/** The parameters are distinct contiguous leaves. */
GPU_API gpu_status gpu_optimizer_create(int64_t count, gpu_tensor* const* parameters,
                                        const gpu_optimizer_options* options, gpu_optimizer** optimizer);
GPU_API void gpu_optimizer_destroy(gpu_optimizer* optimizer);
/** Parameters without a gradient are skipped. */
GPU_API gpu_status gpu_optimizer_step(gpu_optimizer* optimizer);
GPU_API gpu_status gpu_optimizer_zero_grad(gpu_optimizer* optimizer);
/** It is never recorded, and holds for all replays from then on. */
GPU_API gpu_status gpu_optimizer_set_learning_rate(gpu_optimizer* optimizer, double learning_rate);
GPU_API gpu_status gpu_optimizer_get_learning_rate(const gpu_optimizer* optimizer, GPU_OUT double* learning_rate);
/** Saves the running means, the step counts and the learning rate as safetensors. The parameters are not included. */
GPU_API gpu_status gpu_optimizer_write(const gpu_optimizer* optimizer, const char* path);
/** Restores that state into an optimizer of the same algorithm, whose parameters have the same shapes and order. Its
 * other options stay its own, and its recordings go on from the restored state. After a failure nothing has changed. */
GPU_API gpu_status gpu_optimizer_read(gpu_optimizer* optimizer, const char* path);

/** A sequence of tensor operations, backward passes and optimizer steps that is repeated with one launch. Between
 * _begin and _end they run as usual and are recorded. A replay does the same work on the same tensors: write new inputs
 * into those tensors before it, and read its results from those that were made while recording. What the caller gives
 * from the host, such as a scalar operand or values, is a constant of the recording. A random operation draws fresh
 * numbers in each replay, which follow from its seed and the number of the replay. What no replay could
 * follow is an error while recording: reading or saving a tensor's values, taking its address, exporting it, and
 * copying between contexts. Gradients that it uses keep their memory, so _zero_grad also clears the views of them. On a
 * GPU, an index out of range or an overflow in a replay is reported by the next call that waits. */
typedef struct gpu_recording gpu_recording;

GPU_API gpu_status gpu_recording_begin(gpu_context* context);
/** The context stops recording even if this fails. */
GPU_API gpu_status gpu_recording_end(gpu_context* context, gpu_recording** recording);
GPU_API gpu_status gpu_recording_replay(gpu_recording* recording);
GPU_API void gpu_recording_destroy(gpu_recording* recording);

/** The arrays of a .npy, safetensors or IDX file, or a table in text, known by its content. A safetensors file stays
 * open, and each array is read when it is asked for. That is an error if the file was overwritten in the meantime. */
typedef struct gpu_tensor_file gpu_tensor_file;

typedef struct gpu_tensor_file_info {
  int64_t struct_size;
  int64_t count;
  const char* const* names; /**< Sorted. The one array of a format without names is "". */
  const char* warnings;     /**< Warnings about what the reader skipped, one on each line. */
} gpu_tensor_file_info;

GPU_API gpu_status gpu_tensor_file_read(const char* path, gpu_tensor_file** file);
/** The same, for a table whose first row could be either data or a header. */
GPU_API gpu_status gpu_tensor_file_read_with_header(const char* path, gpu_array_header header, gpu_tensor_file** file);
GPU_API void gpu_tensor_file_destroy(gpu_tensor_file* file);
GPU_API gpu_status gpu_tensor_file_get_info(const gpu_tensor_file* file, gpu_tensor_file_info* info,
                                            int64_t struct_size);

typedef struct gpu_tensor_file_array {
  int64_t struct_size;
  int64_t rank;
  const int64_t* shape;
  /** Such as "float64" or "uint8"; "text" for a table; or the file's own name for a type that cannot be read. */
  const char* stored_type;
  int32_t readable;    /**< 0 for such a type, as for float8. The file's other arrays can still be read. */
  int32_t of_integers; /**< Not 0 if integers are stored, or a table holds only whole numbers. */
} gpu_tensor_file_array;

/** With `name` NULL, these take the file's only array. */
GPU_API gpu_status gpu_tensor_file_get_array(const gpu_tensor_file* file, GPU_OPTIONAL const char* name,
                                             gpu_tensor_file_array* array, int64_t struct_size);
/** Its `count` values, row-major, such as for gpu_dgemm. */
GPU_API gpu_status gpu_tensor_file_get_float64(const gpu_tensor_file* file, GPU_OPTIONAL const char* name,
                                               double* values, int64_t count);
/** AUTO gives int64 for stored integers, and for whole numbers of which float32 would round some. Otherwise it gives
 * float32, and such an integer among fractions is an error. FLOAT32 rounds, and INT64 refuses a fraction. */
GPU_API gpu_status gpu_tensor_file_get_tensor(const gpu_tensor_file* file, gpu_context* context,
                                              GPU_OPTIONAL const char* name, gpu_tensor_type type, gpu_tensor** result);
/** Writes safetensors. Here and in gpu_tensor_write, booleans are stored as int64. */
GPU_API gpu_status gpu_tensor_file_write(const char* path, int64_t count, const char* const* names,
                                         const gpu_tensor* const* tensors);
/** The only array of a file, in one call, without its warnings. */
GPU_API gpu_status gpu_tensor_read(gpu_context* context, const char* path, gpu_tensor_type type, gpu_tensor** result);
/** In a format of gpu_array_write. In safetensors its name is "tensor". */
GPU_API gpu_status gpu_tensor_write(const gpu_tensor* tensor, const char* path);

/** As gpu_array_write, in float64. */
GPU_API gpu_status gpu_array_write_float64(const char* path, int64_t rank, const int64_t* shape, const double* values);

/** DLPack, which shares memory with other libraries. Neither call waits: the other side works on the context's stream,
 * or orders its own with gpu_context_order_before and _after. */
struct DLManagedTensor;
struct DLManagedTensorVersioned;

/** The memory lives until the result's deleter is called. The other side's work may still be using it then, so on a
 * GPU the deleter waits for the whole GPU, unless the context has adopted a stream. */
GPU_API gpu_status gpu_tensor_to_dlpack(const gpu_tensor* tensor, struct DLManagedTensor** result);
/** Of float32, int64 or bool on the context's device, with any strides. On success it owns `managed`, and calls its
 * deleter after the last use. Only memory that is not aligned to its elements is copied. */
GPU_API gpu_status gpu_tensor_from_dlpack(gpu_context* context, struct DLManagedTensor* managed, gpu_tensor** result);
/** The same for DLPack 1.x, which can mark memory as read-only. Such a tensor refuses every write, and leaves only by
 * this form. */
GPU_API gpu_status gpu_tensor_to_dlpack_versioned(const gpu_tensor* tensor, struct DLManagedTensorVersioned** result);
GPU_API gpu_status gpu_tensor_from_dlpack_versioned(gpu_context* context, struct DLManagedTensorVersioned* managed,
                                                    gpu_tensor** result);

#ifdef __cplusplus
}
#endif

#endif
