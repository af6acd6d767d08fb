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
/// A tensor of rank 0 with the engine and type of `like`.
Tensor scalar_like(const Tensor& like, Index value);
/// The value of a tensor with one element.
double item_of(const Tensor& tensor);
Tensor to_engine(const Tensor& tensor, Engine& engine);

// random.cpp
Tensor random_uniform(Engine& engine, const Dims& shape, float low, float high, std::uint64_t seed);
Tensor random_normal(Engine& engine, const Dims& shape, float mean, float deviation, std::uint64_t seed);

// elementwise.cpp
Tensor apply(const Operation& operation, Operand a, Operand b = {});
void apply_into(const Tensor& out, const Operation& operation, Operand a, Operand b = {});
template <class Op>
Tensor apply(Operand a, Operand b = {}) {
  return apply(operation<Op>, std::move(a), std::move(b));
}
Tensor pow(const Tensor& a, float exponent);
Tensor clone(const Tensor& a);
Tensor contiguous(const Tensor& a);
/// The tensor itself if it has that type.
Tensor convert(const Tensor& a, Type type);
inline Tensor full(Engine& engine, Type type, const Dims& shape, double value) {
  return filled(engine, shape, value, type);
}
void assign(const Tensor& to, const Tensor& from);
void fill(const Tensor& tensor, double value);

// views.cpp
/// One length may be -1, for what is left.
Tensor reshape(const Tensor& a, Dims shape);
Tensor permute(const Tensor& a, std::span<const Index> order);
Tensor transpose(const Tensor& a, Index first = -2, Index second = -1);
Tensor slice(const Tensor& a, Index axis, Index start, Index stop, Index step = 1);
Tensor expand(const Tensor& a, Dims shape);
inline Tensor detach(const Tensor& a) { return a.detached(); }
Tensor repeat(const Tensor& a, Index axis, Index count);
Tensor concatenate(std::span<const Tensor> tensors, Index axis);

// reductions.cpp. No axes means all.
Tensor sum(const Tensor& a, std::span<const Index> axes = {}, bool keep_axes = false);
Tensor mean(const Tensor& a, std::span<const Index> axes = {}, bool keep_axes = false);
Tensor max(const Tensor& a, std::span<const Index> axes = {}, bool keep_axes = false);
Tensor argmax(const Tensor& a, std::span<const Index> axes = {}, bool keep_axes = false);

// matmul.cpp
Tensor matmul(const Tensor& a, const Tensor& b);

// indexing.cpp
Tensor select(const Tensor& a, Index axis, const Tensor& indices);
void select_set(const Tensor& a, Index axis, const Tensor& indices, float value);
/// Refuses a tensor that is not int64 or holds a value outside [0, limit).
void check_indices(const char* name, const Tensor& indices, Index limit);

// softmax.cpp
Tensor softmax(const Tensor& a, Index axis);
Tensor log_softmax(const Tensor& a, Index axis);
Tensor cross_entropy(const Tensor& logits, const Tensor& labels);

// windows.cpp
struct Pair {
  Index y;
  Index x;
};
/// `bias` may be an empty handle.
Tensor conv2d(const Tensor& input, const Tensor& weights, const Tensor& bias, Pair stride, Pair padding);
Tensor max_pool2d(const Tensor& input, Pair window, Pair stride, Pair padding);

}  // namespace libgpu::tensor
