// A plaintext with the breaks between its words.
#pragma once

#include "libgpu/cipher/model/language_model.hpp"

namespace libgpu::cipher {

/// The white space of `plaintext` is dropped, and one space is put between words. Playfair's `fillers`, each an X after
/// a letter that the next pair repeats, stay in their words.
std::string with_word_breaks(std::string_view plaintext, const LanguageModel& model, bool fillers, int threads);

}  // namespace libgpu::cipher
