// A text as a sequence of symbols, and the layout that its plaintext keeps.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "libgpu/io/text.hpp"

namespace libgpu::cipher {

// The values are those of the C interface.
enum class SymbolKind : std::uint8_t { automatic, letters, characters, tokens };
enum class Spacing : std::uint8_t { automatic, words, none, enciphered };

struct TextOptions {
  SymbolKind kind = SymbolKind::automatic;
  Spacing spacing = Spacing::automatic;
  std::optional<std::int64_t> title_lines = std::nullopt;  ///< Blank lines and # comments do not count.
  std::string transcriber = {};                            ///< Of IVTFF.
};

struct Ciphertext {
  static constexpr int gap = -1;
  /// Where a symbol stood in the layout, and in which case its letter is written.
  static constexpr char upper_slot = 1;
  static constexpr char lower_slot = 2;

  std::string name;
  SymbolKind kind = SymbolKind::automatic;
  Spacing spacing = Spacing::automatic;
  std::vector<std::string> symbols;  ///< Sorted.
  std::vector<int> sequence;         ///< Places among them, with gaps only if the spacing is by words.
  std::string layout;
  std::vector<std::string> warnings;
  /// Kept if the kind was guessed, since a key may show another.
  std::optional<io::Text> source;
  TextOptions options;  ///< As they were given.

  [[nodiscard]] std::int64_t length() const;
  /// With letters[i] for symbol i.
  [[nodiscard]] std::string render(std::span<const std::string> letters) const;
  /// The place of each symbol, in either case if case does not matter; -1 if it is not there.
  [[nodiscard]] std::vector<int> places_of(std::span<const std::string> wanted) const;
};

/// Refuses a text without symbols.
Ciphertext parse_ciphertext(const io::Text& text, const TextOptions& options);

}  // namespace libgpu::cipher
