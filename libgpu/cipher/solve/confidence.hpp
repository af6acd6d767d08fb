// How readings are compared, and whether the best can be believed. docs/benchmarks.md has the measurements behind the
// thresholds.
#pragma once

#include <cstdint>
#include <span>

#include "libgpu/cipher/model/language_model.hpp"

namespace libgpu::cipher {

/// A reading is judged by so many of its first letters.
constexpr int most_weighed = 2000;

/// A likelihood-ratio test of the language model against independent letters with the reading's own frequencies.
struct Evidence {
  double gain = 0;           ///< The logarithm of that ratio, in nats. A passage that the text repeats counts once.
  Index letters = 0;         ///< That it was measured on.
  double repeated_gain = 0;  ///< What the repeats would add.
  double expected_gain = 0;  ///< For each letter: what trigrams gain on the model's own corpus.
  double cost = 0;           ///< Of the reading under the model, in nats for each n-gram.
  /// For each letter, how much lower the entropy of the reading's letters is than that of the ciphertext's. Only a
  /// family with several alphabets, or with pairs, explains any of that.
  double flattening = 0;
  double key_cost = 0;  ///< The nats that it takes to write down the family, the language and the key.
  /// The nats that the best change of one symbol would add. A finished search leaves none, unless a crib forbids it.
  double best_change = 0;
  Index crib_misses = 0;
  Index all_letters = 0;

  /// Minimum description length: by how many nats the key and the reading are shorter than the ciphertext as
  /// independent symbols. That is the same yardstick for every family and language, so the reading that saves most is
  /// the best.
  [[nodiscard]] double saving() const;
  /// The gain for each letter, over the expected gain.
  [[nodiscard]] double likeness() const { return gain / expected_gain / static_cast<double>(letters); }
};

/// `reading` holds places in the model's alphabet, and gaps if it is `spaced`. The key's part is left at 0.
Evidence weigh_reading(const LanguageModel& model, std::span<const std::uint8_t> reading, bool spaced, int threads);

/// The gain of a reading without gaps under trigrams alone, whose table is quickly made.
double trigram_gain(const LanguageModel& model, std::span<const std::uint8_t> reading);

/// A reading that saves this many nats has found something, if not yet all of it.
constexpr double promising = 10;
/// One that saves this many is right at least in part.
constexpr double beyond_chance = 30;

enum class Doubt : std::uint8_t {
  none,
  unlike_the_language,
  too_short,  ///< A key of this size can make noise read as well.
  improvable,
  ambiguous,  ///< Another reading is nearly as good.
};

/// `rival` is the most that a different reading saves.
Doubt doubt_about(const Evidence& evidence, double rival);
/// Whether two readings without gaps differ in more than a tenth of their letters.
bool are_different(std::span<const std::uint8_t> a, std::span<const std::uint8_t> b);

}  // namespace libgpu::cipher
