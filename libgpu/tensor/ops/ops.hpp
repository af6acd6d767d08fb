// The operations, each with its gradient. gpu/tensor.h gives their meanings. They check their arguments.
#pragma once

#include <cstdint>
#include <functional>

#include "libgpu/tensor/autograd.hpp"
#include "libgpu/tensor/map.hpp"

namespace libgpu::tensor {

// host.cpp. Values are row-major.
Tensor from_host(Engine& engine, const Dims& shape, Type type, const void* values);
/// Gets a run of values in the caller's memory, with the position of its first.
using TakePiece = std::function<void(Index first, Index count, const void* values)>;
/// `produce` must hand every value to the function that it gets.
Tensor from_pieces(Engine& engine, const Dims& shape, Type type, const std::function<void(const TakePiece&)>& produce);
void write_from_host(const Tensor& tensor, Type type, const void* values);
/// Reads values for the caller, which is refused while recording.
void read_to_host(const Tensor& tensor, Type type, void* values);
/// Reads an int64 tensor for the library's own checks. A recording allows it, because a replay's kernels check again.
std::vector<Index> integers_of(const Tensor& tensor);
/// The greatest absolute value in an int64 tensor, or a bound on it.
double magnitude_of(const Tensor& tensor);
/// A tensor of rank 0 with the engine of `like`. It is float32 if that is, and otherwise int64.
Tensor scalar_like(const Tensor& like, Index value);
/// The value of a tensor with one element.
double item_of(const Tensor& tensor);
Tensor to_engine(const Tensor& tensor, Engine& engine);

// random.cpp
Tensor random_uniform(Engine& engine, const Dims& shape, float low, float high, std::uint64_t seed);
Tensor random_normal(Engine& engine, const Dims& shape, float mean, float deviation, std::uint64_t seed);
Tensor dropout(const Tensor& a, float probability, std::uint64_t seed);

// These have the values of the enumerations in gpu/tensor.h.
enum class Approximation : std::uint8_t { none, tanh };
enum class LossReduction : std::uint8_t { mean, sum, none };
enum class Padding : std::uint8_t { constant, reflect, replicate, circular };
enum class Interpolation : std::uint8_t { nearest, bilinear, bicubic };

// elementwise.cpp
Tensor apply(const Operation& operation, Operand a, Operand b = {});
void apply_into(const Tensor& out, const Operation& operation, Operand a, Operand b = {});
template <class Op>
Tensor apply(Operand a, Operand b = {}) {
  return apply(operation<Op>, std::move(a), std::move(b));
}
Tensor pow(const Tensor& a, float exponent);
Tensor gelu(const Tensor& a, Approximation approximate);
Tensor clamp(const Tensor& a, double low, double high);
Tensor clone(const Tensor& a);
Tensor contiguous(const Tensor& a);
/// The tensor itself if it has that type.
Tensor convert(const Tensor& a, Type type);
inline Tensor full(Engine& engine, Type type, const Dims& shape, double value) {
  return filled(engine, shape, value, type);
}
Tensor arange(Engine& engine, Type type, double start, double stop, double step);
void assign(const Tensor& to, const Tensor& from);
void fill(const Tensor& tensor, double value);

// comparisons.cpp
Tensor equal(const Tensor& a, const Operand& b);
Tensor not_equal(const Tensor& a, const Operand& b);
Tensor less(const Tensor& a, const Operand& b);
Tensor less_equal(const Tensor& a, const Operand& b);
Tensor greater(const Tensor& a, const Operand& b);
Tensor greater_equal(const Tensor& a, const Operand& b);
Tensor logical_and(const Tensor& a, const Tensor& b);
Tensor logical_or(const Tensor& a, const Tensor& b);
Tensor logical_xor(const Tensor& a, const Tensor& b);
Tensor logical_not(const Tensor& a);
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);
Tensor masked_fill(const Tensor& a, const Tensor& mask, double value);

// views.cpp
/// One length may be -1, for what is left.
Tensor reshape(const Tensor& a, Dims shape);
Tensor permute(const Tensor& a, std::span<const Index> order);
Tensor transpose(const Tensor& a, Index first = -2, Index second = -1);
Tensor slice(const Tensor& a, Index axis, Index start, Index stop, Index step = 1);
Tensor slice_at(const Tensor& a, Index axis, Index position);
Tensor split_part(const Tensor& a, Index axis, Index parts, Index part);
Tensor expand(const Tensor& a, Dims shape);
inline Tensor detach(const Tensor& a) { return a.detached(); }

