/// @file
/// Tensors with automatic gradients, for C++20. core.hpp states the conventions, and tensor.h documents each call.
#pragma once

#include <cmath>
#include <concepts>

#include "gpu/core.hpp"

namespace gpu {

using Shape = std::vector<Index>;
using Axes = std::vector<Index>;

template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, Index>;

/// Down and across.
struct Pair {
  Index y = 0;
  Index x = y;
};

/// Unlike the other wrappers it may be copied, and a copy is the same tensor, as in PyTorch. clone() copies the values.
class Tensor {
 public:
  /// No tensor, such as the gradient of a leaf that has none.
  Tensor() = default;
  Tensor(const Tensor&) = default;
  Tensor(Tensor&&) noexcept = default;
  ~Tensor() = default;
  /// Assigning changes no values, so a temporary view, where it would do nothing, does not take it.
  Tensor& operator=(const Tensor&) & = default;
  Tensor& operator=(Tensor&&) & noexcept = default;
  explicit Tensor(detail::Handle<gpu_tensor> handle) : handle_(std::move(handle)) {}
  Tensor(const Context& context, const Shape& shape, std::span<const float> values)
      : Tensor(from_values(context, shape, values)) {}
  Tensor(const Context& context, const Shape& shape, std::span<const Index> values)
      : Tensor(from_values(context, shape, values)) {}

  static Tensor zeros(const Context& context, const Shape& shape, Type type = Type::float32) {
    return full(context, shape, 0, type);
  }
  static Tensor read(const Context& context, const Path& path, Type type = Type::automatic) {
    return make(gpu_tensor_read, context.get(), detail::text(path), detail::code(type));
  }
  /// It owns `managed` unless it throws.
  static Tensor from_dlpack(const Context& context, DLManagedTensor* managed) {
    return make(gpu_tensor_from_dlpack, context.get(), managed);
  }
  static Tensor from_dlpack_versioned(const Context& context, DLManagedTensorVersioned* managed) {
    return make(gpu_tensor_from_dlpack_versioned, context.get(), managed);
  }
  /// Calls any C function whose last argument receives a tensor.
  template <class Function, class... Args>
  static Tensor make(Function function, Args... args) {
    return Tensor(detail::create<gpu_tensor>(function, args...));
  }

  [[nodiscard]] gpu_tensor* get() const noexcept { return handle_.get(); }
  explicit operator bool() const noexcept { return get() != nullptr; }
  [[nodiscard]] gpu_tensor_info info() const { return detail::filled<gpu_tensor_info>(gpu_tensor_get_info, get()); }
  [[nodiscard]] bool is_float32() const { return info().type == GPU_TENSOR_TYPE_FLOAT32; }
  [[nodiscard]] bool is_int64() const { return info().type == GPU_TENSOR_TYPE_INT64; }
  [[nodiscard]] Shape shape() const {
    const gpu_tensor_info self = info();
    return {self.shape, self.shape + self.rank};
  }

