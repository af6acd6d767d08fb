// The language models that are part of the library, so that no install can lack them. scripts/language-models makes
// them.
#pragma once

#include <array>

#include "libgpu/cipher/model/language_model.hpp"

namespace libgpu::cipher {

inline constexpr std::array built_in_languages{Language::english, Language::german,  Language::french,
                                               Language::spanish, Language::italian, Language::latin};

/// In English, such as "German".
const char* name_of(Language language);

/// A copy of the caller's own, which takes its tables with it when it goes.
std::unique_ptr<LanguageModel> unpack_model(Language language);
/// The copy that the whole process shares, which is unpacked on first use. Thread-safe.
const LanguageModel& shared_model(Language language);
/// Frees the large tables of the shared models of all other languages.
void keep_large_tables_of(Language language);

}  // namespace libgpu::cipher
