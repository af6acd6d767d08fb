// The different words of a list or a text, over a small alphabet.
#pragma once

#include <span>

#include "libgpu/cipher/kernels/word_jobs.hpp"
#include "libgpu/cipher/text/ciphertext.hpp"

namespace libgpu::cipher {

/// Its bytes are places in an alphabet.
using Spelling = std::string;

struct WordOptions {
  SymbolKind kind = SymbolKind::automatic;
  std::string alphabet;  ///< Its graphemes in order; empty for those that occur, sorted.
  Index limit = 0;       ///< Of the commonest words; 0 for all.
  bool merge_finals = false;
  std::string column = {};       ///< Of a table's words: a heading, or a number from 0.
  std::string transcriber = {};  ///< Of IVTFF, as are the next two.
  std::string section = {};
  std::string currier_language = {};
  std::string glyphs = {};  ///< Of several characters, between commas or spaces.
};

struct WordList {
  std::string name;
  std::vector<std::string> alphabet;
  std::vector<Spelling> words;  ///< The commonest first.
  std::vector<std::string> warnings;

  [[nodiscard]] std::string written(const Spelling& word) const;
};

LetterSet set_of(const Spelling& word);

/// IVTFF, words with counts, or any text.
WordList parse_words(const io::Text& text, const WordOptions& options);

}  // namespace libgpu::cipher
