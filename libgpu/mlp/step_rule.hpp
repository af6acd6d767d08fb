// What one training step does beside its gradient, for both backends. Kernel files include it.
#pragma once

#include <bit>
#include <cstdint>

#include "libgpu/tensor/kernels/update.hpp"

namespace libgpu::mlp {

/// The three tables of embeddings.
enum Table : std::uint8_t { knot_table, category_table, word_table, table_count };

/// Which activations a training step drops. The others are scaled up, so that prediction needs no factor.
struct Dropout {
  float hidden = 0;
  float inputs = 0;
  std::uint32_t seed = 0;
};

/// Dropout's factor for each activation of a level, from a hash of its place that vectorises. The place of an input
/// is its position in a matrix with a row for each sample.
class Mask {
 public:
  /// The places of hidden units run along this many samples, and then along the units and the 1 that follows them.
  static constexpr int panel = 32;

  GPU_HOST_DEVICE Mask(const Dropout& dropout, int level)
      : share_(level == 0 ? dropout.inputs : dropout.hidden),
        scale_(share_ > 0 ? 1 / (1 - share_) : 1),
        threshold_(static_cast<std::int32_t>(share_ * 0x1p31F)),
        key_(dropout.seed + (static_cast<std::uint32_t>(level) * 0x3c6ef372)) {}

  GPU_HOST_DEVICE static Index hidden_place(Index sample, Index unit, Index width) {
    return ((((sample / panel) * (width + 1)) + unit) * panel) + (sample % panel);
  }

  [[nodiscard]] GPU_HOST_DEVICE bool drops() const { return share_ > 0; }
  /// Or else 0. GCC would turn a conditional into a branch, and not vectorise the loop around it.
  [[nodiscard]] GPU_HOST_DEVICE float scale_if(bool kept) const {
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(scale_) & -static_cast<std::uint32_t>(kept));
  }
  [[nodiscard]] GPU_HOST_DEVICE float operator()(std::uint32_t place) const {
    std::uint32_t bits = (key_ + place) * 0x9e3779b1;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6b;
    bits = (bits ^ (bits >> 13)) * 0xc2b2ae35;
    return scale_if(static_cast<std::int32_t>(bits >> 1) >= threshold_);
  }

 private:
  float share_;
  float scale_;
  std::int32_t threshold_;
  std::uint32_t key_;
};

/// The coefficients of one step. A single network has only those of its layers.
struct alignas(16) StepRule {
  tensor::Stepper layers{};
  tensor::Stepper tables[table_count]{};
  Dropout dropout;
  float pull = 0;    ///< How far the moving average goes towards the new weights.
  float shrink = 0;  ///< The group lasso's step, which is 0 in most steps.
};

/// The proximal step of a group lasso: the root mean square of an input's weights falls by `amount`, down to 0. This is
/// their factor. An input survives only if the optimizer's steps on it keep agreeing, which selects among many columns.
GPU_HOST_DEVICE inline float lasso_factor(float sum_of_squares, Index units, float amount) {
  const float size = sqrtf(sum_of_squares / static_cast<float>(units));
  return size > amount ? 1 - (amount / size) : 0;
}

}  // namespace libgpu::mlp