// joining.cpp
Tensor repeat(const Tensor& a, Index axis, Index count);
Tensor concatenate(std::span<const Tensor> tensors, Index axis);
Tensor stack(std::span<const Tensor> tensors, Index axis);
Tensor pad(const Tensor& a, std::span<const Index> amounts, Padding mode, double value);

// reductions.cpp. No axes means all.
Tensor sum(const Tensor& a, std::span<const Index> axes = {}, bool keep_axes = false);
Tensor mean(const Tensor& a, std::span<const Index> axes = {}, bool keep_axes = false);
Tensor prod(const Tensor& a, std::span<const Index> axes, bool keep_axes);
Tensor var(const Tensor& a, std::span<const Index> axes, bool keep_axes, Index correction);
Tensor max(const Tensor& a, std::span<const Index> axes, bool keep_axes);
Tensor min(const Tensor& a, std::span<const Index> axes, bool keep_axes);
Tensor argmax(const Tensor& a, std::span<const Index> axes, bool keep_axes);
Tensor argmin(const Tensor& a, std::span<const Index> axes, bool keep_axes);
Tensor any(const Tensor& a, std::span<const Index> axes, bool keep_axes);
Tensor all(const Tensor& a, std::span<const Index> axes, bool keep_axes);

// ordering.cpp
Tensor cumsum(const Tensor& a, Index axis);
Tensor sort(const Tensor& a, Index axis, bool descending);
Tensor argsort(const Tensor& a, Index axis, bool descending);
Tensor top_k(const Tensor& a, Index k, Index axis, bool smallest);
Tensor arg_top_k(const Tensor& a, Index k, Index axis, bool smallest);

// matmul.cpp
Tensor matmul(const Tensor& a, const Tensor& b);
Tensor linear(const Tensor& input, const Tensor& weights, const Tensor& bias);
/// A layer's optional parameter as float32. If it lacks the shape, the error names it and the `other` tensor.
Tensor checked_parameter(const char* name, const char* role, const Tensor& parameter, const Dims& shape,
                         const char* other_role, const Tensor& other);

// indexing.cpp
Tensor select(const Tensor& a, Index axis, const Tensor& indices);
Tensor take(const Tensor& a, Index axis, const Tensor& indices);
Tensor embedding(const Tensor& weights, const Tensor& indices);
Tensor scatter_add(const Tensor& a, Index axis, const Tensor& indices, const Tensor& values);
void select_set(const Tensor& a, Index axis, const Tensor& indices, float value);
void select_assign(const Tensor& a, Index axis, const Tensor& indices, const Tensor& values);
/// Refuses a tensor that is not int64, or holds a value other than `spared` outside [lowest, limit).
void check_indices(const char* name, const Tensor& indices, Index lowest, Index limit,
                   std::optional<Index> spared = {});

// softmax.cpp
Tensor softmax(const Tensor& a, Index axis);
Tensor log_softmax(const Tensor& a, Index axis);

// From here on, weights, a bias, a mask and running statistics may be empty handles wherever C allows NULL.

// losses.cpp
Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const Tensor& class_weights, Index ignored_label,
                     float smoothing, LossReduction reduction);
Tensor mse_loss(const Tensor& input, const Tensor& target, LossReduction reduction);
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, LossReduction reduction);
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target, LossReduction reduction);

// norms.cpp
Tensor layer_norm(const Tensor& input, const Tensor& weights, const Tensor& bias, float epsilon);
Tensor rms_norm(const Tensor& input, const Tensor& weights, float epsilon);
Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_variance,
                  const Tensor& weights, const Tensor& bias, bool training, float momentum, float epsilon);
Tensor clip_grad_norm(std::span<const Tensor> parameters, float max_norm);

// attention.cpp
Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& mask, bool causal,
                 float scale);

struct Pair {
  Index y;
  Index x;
};

// convolution.cpp
Tensor conv2d(const Tensor& input, const Tensor& weights, const Tensor& bias, Pair stride, Pair padding, Pair dilation,
              Index groups);
Tensor conv_transpose2d(const Tensor& input, const Tensor& weights, const Tensor& bias, Pair stride, Pair padding,
                        Pair output_padding, Pair dilation, Index groups);

// pooling.cpp
Tensor max_pool2d(const Tensor& input, Pair window, Pair stride, Pair padding);
Tensor avg_pool2d(const Tensor& input, Pair window, Pair stride, Pair padding);
Tensor adaptive_max_pool2d(const Tensor& input, Pair size);
Tensor adaptive_avg_pool2d(const Tensor& input, Pair size);
Tensor resize(const Tensor& input, Pair size, Interpolation interpolation, bool align_corners);

}  // namespace libgpu::tensor
