// Every elementwise operation with its gradient, once for both backends.
//
// A parameter's type says what the formula reads: A and B are the operands, Y is the result of an operation with one
// operand, and G is the result's gradient. Autograd saves only the values that a gradient names. A gradient that
// returns G needs no kernel. An operation with an `exact` formula gives int64 for int64 operands, and the others
// convert them to float32. To add an operation, write its struct, list it in All, and give it a row in
// scripts/generator/tensor/operations.py.
#pragma once

#include <cmath>

#include "libgpu/tensor/kernels/types.hpp"

namespace libgpu::tensor::formulas {

template <int Bit, int Slot>
struct Named {
  static constexpr unsigned bit = 1U << Bit;
  static constexpr int slot = Slot;  ///< Which of the kernel's three inputs holds it.
  float number;
  GPU_HOST_DEVICE operator float() const { return number; }
};
using A = Named<0, 0>;
using B = Named<1, 1>;
using Y = Named<2, 1>;
using G = Named<3, 2>;

struct Add {
  static constexpr auto name = "add";
  GPU_HOST_DEVICE static float value(A a, B b) { return a + b; }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) { return a + b; }
  GPU_HOST_DEVICE static G gradient_a(G g) { return g; }
  GPU_HOST_DEVICE static G gradient_b(G g) { return g; }
};

struct Sub {
  static constexpr auto name = "sub";
  GPU_HOST_DEVICE static float value(A a, B b) { return a - b; }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) { return a - b; }
  GPU_HOST_DEVICE static G gradient_a(G g) { return g; }
  GPU_HOST_DEVICE static float gradient_b(G g) { return -g; }
};

struct Mul {
  static constexpr auto name = "mul";
  GPU_HOST_DEVICE static float value(A a, B b) { return a * b; }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) { return a * b; }
  GPU_HOST_DEVICE static float gradient_a(B b, G g) { return g * b; }
  GPU_HOST_DEVICE static float gradient_b(A a, G g) { return g * a; }
};

struct Div {
  static constexpr auto name = "div";
  GPU_HOST_DEVICE static float value(A a, B b) { return a / b; }
  GPU_HOST_DEVICE static float gradient_a(B b, G g) { return g / b; }
  GPU_HOST_DEVICE static float gradient_b(A a, B b, G g) { return -g * (a / b / b); }
};

struct Pow {
  static constexpr auto name = "pow";
  GPU_HOST_DEVICE static float value(A a, B b) { return powf(a, b); }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) {
    constexpr Wide too_large = Wide{1} << 64;  // Also returned for a negative power, which is a fraction.
    if (a == 1 || a == -1) return (b & 1) != 0 ? a : 1;
    if (b < 0) return too_large;
    Wide power = 1;
    for (; b > 0 && power != 0; --b) {
      if (power != static_cast<Index>(power)) return too_large;
      power *= a;
    }
    return power;
  }
  GPU_HOST_DEVICE static float gradient_a(A a, B b, G g) {
    const float slope = b * powf(a, b - 1);
    return b == 0 ? 0 : g * slope;
  }
  GPU_HOST_DEVICE static float gradient_b(A a, B b, G g) {
    const float slope = powf(a, b) * logf(a);
    return a == 0 && b >= 0 ? 0 : g * slope;
  }
};

/// pow(a, 2), which is common enough to spare the general formula.
struct Square {
  static constexpr auto name = "pow";
  GPU_HOST_DEVICE static float value(A a) { return a * a; }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) { return 2 * a * g; }
};

struct Sqrt {
  static constexpr auto name = "sqrt";
  GPU_HOST_DEVICE static float value(A a) { return sqrtf(a); }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return g / (2 * y); }
};

struct Exp {
  static constexpr auto name = "exp";
  GPU_HOST_DEVICE static float value(A a) { return expf(a); }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return g * y; }
};

struct Log {
  static constexpr auto name = "log";
  GPU_HOST_DEVICE static float value(A a) { return logf(a); }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) { return g / a; }
};

struct Neg {
  static constexpr auto name = "neg";
  GPU_HOST_DEVICE static float value(A a) { return -a; }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide /*b*/) { return -a; }
  GPU_HOST_DEVICE static float gradient_a(G g) { return -g; }
};

struct Abs {
  static constexpr auto name = "abs";
  GPU_HOST_DEVICE static float value(A a) { return fabsf(a); }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide /*b*/) { return a < 0 ? -a : a; }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) { return g * ((a > 0 ? 1.0F : 0.0F) - (a < 0 ? 1.0F : 0.0F)); }
};

/// The comparison is written so that a NaN gives NaN.
struct Relu {
  static constexpr auto name = "relu";
  GPU_HOST_DEVICE static float value(A a) { return a <= 0 ? 0.0F : a; }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide /*b*/) { return a < 0 ? 0 : a; }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return y <= 0 ? 0.0F : g; }
};

struct ReluBackward {
  static constexpr auto name = "relu_backward";
  GPU_HOST_DEVICE static float value(A a, B b) { return a <= 0 ? 0.0F : b; }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) { return a <= 0 ? 0 : b; }
  GPU_HOST_DEVICE static float gradient_a(G /*unused*/) { return 0; }
  GPU_HOST_DEVICE static float gradient_b(A a, G g) { return a <= 0 ? 0.0F : g; }
};

struct Tanh {
  static constexpr auto name = "tanh";
  GPU_HOST_DEVICE static float value(A a) { return tanhf(a); }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return g * (1 - (y * y)); }
};

struct Sigmoid {
  static constexpr auto name = "sigmoid";
  GPU_HOST_DEVICE static float value(A a) { return 1 / (1 + expf(-a)); }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return g * y * (1 - y); }
};

struct Copy {
  static constexpr auto name = "copy";
  GPU_HOST_DEVICE static float value(A a) { return a; }
  GPU_HOST_DEVICE static G gradient_a(G g) { return g; }
};

/// 1 where `a` is the maximum `b`, which is NaN if any value is. For the gradient of max.
struct IsMaximum {
  static constexpr auto name = "max";
  GPU_HOST_DEVICE static float value(A a, B b) {
    return a == b || a != a ? 1 : 0;
  }  // NOLINT(misc-redundant-expression)
};

template <class... Operations>
struct List {};
using All =
    List<Add, Sub, Mul, Div, Pow, Square, Sqrt, Exp, Log, Neg, Abs, Relu, ReluBackward, Tanh, Sigmoid, Copy, IsMaximum>;

}  // namespace libgpu::tensor::formulas
