// What the backends are asked to do, as plain data. No call has an empty result, and no input overlaps an output
// unless it is that very array.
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
};

struct MapCall {
  MapData data;
  Loop loop;
};

/// A map of two axes at most that is over long before a launch would be. Several share one launch.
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

enum class Reduction : std::uint8_t { sum, mean, max, argmax };

/// Reduces the middle axis of a contiguous array. Its length is not 0.
struct ReduceCall {
  Reduction reduction;
  const void* from;
  void* to;  ///< Index for argmax, and float for a mean; otherwise as `from`.
  Index outer;
  Index length;
  Index inner;
  float divisor;  ///< Of a sum or mean of floats.
  Type type = Type::float32;
  Fault* fault = nullptr;  ///< For a sum of integers.
};

/// Along the rows of a contiguous matrix.
struct SoftmaxCall {
  static constexpr Index longest = 32768;
  const float* from;
  float* to;
  Index rows;
  int length;
  bool logarithm;
};

/// How a window moves along one axis of an image.
struct Sweep {
  int length;  ///< Of the input.
  int window;
  int stride;
  int padding;
  int positions;  ///< The length of the output.
};

/// Arrays are contiguous: images [images, channels, y, x], weights [filters, channels, y, x]. One image, and the
/// weights, have fewer than 2^31 elements.
struct Convolution {
  Index images;
  int channels;
  int filters;
  Sweep y;
  Sweep x;

  [[nodiscard]] GPU_HOST_DEVICE int taps() const { return y.window * x.window; }
  [[nodiscard]] GPU_HOST_DEVICE int pixels_in() const { return y.length * x.length; }
  [[nodiscard]] GPU_HOST_DEVICE int pixels_out() const { return y.positions * x.positions; }
};

enum class Pass : std::uint8_t { forward, input_gradient, weight_gradient };

/// Of the input, the weights and the output, a pass reads two and writes the third, or its gradient.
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
