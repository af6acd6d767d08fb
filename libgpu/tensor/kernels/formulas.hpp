// Every elementwise operation with its gradient, once for both backends.
//
// A parameter's type says what the formula reads: A and B are the operands, Y is the result of an operation with one
// operand, and G is the result's gradient. Autograd saves only the values that a gradient names. A gradient that
// returns G needs no kernel. An operation with an `exact` formula gives int64 for int64 operands, and the others
// convert them to float32. To add an operation, write its struct, list it in All, and give it a row in
// scripts/generator/tensor/operations.py.
#pragma once

#include <cmath>

#include "libgpu/gemm/epilogue.hpp"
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
    if (a == 1 || a == -1) return (b & 1) != 0 ? a : 1;
    if (b < 0) return no_integer;
    Wide power = 1;
    for (; b > 0 && power != 0; --b) {
      if (power != static_cast<Index>(power)) return no_integer;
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
  GPU_HOST_DEVICE static float value(A a) { return exponential(a); }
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
  GPU_HOST_DEVICE static float value(A a) { return hyperbolic_tangent(a); }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return g * (1 - (y * y)); }
};

struct Sigmoid {
  static constexpr auto name = "sigmoid";
  GPU_HOST_DEVICE static float value(A a) { return logistic(a); }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return g * y * (1 - y); }
};

struct Copy {
  static constexpr auto name = "copy";
  GPU_HOST_DEVICE static float value(A a) { return a; }
  GPU_HOST_DEVICE static G gradient_a(G g) { return g; }
};

/// pow(a, b) for a whole b from 1 to `most`.
struct WholePower {
  static constexpr auto name = "pow";
  static constexpr int most = 8;
  GPU_HOST_DEVICE static float raised(float a, int power) {
    const float square = a * a;
    const float fourth = square * square;
    const float low = ((power & 1) != 0 ? a : 1.0F) * ((power & 2) != 0 ? square : 1.0F);
    return low * ((power & 4) != 0 ? fourth : 1.0F) * ((power & 8) != 0 ? fourth * fourth : 1.0F);
  }
  GPU_HOST_DEVICE static float value(A a, B b) { return raised(a, static_cast<int>(b)); }
  GPU_HOST_DEVICE static float gradient_a(A a, B b, G g) { return g * b * raised(a, static_cast<int>(b) - 1); }
};

/// It is NaN if either is, and equal operands share the gradient.
struct Minimum {
  static constexpr auto name = "minimum";
  GPU_HOST_DEVICE static float value(A a, B b) {
    const float lesser = b < a ? b.number : a.number;
    return is_nan(b.number) ? b.number : lesser;
  }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) { return b < a ? b : a; }
  GPU_HOST_DEVICE static float gradient_a(A a, B b, G g) { return a > b ? 0.0F : g * (a == b ? 0.5F : 1.0F); }
  GPU_HOST_DEVICE static float gradient_b(A a, B b, G g) { return gradient_a({b}, {a}, g); }
};

struct Maximum {
  static constexpr auto name = "maximum";
  GPU_HOST_DEVICE static float value(A a, B b) { return -Minimum::value({-a}, {-b}); }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) { return b > a ? b : a; }
  GPU_HOST_DEVICE static float gradient_a(A a, B b, G g) { return Minimum::gradient_b(a, b, g); }
  GPU_HOST_DEVICE static float gradient_b(A a, B b, G g) { return Minimum::gradient_a(a, b, g); }
};

/// Python's `%`, which has the sign of `b`.
struct Remainder {
  static constexpr auto name = "remainder";
  GPU_HOST_DEVICE static float value(A a, B b) {
    const float rest = fmodf(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) {
    if (b == 0) return no_integer;
    const Index rest = b == -1 ? 0 : static_cast<Index>(a) % static_cast<Index>(b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
  /// The quotient that goes with it, which floor(a / b) would sometimes miss by rounding.
  GPU_HOST_DEVICE static float quotient(float a, float b) {
    if (b == 0) return a / b;
    const float rest = fmodf(a, b);
    return rintf((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1.0F : 0.0F);
  }
  GPU_HOST_DEVICE static G gradient_a(G g) { return g; }
  GPU_HOST_DEVICE static float gradient_b(A a, B b, G g) { return -g * quotient(a, b); }
};

struct FloorDivide {
  static constexpr auto name = "floor_divide";
  GPU_HOST_DEVICE static float value(A a, B b) { return Remainder::quotient(a, b); }
  GPU_HOST_DEVICE static Wide exact(Wide a, Wide b) {
    if (b == 0 || b == -1) return b == 0 ? no_integer : -a;
    const Wide truncated = static_cast<Index>(a) / static_cast<Index>(b);
    return truncated * b != a && (a < 0) != (b < 0) ? truncated - 1 : truncated;
  }
  GPU_HOST_DEVICE static float gradient_a(G /*unused*/) { return 0; }
  GPU_HOST_DEVICE static float gradient_b(G /*unused*/) { return 0; }
};

struct Rsqrt {
  static constexpr auto name = "rsqrt";
  GPU_HOST_DEVICE static float value(A a) { return 1 / sqrtf(a); }
  GPU_HOST_DEVICE static float gradient_a(Y y, G g) { return -0.5F * g * y * y * y; }
};

struct Sin {
  static constexpr auto name = "sin";
  GPU_HOST_DEVICE static float value(A a) { return sinf(a); }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) { return g * cosf(a); }
};

struct Cos {
  static constexpr auto name = "cos";
  GPU_HOST_DEVICE static float value(A a) { return cosf(a); }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) { return -g * sinf(a); }
};

struct Erf {
  static constexpr auto name = "erf";
  GPU_HOST_DEVICE static float value(A a) { return error_function(a); }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) { return g * 1.12837917F * exponential(-a * a); }
};

struct Gelu {
  static constexpr auto name = "gelu";
  GPU_HOST_DEVICE static float value(A a) { return gemm::activate(gemm::Activation::gelu, a); }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) {
    return g * (normal_share(a) + (a * 0.398942280F * exponential(-0.5F * a * a)));
  }
};

