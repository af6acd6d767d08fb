// Cipher handles for tests, and a text to encipher.
#pragma once

#include <map>

#include "tests/capi/support.hpp"

namespace testing {

using Pairs = std::map<std::string, std::string>;

/// Some 600 letters that no model has seen.
extern const std::string passage;

std::string letters_in(const std::string& text);
/// Keeps case and all that is no letter.
std::string substituted(std::string text, unsigned seed);

std::shared_ptr<gpu_cipher_text> text_of(const std::string& content,
                                         gpu_cipher_symbols symbols = GPU_CIPHER_SYMBOLS_AUTO,
                                         gpu_cipher_spaces spaces = GPU_CIPHER_SPACES_AUTO);
std::shared_ptr<gpu_cipher_words> words_of(const std::string& content,
                                           const gpu_cipher_words_options* options = nullptr);
/// Applies a key.
std::string translated(const std::string& text, const gpu_cipher_key* key);
std::shared_ptr<gpu_context> cpu_context(int threads);
Pairs pairs_of(const gpu_cipher_key* key);

/// Calls a _get_info or the like.
template <class Info, class Function, class... Args>
Info asked(Function function, const Args&... args) {
  Info info{};
  must(function(args..., &info, sizeof info));
  return info;
}

}  // namespace testing
