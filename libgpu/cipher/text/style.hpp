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

  [[nodiscard]] std::vector<std::string_view> words_of(std::string_view line) const;
  [[nodiscard]] std::vector<std::string_view> tokens_of(std::string_view word) const;
};

/// Takes comments, a title and line numbers out of `lines`. A `kind` that is given stands.
Style find_style(const std::string& name, std::vector<std::string_view>& lines, SymbolKind kind,
                 std::vector<std::string>& warnings);

/// Whether its words are of letters, and its other signs punctuation.
bool is_prose(const std::vector<std::string_view>& lines);

/// The runs between white space and any of `separators`.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separators = {});

}  // namespace libgpu::cipher
