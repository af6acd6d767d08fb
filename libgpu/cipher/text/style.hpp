// Tells from a cipher's lines what its symbols are, and whether it shows its words.
#pragma once

#include "libgpu/cipher/text/ciphertext.hpp"

namespace libgpu::cipher {

struct Style {
  SymbolKind kind = SymbolKind::automatic;
  bool has_gaps = false;
  bool is_punctuated = false;  ///< Of characters: they are words of other signs, so those of ASCII are punctuation.
  // Of tokens.
  bool numbers = false;  ///< Commas and the like separate them too.
  bool joined = false;   ///< As in 8-9 20-8-5-18-5, where spaces separate words.
  bool single = false;   ///< Each is one character, even where the space between two is missing.
  int group = 0;         ///< Each is so many digits, which are run together.

  [[nodiscard]] std::vector<std::string_view> words_of(std::string_view line) const;
  [[nodiscard]] std::vector<std::string_view> tokens_of(std::string_view word) const;
};

/// A `kind` that is given is kept.
Style style_of(const std::vector<std::string_view>& lines, SymbolKind kind);

inline bool has_digit(std::string_view text) { return text.find_first_of("0123456789") != std::string_view::npos; }

/// Markdown's mark around pasted text, such as ```text.
inline bool is_fence(std::string_view line) {
  return line.starts_with("```") && line.find_first_of("` ", 3) == std::string_view::npos;
}

/// Whether its words are of letters, and its other signs punctuation.
bool is_prose(const std::vector<std::string_view>& lines);

/// The runs between white space and any of `separators`.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separators = {});

}  // namespace libgpu::cipher
