// Elementwise work and copies on strided tensors, below autograd.
#pragma once

#include "libgpu/tensor/kernels/dispatch.hpp"
#include "libgpu/tensor/tensor.hpp"

namespace libgpu::tensor {

/// A tensor or a number.
struct Operand {
  Operand() = default;
  Operand(Tensor values) : tensor(std::move(values)) {}
  Operand(float number) : constant(number) {}

  Tensor tensor;
  float constant = 0;
};

/// out = formula(a, b, g). All are float32 and broadcast to the shape of `out`, which they may overlap in any way.
void map_into(const Tensor& out, const Formula& formula, Operand a, Operand b = {}, Operand g = {});

/// The same into a new tensor, of the shape to which the operands broadcast. `a` is a tensor.
Tensor mapped(const Formula& formula, Operand a, Operand b, Operand g);
template <class Op>
Tensor mapped(Operand a, Operand b = {}, Operand g = {}) {
  return mapped(operation<Op>.value, std::move(a), std::move(b), std::move(g));
}

/// A loop over `out`, to whose shape the inputs broadcast. An input may be an empty handle.
Loop loop_over(const Tensor& out, std::span<const Tensor> inputs);
/// The constant stands in for an empty handle.
template <class T>
Source<T> source_of(const Tensor& tensor, T constant = {}) {
  return {tensor ? tensor.input<T>() : nullptr, constant};
}

/// Applies the exact formula of `operation` to int64 or boolean tensors. `b` is empty for a unary operation. An
/// overflow throws.
Tensor map_integers(const Operation& operation, const Dims& shape, const Tensor& a, const Tensor& b);

/// Copies `from` into `to`, broadcasting it and converting its type.
void store(const Tensor& to, const Tensor& from);
/// The same, but an integer that `to` cannot hold is refused in the operation's name, and `to` is then unchanged.
void store_exactly(const char* operation, const Tensor& to, const Tensor& from);
/// The tensor itself if it is float32. An integer that float32 cannot hold is refused.
Tensor as_float(const char* operation, const Tensor& a);
/// The same for any type.
Tensor as_type(const char* operation, const Tensor& a, Type type);
/// Booleans become int64, and any other tensor stays itself.
Tensor as_number(const Tensor& a);
void store(const Tensor& to, double value);
/// Refuses a number that is not a whole one under 2^53. From there on, the double may itself be a rounded integer.
Index whole_number(const char* operation, double value);
/// A number as an element, refused as above if that is int64.
template <class T>
T element_of(const char* operation, double value) {
  if constexpr (std::is_same_v<T, Index>) return whole_number(operation, value);
  return static_cast<T>(std::is_same_v<T, Flag> ? static_cast<double>(value != 0) : value);
}

/// A contiguous copy, with no history.
Tensor copy_of(const Tensor& a, Type type);
Tensor copy_of(const Tensor& a);
/// Returns the tensor itself if it is contiguous, and otherwise a contiguous copy without autograd history.
inline Tensor packed(const Tensor& a) { return a.layout().is_contiguous() ? a : copy_of(a); }

Tensor filled(Engine& engine, const Dims& shape, double value, Type type = Type::float32);

}  // namespace libgpu::tensor