struct GeluTanh {
  static constexpr auto name = "gelu";
  GPU_HOST_DEVICE static float value(A a) { return a * logistic(gemm::gelu_logit(a)); }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) {
    const float logit = gemm::gelu_logit(a);
    const float share = logistic(logit);
    const float spread = share * (1 - share);
    // The logit is a linear and a cubic term, so a times its slope is three times itself, less twice the linear term.
    return g * (spread == 0 ? share : share + (spread * ((3 * logit) - (2 * 1.59576912F * a))));
  }
};

struct Silu {
  static constexpr auto name = "silu";
  GPU_HOST_DEVICE static float value(A a) { return a * logistic(a); }
  GPU_HOST_DEVICE static float gradient_a(A a, G g) {
    const float share = logistic(a);
    return g * share * (1 + (a * (1 - share)));
  }
};

// The losses of one prediction `a` against its target `b`.

struct SquaredError {
  static constexpr auto name = "mse_loss";
  GPU_HOST_DEVICE static float value(A a, B b) { return (a - b) * (a - b); }
  GPU_HOST_DEVICE static float gradient_a(A a, B b, G g) { return 2 * (a - b) * g; }
  GPU_HOST_DEVICE static float gradient_b(A a, B b, G g) { return 2 * (b - a) * g; }
};

/// As in PyTorch, a logarithm is at least -100, so that a confident mistake has a finite loss.
struct BinaryCrossEntropy {
  static constexpr auto name = "binary_cross_entropy";
  GPU_HOST_DEVICE static float bounded(float logarithm) { return logarithm < -100 ? -100.0F : logarithm; }
  GPU_HOST_DEVICE static float value(A a, B b) {
    return ((b - 1) * bounded(log_of_one_plus(-a))) - (b * bounded(logf(a)));
  }
  GPU_HOST_DEVICE static float gradient_a(A a, B b, G g) {
    const float spread = a * (1 - a);
    return g * (a - b) / (spread < 1e-12F ? 1e-12F : spread);
  }
  GPU_HOST_DEVICE static float gradient_b(A a, G g) { return g * (bounded(log_of_one_plus(-a)) - bounded(logf(a))); }
};

struct BinaryCrossEntropyWithLogits {
  static constexpr auto name = "binary_cross_entropy_with_logits";
  GPU_HOST_DEVICE static float value(A a, B b) {
    return (a * ((a > 0 ? 1.0F : 0.0F) - b)) + log_of_one_plus(exponential(-fabsf(a)));
  }
  GPU_HOST_DEVICE static float gradient_a(A a, B b, G g) { return g * (logistic(a) - b); }
  GPU_HOST_DEVICE static float gradient_b(A a, G g) { return -g * a; }
};

// Steps within other operations. They have no gradient of their own, and G is only their third operand.

/// 1 where `a` is the maximum or minimum `b`, which is NaN if any value is.
struct IsExtreme {
  static constexpr auto name = "max";
  GPU_HOST_DEVICE static float value(A a, B b) { return a == b || is_nan(a.number) ? 1 : 0; }
};

struct IfEqual {
  static constexpr auto name = "where";
  GPU_HOST_DEVICE static float value(A a, B b, G g) { return a == b ? g.number : 0.0F; }
};

struct Clamp {
  static constexpr auto name = "clamp";
  GPU_HOST_DEVICE static float value(A a, B low, G high) {
    const float raised = a < low ? low.number : a.number;
    return raised > high ? high.number : raised;
  }
};

struct MultiplyAdd {
  static constexpr auto name = "mul";
  GPU_HOST_DEVICE static float value(A a, B b, G g) { return (a * b) + g; }
};

struct ScaledDifference {
  static constexpr auto name = "sub";
  GPU_HOST_DEVICE static float value(A a, B b, G g) { return (a - b) * g; }
};

struct LogSoftmaxGradient {
  static constexpr auto name = "log_softmax";
  GPU_HOST_DEVICE static float value(A result, B total, G g) { return g - (exponential(result) * total); }
};

template <class... Operations>
struct List {
  static constexpr int size = sizeof...(Operations);
};
using All = List<Add, Sub, Mul, Div, Pow, Square, Sqrt, Exp, Log, Neg, Abs, Relu, ReluBackward, Tanh, Sigmoid, Copy,
                 WholePower, Minimum, Maximum, Remainder, FloorDivide, Rsqrt, Sin, Cos, Erf, Gelu, GeluTanh, Silu,
                 SquaredError, BinaryCrossEntropy, BinaryCrossEntropyWithLogits, IsExtreme, IfEqual, Clamp, MultiplyAdd,
                 ScaledDifference, LogSoftmaxGradient>;

}  // namespace libgpu::tensor::formulas
