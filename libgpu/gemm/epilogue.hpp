// What a product does to each entry of C last: it adds a bias and applies an activation function.
#pragma once

#include "libgpu/core/elementary.hpp"

namespace libgpu::gemm {

/// The values are those of gpu_gemm_activation.
enum class Activation : std::uint8_t { none, relu, gelu, gelu_tanh };

/// The approximate GELU is x (1 + tanh u) / 2, or x / (1 + exp(-2 u)), which does not cancel for negative x. This is 2
/// u.
GPU_HOST_DEVICE inline float gelu_logit(float x) { return 1.59576912F * (x + (0.044715F * x * x * x)); }

GPU_HOST_DEVICE inline float activate(Activation activation, float x) {
  switch (activation) {
    case Activation::relu: return x <= 0 ? 0.0F : x;
    case Activation::gelu: return x * normal_share(x);
    case Activation::gelu_tanh: return x / (1 + exponential(-gelu_logit(x)));
    default: return x;
  }
}

struct Epilogue {
  const float* bias = nullptr;  ///< A value for each column of C, which all batches share.
  bool by_row = false;          ///< The bias has a value for each row instead.
  Activation activation = Activation::none;

  [[nodiscard]] GPU_HOST_DEVICE bool is_empty() const { return bias == nullptr && activation == Activation::none; }
  /// For the part of C whose corner is at this entry.
  [[nodiscard]] Epilogue from(Index row, Index column) const {
    return {bias == nullptr ? nullptr : bias + (by_row ? row : column), by_row, activation};
  }
  [[nodiscard]] GPU_HOST_DEVICE float operator()(float value, Index row, Index column) const {
    return activate(activation, bias == nullptr ? value : value + bias[by_row ? row : column]);
  }
};

}  // namespace libgpu::gemm