  template <Element T = float>
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> values(info().size);
    check(gpu_tensor_get_values(get(), type_of<T>, values.data(), std::ssize(values)));
    return values;
  }
  [[nodiscard]] double item() const { return result_of<double>(gpu_tensor_get_item); }
  [[nodiscard]] void* data() const { return result_of<void*>(gpu_tensor_get_data); }
  /// The caller calls its deleter.
  [[nodiscard]] DLManagedTensor* to_dlpack() const { return result_of<DLManagedTensor*>(gpu_tensor_to_dlpack); }
  [[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned() const {
    return result_of<DLManagedTensorVersioned*>(gpu_tensor_to_dlpack_versioned);
  }
  void write(const Path& path) const { check(gpu_tensor_write(get(), detail::text(path))); }

  void set_values(std::span<const float> values) { write(values); }
  void set_values(std::span<const Index> values) { write(values); }

  [[nodiscard]] Tensor to(const Context& context) const { return make(gpu_tensor_to_context, get(), context.get()); }

  // Begin generated: tensor methods
  // clang-format off
  /// A tensor with one value throughout. An empty shape makes a scalar.
  static Tensor full(const Context& context, const Shape& shape, double value, Type type = Type::float32) {
    return make(gpu_tensor_full, context.get(), detail::code(type), std::ssize(shape), shape.data(), value);
  }
  /// Uniform random values in `[low, high)`. Each use needs a seed of its own, and each replay draws fresh numbers.
  static Tensor uniform(const Context& context, const Shape& shape, std::uint64_t seed, float low = 0, float high = 1) {
    return make(gpu_tensor_random_uniform, context.get(), std::ssize(shape), shape.data(), low, high, seed);
  }
  /// Normally distributed random values. Each use needs a seed of its own, and each replay draws fresh numbers.
  static Tensor normal(const Context& context, const Shape& shape, std::uint64_t seed, float mean = 0,
      float deviation = 1) {
    return make(gpu_tensor_random_normal, context.get(), std::ssize(shape), shape.data(), mean, deviation, seed);
  }
  /// A vector from `start` up to but not including `stop`, in steps that may be negative.
  static Tensor arange(const Context& context, double start, double stop, Type type = Type::float32, double step = 1) {
    return make(gpu_tensor_arange, context.get(), detail::code(type), start, stop, step);
  }
  /// The elementwise sum. It replaces this tensor's values.
  Tensor& operator+=(const Tensor& other) {
    return change(gpu_tensor_add_in_place, other.get());
  }
  /// The elementwise difference. It replaces this tensor's values.
  Tensor& operator-=(const Tensor& other) {
    return change(gpu_tensor_sub_in_place, other.get());
  }
  /// The elementwise product. It replaces this tensor's values.
  Tensor& operator*=(const Tensor& other) {
    return change(gpu_tensor_mul_in_place, other.get());
  }
  /// The elementwise quotient. It replaces this tensor's values.
  Tensor& operator/=(const Tensor& other) {
    return change(gpu_tensor_div_in_place, other.get());
  }
  /// Python's `%`: the remainder with the sign of the divisor. It replaces this tensor's values.
  Tensor& remainder_in_place(const Tensor& other) {
    return change(gpu_tensor_remainder_in_place, other.get());
  }
  /// Python's `//`: the quotient rounded down. It replaces this tensor's values.
  Tensor& floor_divide_in_place(const Tensor& other) {
    return change(gpu_tensor_floor_divide_in_place, other.get());
  }
  /// The lesser of each pair, or NaN if either is. It replaces this tensor's values.
  Tensor& minimum_in_place(const Tensor& other) {
    return change(gpu_tensor_minimum_in_place, other.get());
  }
  /// The greater of each pair, or NaN if either is. It replaces this tensor's values.
  Tensor& maximum_in_place(const Tensor& other) {
    return change(gpu_tensor_maximum_in_place, other.get());
  }
  /// A copy with a number wherever the bool mask is true. It is exact for int64.
  [[nodiscard]] Tensor masked_fill(const Tensor& mask, double value) const {
    return make(gpu_tensor_masked_fill, get(), mask.get(), value);
  }
  /// The same elements in another shape, in which one length may be -1 for what is left. It is a view where strides can
  /// give that shape, and otherwise a copy. It is exact for int64.
  [[nodiscard]] Tensor reshape(const Shape& shape) const {
    return make(gpu_tensor_reshape, get(), std::ssize(shape), shape.data());
  }
  /// A view whose axis `i` is the operand's axis `axes[i]`. It is exact for int64.
  [[nodiscard]] Tensor permute(const Axes& axes) const {
    return make(gpu_tensor_permute, get(), std::ssize(axes), axes.data());
  }
  /// A view with two axes exchanged: -2 and -1 for a matrix or a batch of them. It is exact for int64.
  [[nodiscard]] Tensor transpose(Index first_axis = -2, Index second_axis = -1) const {
    return make(gpu_tensor_transpose, get(), first_axis, second_axis);
  }
  /// A view of Python's `start:stop:step` along an axis, with a positive step. Negative ends count from the end, and
  /// both are clamped to the axis. It is exact for int64.
  [[nodiscard]] Tensor slice(Index axis, Index start, Index stop = INT64_MAX, Index step = 1) const {
    return make(gpu_tensor_slice, get(), axis, start, stop, step);
  }
  /// A view of one position of an axis, without that axis. A negative one counts from the end. It is exact for int64.
  [[nodiscard]] Tensor slice_at(Index axis, Index position) const {
    return make(gpu_tensor_slice_at, get(), axis, position);
  }
  /// A view of one of several equal parts of an axis. The wrappers' `split` gives them all. It is exact for int64.
  [[nodiscard]] Tensor split_part(Index axis, Index parts, Index part) const {
    return make(gpu_tensor_split_part, get(), axis, parts, part);
  }
  /// A read-only view that is broadcast to a shape, in which -1 keeps a length. It is exact for int64.
  [[nodiscard]] Tensor expand(const Shape& shape) const {
    return make(gpu_tensor_expand, get(), std::ssize(shape), shape.data());
  }
  /// A view through which no gradient flows. It is exact for int64.
  [[nodiscard]] Tensor detach() const {
    return make(gpu_tensor_detach, get());
  }
  /// A tensor of rank 0 on the operand's context, for use as a scalar operand. It is float32 if the operand is, and
  /// otherwise int64. It is exact for int64.
  [[nodiscard]] Tensor scalar_like(Index value) const {
    return make(gpu_tensor_scalar_like, get(), value);
  }
  /// A contiguous copy. It is exact for int64.
  [[nodiscard]] Tensor clone() const {
    return make(gpu_tensor_clone, get());
  }
  /// The tensor itself if it is contiguous, and otherwise a contiguous copy. It is exact for int64.
  [[nodiscard]] Tensor contiguous() const {
    return make(gpu_tensor_contiguous, get());
  }
  /// The values in a type: shared if they have it already, and otherwise a converted copy. It rounds int64 to float32.
  [[nodiscard]] Tensor to(Type type) const {
    return make(gpu_tensor_convert, get(), detail::code(type));
  }
  /// `count` copies of the whole tensor, one after another along the axis. It is exact for int64.
  [[nodiscard]] Tensor repeat(Index axis, Index count) const {
    return make(gpu_tensor_repeat, get(), axis, count);
  }
  /// NumPy's `take_along_axis`, and PyTorch's `gather`. `indices` is int64, with the operand's rank, and its length or
  /// 1 on every other axis. So indices of `[rows, 1]` pick one entry of each row along axis 1, and whole rows along
  /// axis 0. A negative index counts from the end. It is exact for int64.
  [[nodiscard]] Tensor select(Index axis, const Tensor& indices) const {
    return make(gpu_tensor_select, get(), axis, indices.get());
  }
  /// NumPy's `take`: the slices that the indices pick along an axis, which the indices' axes replace. It is exact for
  /// int64.
  [[nodiscard]] Tensor take(Index axis, const Tensor& indices) const {
    return make(gpu_tensor_take, get(), axis, indices.get());
  }
  /// A copy in which the values, broadcast, are added to the entries that `select` would pick. An index may come any
  /// number of times. It is exact for int64.
  [[nodiscard]] Tensor scatter_add(Index axis, const Tensor& indices, const Tensor& values) const {
    return make(gpu_tensor_scatter_add, get(), axis, indices.get(), values.get());
  }
  /// Sets every element. It is exact for int64.
  void fill(double value) {
    check(gpu_tensor_fill(get(), value));
  }
  /// Copies `source` into the tensor, broadcast and converted. It is exact for int64.
  void assign(const Tensor& source) {
    check(gpu_tensor_assign(get(), source.get()));
  }
  /// Sets the entries that the indices select, as NumPy's `put_along_axis` does. For int64 the value is a whole number
  /// under 2^24. It is exact for int64.
  void select_set(Index axis, const Tensor& indices, float value) {
    check(gpu_tensor_select_set(get(), axis, indices.get(), value));
  }
  /// Stores the values, broadcast and converted, in the entries that the indices select. Where an index comes twice,
  /// the last value stays. It is exact for int64.
  void select_assign(Index axis, const Tensor& indices, const Tensor& values) {
    check(gpu_tensor_select_assign(get(), axis, indices.get(), values.get()));
  }
  /// The sum over some axes, or over all if none is given. It is exact for int64.
  [[nodiscard]] Tensor sum(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_sum, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The mean over some axes, or over all if none is given. It rounds int64 to float32.
  [[nodiscard]] Tensor mean(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_mean, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The maximum over some axes, or over all if none is given. It is NaN if any value is, and equal maxima share the
  /// gradient. It is exact for int64.
  [[nodiscard]] Tensor max(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_max, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The int64 position of the first maximum, counted row-major through some axes, or through all if none is given. It
  /// is exact for int64.
  [[nodiscard]] Tensor argmax(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_argmax, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The minimum, by the rules of `max`. It is exact for int64.
  [[nodiscard]] Tensor min(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_min, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The int64 position of the first minimum, by the rules of `argmax`. It is exact for int64.
  [[nodiscard]] Tensor argmin(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_argmin, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The product over some axes, or over all if none is given. It is exact for int64.
  [[nodiscard]] Tensor prod(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_prod, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The variance over some axes, or over all if none is given. The sum of squares is divided by the number of values
  /// less the correction.
  [[nodiscard]] Tensor var(const Axes& axes = {}, bool keep_axes = false, Index correction = 1) const {
    return make(gpu_tensor_var, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0, correction);
  }
  /// Whether any value is true, over some axes, or over all if none is given. It is exact for int64.
  [[nodiscard]] Tensor any(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_any, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// Whether every value is true, over some axes, or over all if none is given. It is exact for int64.
  [[nodiscard]] Tensor all(const Axes& axes = {}, bool keep_axes = false) const {
    return make(gpu_tensor_all, get(), std::ssize(axes), axes.data(), keep_axes ? 1 : 0);
  }
  /// The running sums along an axis. It is exact for int64.
  [[nodiscard]] Tensor cumsum(Index axis = -1) const {
    return make(gpu_tensor_cumsum, get(), axis);
  }
  /// The values in order along an axis. It is stable, and NaN is the largest value. It is exact for int64.
  [[nodiscard]] Tensor sort(Index axis = -1, bool descending = false) const {
    return make(gpu_tensor_sort, get(), axis, descending ? 1 : 0);
  }
  /// The int64 positions from which `sort` takes its values. It is exact for int64.
  [[nodiscard]] Tensor argsort(Index axis = -1, bool descending = false) const {
    return make(gpu_tensor_argsort, get(), axis, descending ? 1 : 0);
  }
  /// The `k` largest or smallest values along an axis, with the most extreme first. It is exact for int64.
  [[nodiscard]] Tensor top_k(Index k, Index axis = -1, bool smallest = false) const {
    return make(gpu_tensor_top_k, get(), k, axis, smallest ? 1 : 0);
  }
  /// The int64 positions from which `top_k` takes its values. It is exact for int64.
  [[nodiscard]] Tensor arg_top_k(Index k, Index axis = -1, bool smallest = false) const {
    return make(gpu_tensor_arg_top_k, get(), k, axis, smallest ? 1 : 0);
  }
  // clang-format on
  // End generated: tensor methods

  /// Views of equal parts of an axis.
  [[nodiscard]] std::vector<Tensor> split(Index axis, Index parts) const {
    std::vector<Tensor> all{split_part(axis, parts, 0)};
    while (std::ssize(all) < parts) all.push_back(split_part(axis, parts, std::ssize(all)));
    return all;
  }

  Tensor& set_requires_grad(bool required = true) { return change(gpu_tensor_set_requires_grad, required); }
  void backward(const Tensor& grad = {}, bool retain_graph = false) const {
    check(gpu_tensor_backward(get(), grad.get(), retain_graph ? 1 : 0));
  }
  [[nodiscard]] Tensor grad() const { return make(gpu_tensor_get_grad, get()); }
  void zero_grad() { check(gpu_tensor_zero_grad(get())); }

 private:
  template <class T>
  static constexpr gpu_tensor_type type_of = std::same_as<T, float> ? GPU_TENSOR_TYPE_FLOAT32 : GPU_TENSOR_TYPE_INT64;

  template <class T>
  static Tensor from_values(const Context& context, const Shape& shape, std::span<const T> values) {
    detail::require(detail::fills(values.size(), shape), "the values do not fill the shape");
    return make(gpu_tensor_create, context.get(), type_of<T>, std::ssize(shape), shape.data(), values.data());
  }
  template <class T>
  void write(std::span<const T> values) {
    check(gpu_tensor_set_values(get(), type_of<T>, values.data(), std::ssize(values)));
  }
  template <class T, class Function>
  [[nodiscard]] T result_of(Function function) const {
    T result{};
    check(function(get(), &result));
    return result;
  }
  template <class Function, class Argument>
  Tensor& change(Function function, Argument argument) {
    check(function(get(), argument));
    return *this;
  }

  std::shared_ptr<gpu_tensor> handle_;
};

namespace detail {

inline std::vector<gpu_tensor*> handles(const std::vector<Tensor>& tensors) {
  std::vector<gpu_tensor*> found;
  found.reserve(tensors.size());
  for (const Tensor& tensor : tensors) found.push_back(tensor.get());
  return found;
}

}  // namespace detail

// Begin generated: tensor functions
// clang-format off
/// The elementwise sum. It is exact for int64.
inline Tensor operator+(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_add, a.get(), b.get());
}
inline Tensor operator+(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_add_scalar, a.get(), b);
}
inline Tensor operator+(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? a + static_cast<float>(b) : a + a.scalar_like(b);
}
inline Tensor operator+(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_add_scalar, b.get(), a);
}
inline Tensor operator+(std::integral auto a, const Tensor& b) {
  return b.is_float32() ? static_cast<float>(a) + b : b.scalar_like(a) + b;
}
/// The elementwise sum. It writes to `out`, which may overlap the operands.
inline void add(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_add_into(a.get(), b.get(), out.get()));
}
/// The elementwise difference. It is exact for int64.
inline Tensor operator-(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_sub, a.get(), b.get());
}
inline Tensor operator-(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_sub_scalar, a.get(), b);
}
inline Tensor operator-(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? a - static_cast<float>(b) : a - a.scalar_like(b);
}
inline Tensor operator-(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_scalar_sub, a, b.get());
}
inline Tensor operator-(std::integral auto a, const Tensor& b) {
  return b.is_float32() ? static_cast<float>(a) - b : b.scalar_like(a) - b;
}
/// The elementwise difference. It writes to `out`, which may overlap the operands.
inline void sub(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_sub_into(a.get(), b.get(), out.get()));
}
/// The elementwise product. It is exact for int64.
inline Tensor operator*(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_mul, a.get(), b.get());
}
inline Tensor operator*(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_mul_scalar, a.get(), b);
}
inline Tensor operator*(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? a * static_cast<float>(b) : a * a.scalar_like(b);
}
inline Tensor operator*(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_mul_scalar, b.get(), a);
}
inline Tensor operator*(std::integral auto a, const Tensor& b) {
  return b.is_float32() ? static_cast<float>(a) * b : b.scalar_like(a) * b;
}
/// The elementwise product. It writes to `out`, which may overlap the operands.
inline void mul(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_mul_into(a.get(), b.get(), out.get()));
}
/// The elementwise quotient. It rounds int64 to float32.
inline Tensor operator/(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_div, a.get(), b.get());
}
inline Tensor operator/(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_div_scalar, a.get(), b);
}
inline Tensor operator/(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_scalar_div, a, b.get());
}
/// The elementwise quotient. It writes to `out`, which may overlap the operands.
inline void div(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_div_into(a.get(), b.get(), out.get()));
}
/// Each element raised to a power. It is exact for int64.
inline Tensor pow(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_pow, a.get(), b.get());
}
inline Tensor pow(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_pow_scalar, a.get(), b);
}
inline Tensor pow(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::pow(a, static_cast<float>(b)) : gpu::pow(a, a.scalar_like(b));
}
/// Python's `%`: the remainder with the sign of the divisor. It is exact for int64.
inline Tensor remainder(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_remainder, a.get(), b.get());
}
inline Tensor remainder(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_remainder_scalar, a.get(), b);
}
inline Tensor remainder(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::remainder(a, static_cast<float>(b)) : gpu::remainder(a, a.scalar_like(b));
}
inline Tensor remainder(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_scalar_remainder, a, b.get());
}
inline Tensor remainder(std::integral auto a, const Tensor& b) {
  return b.is_float32() ? gpu::remainder(static_cast<float>(a), b) : gpu::remainder(b.scalar_like(a), b);
}
/// Python's `%`: the remainder with the sign of the divisor. It writes to `out`, which may overlap the operands.
inline void remainder(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_remainder_into(a.get(), b.get(), out.get()));
}
/// Python's `//`: the quotient rounded down. It is exact for int64.
inline Tensor floor_divide(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_floor_divide, a.get(), b.get());
}
inline Tensor floor_divide(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_floor_divide_scalar, a.get(), b);
}
inline Tensor floor_divide(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::floor_divide(a, static_cast<float>(b)) : gpu::floor_divide(a, a.scalar_like(b));
}
inline Tensor floor_divide(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_scalar_floor_divide, a, b.get());
}
inline Tensor floor_divide(std::integral auto a, const Tensor& b) {
  return b.is_float32() ? gpu::floor_divide(static_cast<float>(a), b) : gpu::floor_divide(b.scalar_like(a), b);
}
/// Python's `//`: the quotient rounded down. It writes to `out`, which may overlap the operands.
inline void floor_divide(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_floor_divide_into(a.get(), b.get(), out.get()));
}
/// The lesser of each pair, or NaN if either is. It is exact for int64.
inline Tensor minimum(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_minimum, a.get(), b.get());
}
inline Tensor minimum(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_minimum_scalar, a.get(), b);
}
inline Tensor minimum(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::minimum(a, static_cast<float>(b)) : gpu::minimum(a, a.scalar_like(b));
}
inline Tensor minimum(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_minimum_scalar, b.get(), a);
}
inline Tensor minimum(std::integral auto a, const Tensor& b) {
  return b.is_float32() ? gpu::minimum(static_cast<float>(a), b) : gpu::minimum(b.scalar_like(a), b);
}
/// The lesser of each pair, or NaN if either is. It writes to `out`, which may overlap the operands.
inline void minimum(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_minimum_into(a.get(), b.get(), out.get()));
}
/// The greater of each pair, or NaN if either is. It is exact for int64.
inline Tensor maximum(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_maximum, a.get(), b.get());
}
inline Tensor maximum(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_maximum_scalar, a.get(), b);
}
inline Tensor maximum(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::maximum(a, static_cast<float>(b)) : gpu::maximum(a, a.scalar_like(b));
}
inline Tensor maximum(float a, const Tensor& b) {
  return Tensor::make(gpu_tensor_maximum_scalar, b.get(), a);
}
inline Tensor maximum(std::integral auto a, const Tensor& b) {
  return b.is_float32() ? gpu::maximum(static_cast<float>(a), b) : gpu::maximum(b.scalar_like(a), b);
}
/// The greater of each pair, or NaN if either is. It writes to `out`, which may overlap the operands.
inline void maximum(const Tensor& a, const Tensor& b, Tensor& out) {
  check(gpu_tensor_maximum_into(a.get(), b.get(), out.get()));
}
/// Each element, moved into a range. With a bound that has a fraction, the result is float32. It is exact for int64.
inline Tensor clamp(const Tensor& a, double low = -HUGE_VAL, double high = HUGE_VAL) {
  return Tensor::make(gpu_tensor_clamp, a.get(), low, high);
}
/// The square root of each element. It rounds int64 to float32.
inline Tensor sqrt(const Tensor& a) {
  return Tensor::make(gpu_tensor_sqrt, a.get());
}
/// The reciprocal of each element's square root. It rounds int64 to float32.
inline Tensor rsqrt(const Tensor& a) {
  return Tensor::make(gpu_tensor_rsqrt, a.get());
}
/// The sine of each element. It rounds int64 to float32.
inline Tensor sin(const Tensor& a) {
  return Tensor::make(gpu_tensor_sin, a.get());
}
/// The cosine of each element. It rounds int64 to float32.
inline Tensor cos(const Tensor& a) {
  return Tensor::make(gpu_tensor_cos, a.get());
}
/// The error function of each element. It rounds int64 to float32.
inline Tensor erf(const Tensor& a) {
  return Tensor::make(gpu_tensor_erf, a.get());
}
/// The exponential of each element. It rounds int64 to float32.
inline Tensor exp(const Tensor& a) {
  return Tensor::make(gpu_tensor_exp, a.get());
}
/// The natural logarithm of each element. It rounds int64 to float32.
inline Tensor log(const Tensor& a) {
  return Tensor::make(gpu_tensor_log, a.get());
}
/// The negative of each element. It is exact for int64.
inline Tensor operator-(const Tensor& a) {
  return Tensor::make(gpu_tensor_neg, a.get());
}
/// The absolute value of each element. It is exact for int64.
inline Tensor abs(const Tensor& a) {
  return Tensor::make(gpu_tensor_abs, a.get());
}
/// The hyperbolic tangent of each element. It rounds int64 to float32.
inline Tensor tanh(const Tensor& a) {
  return Tensor::make(gpu_tensor_tanh, a.get());
}
/// The logistic function, `1 / (1 + exp(-x))`, of each element. It rounds int64 to float32.
inline Tensor sigmoid(const Tensor& a) {
  return Tensor::make(gpu_tensor_sigmoid, a.get());
}
/// Each element, or 0 where it is negative. It is exact for int64.
inline Tensor relu(const Tensor& a) {
  return Tensor::make(gpu_tensor_relu, a.get());
}
/// 0 where the operand of a ReLU is not positive, and `grad` elsewhere. It is exact for int64.
inline Tensor relu_backward(const Tensor& a, const Tensor& grad) {
  return Tensor::make(gpu_tensor_relu_backward, a.get(), grad.get());
}
/// Each element times its sigmoid. It rounds int64 to float32.
inline Tensor silu(const Tensor& a) {
  return Tensor::make(gpu_tensor_silu, a.get());
}
/// Each element times the share of the normal distribution that lies below it. It rounds int64 to float32.
inline Tensor gelu(const Tensor& a, Approximation approximate = Approximation::none) {
  return Tensor::make(gpu_tensor_gelu, a.get(), detail::code(approximate));
}
/// Whether the elements are equal. NaN equals nothing. It is exact for int64.
inline Tensor equal(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_equal, a.get(), b.get());
}
inline Tensor equal(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_equal_scalar, a.get(), b);
}
inline Tensor equal(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::equal(a, static_cast<float>(b)) : gpu::equal(a, a.scalar_like(b));
}
/// Whether the elements differ. It is exact for int64.
inline Tensor not_equal(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_not_equal, a.get(), b.get());
}
inline Tensor not_equal(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_not_equal_scalar, a.get(), b);
}
inline Tensor not_equal(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::not_equal(a, static_cast<float>(b)) : gpu::not_equal(a, a.scalar_like(b));
}
/// Whether the first element is less. It is exact for int64.
inline Tensor less(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_less, a.get(), b.get());
}
inline Tensor less(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_less_scalar, a.get(), b);
}
inline Tensor less(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::less(a, static_cast<float>(b)) : gpu::less(a, a.scalar_like(b));
}
/// Whether the first element is less or equal. It is exact for int64.
inline Tensor less_equal(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_less_equal, a.get(), b.get());
}
inline Tensor less_equal(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_less_equal_scalar, a.get(), b);
}
inline Tensor less_equal(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::less_equal(a, static_cast<float>(b)) : gpu::less_equal(a, a.scalar_like(b));
}
/// Whether the first element is greater. It is exact for int64.
inline Tensor greater(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_greater, a.get(), b.get());
}
inline Tensor greater(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_greater_scalar, a.get(), b);
}
inline Tensor greater(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::greater(a, static_cast<float>(b)) : gpu::greater(a, a.scalar_like(b));
}
/// Whether the first element is greater or equal. It is exact for int64.
inline Tensor greater_equal(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_greater_equal, a.get(), b.get());
}
inline Tensor greater_equal(const Tensor& a, float b) {
  return Tensor::make(gpu_tensor_greater_equal_scalar, a.get(), b);
}
inline Tensor greater_equal(const Tensor& a, std::integral auto b) {
  return a.is_float32() ? gpu::greater_equal(a, static_cast<float>(b)) : gpu::greater_equal(a, a.scalar_like(b));
}
/// Whether both are true. A number is true unless it is 0. It is exact for int64.
inline Tensor logical_and(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_logical_and, a.get(), b.get());
}
/// Whether either is true. It is exact for int64.
inline Tensor logical_or(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_logical_or, a.get(), b.get());
}
/// Whether exactly one is true. It is exact for int64.
inline Tensor logical_xor(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_logical_xor, a.get(), b.get());
}
/// Whether each element is false. It is exact for int64.
inline Tensor logical_not(const Tensor& a) {
  return Tensor::make(gpu_tensor_logical_not, a.get());
}
/// The element of `a` where the bool condition holds, and that of `b` elsewhere. It is exact for int64.
inline Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_where, condition.get(), a.get(), b.get());
}
/// The tensors one after another along an axis that they have. It is exact for int64.
inline Tensor concatenate(const std::vector<Tensor>& tensors, Index axis = 0) {
  return Tensor::make(gpu_tensor_concatenate, std::ssize(tensors), detail::handles(tensors).data(), axis);
}
/// Tensors of one shape, side by side along a new axis. It is exact for int64.
inline Tensor stack(const std::vector<Tensor>& tensors, Index axis = 0) {
  return Tensor::make(gpu_tensor_stack, std::ssize(tensors), detail::handles(tensors).data(), axis);
}
/// A copy with padding. The amounts are pairs for before and after, from the last axis backwards. The value is for the
/// constant mode. It is exact for int64.
inline Tensor pad(const Tensor& a, const Shape& amounts, Padding mode = Padding::constant, double value = 0) {
  return Tensor::make(gpu_tensor_pad, a.get(), std::ssize(amounts), amounts.data(), detail::code(mode), value);
}
/// NumPy's `matmul` of vectors, matrices, or batches of them, whose leading axes broadcast. It is exact for int64.
inline Tensor matmul(const Tensor& a, const Tensor& b) {
  return Tensor::make(gpu_tensor_matmul, a.get(), b.get());
}
/// Exponentials that sum to 1 along the axis.
inline Tensor softmax(const Tensor& a, Index axis = -1) {
  return Tensor::make(gpu_tensor_softmax, a.get(), axis);
}
/// The logarithm of the softmax, computed without its underflow.
inline Tensor log_softmax(const Tensor& a, Index axis = -1) {
  return Tensor::make(gpu_tensor_log_softmax, a.get(), axis);
}
/// `input @ weights.T + bias`, for weights `[outputs, inputs]` and an optional bias `[outputs]`. It is exact for int64.
inline Tensor linear(const Tensor& input, const Tensor& weights, const Tensor& bias = {}) {
  return Tensor::make(gpu_tensor_linear, input.get(), weights.get(), bias.get());
}
/// The rows of a matrix that the indices pick. Here a negative index is an error. It is exact for int64.
inline Tensor embedding(const Tensor& weights, const Tensor& indices) {
  return Tensor::make(gpu_tensor_embedding, weights.get(), indices.get());
}
/// Gives the last axis a mean of 0 and a variance of 1, then applies the optional weights and bias. If those have more
/// axes, it normalises as many together.
inline Tensor layer_norm(const Tensor& input, const Tensor& weights = {}, const Tensor& bias = {},
    float epsilon = 1e-05F) {
  return Tensor::make(gpu_tensor_layer_norm, input.get(), weights.get(), bias.get(), epsilon);
}
/// As `layer_norm`, but it only divides by the root mean square.
inline Tensor rms_norm(const Tensor& input, const Tensor& weights = {}, float epsilon = 1.1920929e-07F) {
  return Tensor::make(gpu_tensor_rms_norm, input.get(), weights.get(), epsilon);
}
/// Normalises each channel of `[samples, channels, ...]`, then applies the optional weights and bias. With `training`,
/// or without running statistics, it uses those of the batch, and moves any running ones towards them by the momentum.
inline Tensor batch_norm(const Tensor& input, const Tensor& running_mean = {}, const Tensor& running_variance = {},
    const Tensor& weights = {}, const Tensor& bias = {}, bool training = false, float momentum = 0.1F,
    float epsilon = 1e-05F) {
  return Tensor::make(gpu_tensor_batch_norm, input.get(), running_mean.get(), running_variance.get(), weights.get(),
      bias.get(), training ? 1 : 0, momentum, epsilon);
}
/// Sets each element to 0 with a probability, and scales the others to keep the mean. Each use needs a seed of its own,
/// and each replay draws fresh numbers.
inline Tensor dropout(const Tensor& a, std::uint64_t seed, float probability = 0.5F) {
  return Tensor::make(gpu_tensor_dropout, a.get(), probability, seed);
}
/// `softmax(scale * queries @ keys.T + mask) @ values` on the last two axes, while the others broadcast. The optional
/// mask is float32, or bool and true for the keys to attend to. With `causal`, query `i` sees no key after `i`. A query
/// that sees no key gives zeros. A scale of 0 means `1 / sqrt(width)`.
inline Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& mask = {},
    bool causal = false, float scale = 0) {
  return Tensor::make(gpu_tensor_attention, queries.get(), keys.get(), values.get(), mask.get(), causal ? 1 : 0, scale);
}
/// Cross-correlates `[images, channels, y, x]`, or one image, with weights `[filters, channels / groups, y, x]`, and
/// adds an optional bias `[filters]`. The padding is zeros on each side.
inline Tensor conv2d(const Tensor& input, const Tensor& weights, const Tensor& bias = {}, Pair stride = {1},
    Pair padding = {0}, Pair dilation = {1}, Index groups = 1) {
  return Tensor::make(gpu_tensor_conv2d_ex, input.get(), weights.get(), bias.get(), stride.y, stride.x, padding.y,
      padding.x, dilation.y, dilation.x, groups);
}
/// The transpose of `conv2d`, with weights `[channels, filters / groups, y, x]`. The output padding lengthens the
/// result at the bottom and on the right.
inline Tensor conv_transpose2d(const Tensor& input, const Tensor& weights, const Tensor& bias = {}, Pair stride = {1},
    Pair padding = {0}, Pair output_padding = {0}, Pair dilation = {1}, Index groups = 1) {
  return Tensor::make(gpu_tensor_conv_transpose2d, input.get(), weights.get(), bias.get(), stride.y, stride.x,
      padding.y, padding.x, output_padding.y, output_padding.x, dilation.y, dilation.x, groups);
}
/// The maximum of each window over the last two axes. The padding is at most half the window, and is never the maximum.
/// Where the stride may be left out, it is the window.
inline Tensor max_pool2d(const Tensor& input, Pair window, std::optional<Pair> stride = {}, Pair padding = {0}) {
  return Tensor::make(gpu_tensor_max_pool2d, input.get(), window.y, window.x, stride.value_or(window).y,
      stride.value_or(window).x, padding.y, padding.x);
}
/// The mean of the same windows, in which the padding counts as zeros.
inline Tensor avg_pool2d(const Tensor& input, Pair window, std::optional<Pair> stride = {}, Pair padding = {0}) {
  return Tensor::make(gpu_tensor_avg_pool2d, input.get(), window.y, window.x, stride.value_or(window).y,
      stride.value_or(window).x, padding.y, padding.x);
}
/// The maxima of windows that are chosen to give the last two axes this size.
inline Tensor adaptive_max_pool2d(const Tensor& input, Pair size) {
  return Tensor::make(gpu_tensor_adaptive_max_pool2d, input.get(), size.y, size.x);
}
/// The means of the same windows.
inline Tensor adaptive_avg_pool2d(const Tensor& input, Pair size) {
  return Tensor::make(gpu_tensor_adaptive_avg_pool2d, input.get(), size.y, size.x);
}
/// The last two axes at another size, as PyTorch's `interpolate` gives them without antialiasing.
inline Tensor resize(const Tensor& input, Pair size, Interpolation interpolation = Interpolation::nearest,
    bool align_corners = false) {
  return Tensor::make(gpu_tensor_resize, input.get(), size.y, size.x, detail::code(interpolation),
      align_corners ? 1 : 0);
}
/// The loss of logits `[samples, classes, ...]` or `[classes]`. The labels are int64 of that shape without the classes,
/// or else float32 probabilities of that shape. A sample with the ignored label does not count. The mean over int64
/// labels is weighted by the optional class weights, which get no gradient. Smoothing spreads that share of each target
/// over all classes.
inline Tensor cross_entropy(const Tensor& logits, const Tensor& labels, const Tensor& class_weights = {},
    Index ignored_label = -100, float smoothing = 0, Reduction reduction = Reduction::mean) {
  return Tensor::make(gpu_tensor_cross_entropy_ex, logits.get(), labels.get(), class_weights.get(), ignored_label,
      smoothing, detail::code(reduction));
}
/// The squared error against a target of the same shape.
inline Tensor mse_loss(const Tensor& input, const Tensor& target, Reduction reduction = Reduction::mean) {
  return Tensor::make(gpu_tensor_mse_loss, input.get(), target.get(), detail::code(reduction));
}
/// The loss of probabilities against targets of the same shape. A logarithm counts as -100 at least.
inline Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, Reduction reduction = Reduction::mean) {
  return Tensor::make(gpu_tensor_binary_cross_entropy, input.get(), target.get(), detail::code(reduction));
}
/// The same for the sigmoid of logits, which is more accurate.
inline Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
    Reduction reduction = Reduction::mean) {
  return Tensor::make(gpu_tensor_binary_cross_entropy_with_logits, logits.get(), target.get(), detail::code(reduction));
}
/// Scales the gradients of some leaves in place, so that their joint Euclidean norm is at most `max_norm`. The result
/// is that norm as it was before.
inline Tensor clip_grad_norm(const std::vector<Tensor>& parameters, float max_norm) {
  return Tensor::make(gpu_tensor_clip_grad_norm, std::ssize(parameters), detail::handles(parameters).data(), max_norm);
}
// clang-format on
// End generated: tensor functions

