// Whether the best reading of a cipher can be believed. docs/cipher.md has the measurements behind the thresholds.
#pragma once

#include <cstdint>
#include <span>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/model/language_model.hpp"

namespace libgpu::cipher {

/// A likelihood-ratio test of the language model against independent letters with the reading's own frequencies.
struct Evidence {
  double gain = 0;      ///< The logarithm of that ratio, in nats.
  Index letters = 0;    ///< That it was measured on.
  double key_cost = 0;  ///< The nats that it takes to write the key down.
  /// The nats that the best change of one symbol would add. A finished search leaves none, unless a crib forbids it.
  double best_change = 0;
};

/// Of the n-grams of `job` under `key`. A passage that the text repeats counts once. `best_change` is left at 0.
Evidence weigh_reading(const LetterChains& job, std::span<const std::uint8_t> key);

enum class Doubt : std::uint8_t {
  none,
  unlike_the_language,
  too_short,  ///< A key with so many symbols can make noise read as well.
  improvable,
};

/// `trigrams` is the model's table of order 3, or of its own order if that is lower.
Doubt doubt_about(const Evidence& evidence, const CostTable& trigrams);

}  // namespace libgpu::cipher
