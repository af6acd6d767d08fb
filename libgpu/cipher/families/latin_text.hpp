// A ciphertext as the letters a to z, and the way back from a plaintext of such letters to the text's layout.
#pragma once

#include "libgpu/cipher/kernels/family_key.hpp"
#include "libgpu/cipher/text/ciphertext.hpp"

namespace libgpu::cipher {

using Letters = std::vector<std::uint8_t>;

/// Whether the family moves letters and changes none.
bool is_transposition(Family family);

struct LatinText {
  /// A transposition moves accented letters with the rest, so for it they are folded. Other families pass them over, as
  /// they do punctuation. It is empty unless most of the text's symbols are such letters.
  LatinText(const Ciphertext& text, Family family);
  /// For a transposition of all characters but line ends. Each that is no letter counts as the gap, which follows z. It
  /// is empty unless the text is prose with spaces.
  static LatinText with_spaces(const Ciphertext& text);

  [[nodiscard]] int length() const { return static_cast<int>(letters.size()); }

  Letters letters;
  std::vector<std::size_t> places;  ///< Of each from a to z in the text's sequence.
  bool has_spaces = false;
};

/// With `plain` in place of the letters of `latin`.
Ciphertext with_letters(const Ciphertext& text, const LatinText& latin, std::span<const std::uint8_t> plain);
/// With the symbol at sources[i] as symbol i, not counting gaps. Words do not survive that, so their gaps are lost.
Ciphertext rearranged(const Ciphertext& text, std::span<const int> sources);
/// The same for the characters of LatinText::with_spaces.
Ciphertext rearranged_with_spaces(const Ciphertext& text, std::span<const int> sources);
/// Undoes the route. A reversal keeps the words and punctuation.
Ciphertext rearranged(const Ciphertext& text, const Route& route);
/// With another meaning for its spaces, which is `none` or `enciphered`.
Ciphertext respaced(const Ciphertext& text, Spacing spacing);

}  // namespace libgpu::cipher
