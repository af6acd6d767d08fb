// The kernel calls that a backend runs, as plain data. No call has an empty result, and an input never overlaps an
// output unless the two are the same array.
#pragma once

#include <cstdint>

#include "libgpu/tensor/kernels/loop.hpp"
#include "libgpu/tensor/kernels/types.hpp"

namespace libgpu::tensor {

/// out = formula(a, b, g). Input i is the loop's operand i + 1, or its constant where the pointer is null.
struct MapData {
  static constexpr int slots = 3;
  int formula = 0;
  float constants[slots] = {};
  const float* inputs[slots] = {};
  float* out = nullptr;

  [[nodiscard]] const float* operand(int number) const { return number == 0 ? out : inputs[number - 1]; }
};

struct MapCall {
  MapData data;
  Loop loop;
};

/// An elementwise call of at most two axes whose work takes less time than a kernel launch. Several share one launch.
struct SmallMap {
  static constexpr int most_elements = 4096;
  static constexpr int most_in_a_batch = 32;
  MapData data;
  int size = 0;
  int width = 0;
  int strides[2][Loop::operands] = {};
};

/// to[r * to_stride + c] = from[c * from_stride + r], once for each element of `batches`.
struct TransposeCall {
  const float* from;
  float* to;
  Index rows;
  Index columns;
  Index from_stride;
  Index to_stride;
  Loop batches;
};

enum class Reduction : std::uint8_t { sum, mean, product, max, min, argmax, argmin };

constexpr bool finds_positions(Reduction reduction) { return reduction >= Reduction::argmax; }

/// Reduces the middle axis of a contiguous array. Its length is not 0.
struct ReduceCall {
  Reduction reduction;
  const void* from;
  void* to;  ///< Index for a position, and float for a mean; otherwise as `from`.
  Index outer;
  Index length;
  Index inner;
  float divisor;  ///< A sum or mean of floats is divided by this.
  Type type = Type::float32;
  Fault* fault = nullptr;  ///< Where a sum or product of integers reports an overflow.
};

/// The softmax, or its logarithm, along the middle axis of a contiguous array [rows, length, inner].
struct SoftmaxCall {
  const float* from;
  float* to;
  Index rows;
  Index length;
  bool logarithm;
  Index inner = 1;
};

/// How a window moves along one axis of an image.
struct WindowAxis {
  int length;  ///< The length of the input.
  int window;
  int stride;
  int padding;
  int positions;  ///< The length of the output.
  int dilation = 1;
};

/// Arrays are contiguous: images [images, channels, y, x], weights [filters, channels / groups, y, x]. One image, and
/// the weights, have fewer than 2^31 elements.
struct Convolution {
  Index images;
  int channels;
  int filters;
  WindowAxis y;
  WindowAxis x;
  int groups = 1;

  [[nodiscard]] GPU_HOST_DEVICE int taps() const { return y.window * x.window; }
  [[nodiscard]] GPU_HOST_DEVICE int pixels_in() const { return y.length * x.length; }
  [[nodiscard]] GPU_HOST_DEVICE int pixels_out() const { return y.positions * x.positions; }
  [[nodiscard]] GPU_HOST_DEVICE Index weight_count() const { return Index{filters} * (channels / groups) * taps(); }
};

enum class Pass : std::uint8_t { forward, input_gradient, weight_gradient };

/// A pass reads two of the input, the weights and the output, and writes the third or its gradient to `result`.
struct ConvolveCall {
  Pass pass;
  Convolution shape;
  const float* input;
  const float* weights;
  const float* output;
  const float* bias;  ///< Null for none.
  float* result;
};

}  // namespace libgpu::tensor