class TensorFile : public detail::Owner<gpu_tensor_file> {
 public:
  explicit TensorFile(const Path& path)
      : Owner(detail::create<gpu_tensor_file>(gpu_tensor_file_read, detail::text(path))) {}
  /// For a table whose first row could be either data or a header.
  TensorFile(const Path& path, bool header)
      : Owner(detail::create<gpu_tensor_file>(gpu_tensor_file_read_with_header, detail::text(path),
                                              detail::header_of(header))) {}

  /// As safetensors.
  static void write(const Path& path, const Strings& names, const std::vector<Tensor>& tensors) {
    detail::require(names.size() == tensors.size(), "there must be a name for each tensor");
    check(gpu_tensor_file_write(detail::text(path), std::ssize(names), detail::texts(names).data(),
                                detail::handles(tensors).data()));
  }

  [[nodiscard]] gpu_tensor_file_info info() const {
    return detail::filled<gpu_tensor_file_info>(gpu_tensor_file_get_info, get());
  }
  [[nodiscard]] Strings names() const { return detail::strings(info().names, info().count); }
  [[nodiscard]] Tensor tensor(const Context& context, const std::string& name, Type type = Type::automatic) const {
    return Tensor::make(gpu_tensor_file_get_tensor, get(), context.get(), detail::text(name), detail::code(type));
  }
  /// The file's only array.
  [[nodiscard]] Tensor only_tensor(const Context& context, Type type = Type::automatic) const {
    return Tensor::make(gpu_tensor_file_get_tensor, get(), context.get(), nullptr, detail::code(type));
  }
  /// Without a name, these two take the file's only array.
  [[nodiscard]] gpu_tensor_file_array array(const std::optional<std::string>& name = {}) const {
    return detail::filled<gpu_tensor_file_array>(gpu_tensor_file_get_array, get(), name_or_null(name));
  }
  [[nodiscard]] std::vector<double> float64_values(const std::optional<std::string>& name = {}) const {
    const gpu_tensor_file_array stored = array(name);
    Index count = stored.readable;
    for (const Index length : std::span(stored.shape, stored.rank)) count *= length;
    std::vector<double> values(count);
    check(gpu_tensor_file_get_float64(get(), name_or_null(name), values.data(), count));
    return values;
  }

 private:
  static const char* name_or_null(const std::optional<std::string>& name) {
    return name ? detail::text(*name) : nullptr;
  }
};

/// These write row-major values in a format of gpu_array_write.
inline void write_array(const Path& path, const Shape& shape, std::span<const float> values) {
  detail::require(detail::fills(values.size(), shape), "the values do not fill the shape");
  check(gpu_array_write(detail::text(path), std::ssize(shape), shape.data(), values.data()));
}
inline void write_array_float64(const Path& path, const Shape& shape, std::span<const double> values) {
  detail::require(detail::fills(values.size(), shape), "the values do not fill the shape");
  check(gpu_array_write_float64(detail::text(path), std::ssize(shape), shape.data(), values.data()));
}

}  // namespace gpu
