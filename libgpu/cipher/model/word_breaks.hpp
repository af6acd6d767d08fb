// Where the words of an unspaced text begin.
#pragma once

#include "libgpu/cipher/model/language_model.hpp"

namespace libgpu::cipher {

struct WordBreaks {
  std::vector<bool> starts;  ///< Whether a word begins at each letter.
  double cost = 0;           ///< Of those words, in nats.
};

/// `letters` are places in the model's alphabet, and hold no gap.
WordBreaks break_words(const LanguageModel& model, std::span<const std::uint8_t> letters, int threads);

}  // namespace libgpu::cipher
