#include "libgpu/cipher/families/latin_text.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "libgpu/cipher/kernels/transpositions.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

constexpr int no_letter = -1;

bool is_slot(char c) { return c == Ciphertext::upper_slot || c == Ciphertext::lower_slot; }

/// Those of the layout, without line ends.
std::vector<std::string_view> characters_of(const Ciphertext& text) {
  std::vector<std::string_view> all = io::graphemes_of(text.layout);
  std::erase(all, "\n");
  return all;
}

int latin_letter_of(const std::string& symbol, bool folds) {
  std::u32string letters;
  io::for_each_letter(symbol, [&](char32_t letter) { letters += letter; });
  if (letters.size() != 1 || io::graphemes_of(symbol).size() != 1) return no_letter;
  const char32_t letter = folds ? io::folded_letters_of(letters[0])[0] : letters[0];
  return letter >= 'a' && letter <= 'z' ? static_cast<int>(letter - 'a') : no_letter;
}

}  // namespace

bool is_transposition(Family family) {
  return family == Family::reversal || family == Family::rail_fence || family == Family::route ||
         family == Family::columnar;
}

LatinText::LatinText(const Ciphertext& text, Family family) {
  const bool moves = is_transposition(family);
  std::vector<int> own;
  own.reserve(text.symbols.size());
  for (const std::string& symbol : text.symbols) own.push_back(latin_letter_of(symbol, moves));
  for (std::size_t place = 0; place < text.sequence.size(); ++place) {
    if (text.sequence[place] == Ciphertext::gap || own[text.sequence[place]] == no_letter) continue;
    letters.push_back(own[text.sequence[place]]);
    places.push_back(place);
  }
  // Where case tells symbols apart, or other signs are symbols too, these letters are not an alphabet.
  const bool passes_over = !moves && text.kind == SymbolKind::letters;
  const bool is_alphabet = text.kind == SymbolKind::letters || text.symbols.size() <= latin_letters;
  if (is_alphabet && 4 * Index{length()} >= (passes_over ? 3 : 4) * text.length()) return;
  letters.clear();
  places.clear();
}

LatinText LatinText::with_spaces(const Ciphertext& text) {
  LatinText latin(text, Family::columnar);
  latin.has_spaces = true;
  const Letters alone = std::exchange(latin.letters, {});
  if (alone.empty() || text.kind != SymbolKind::letters || text.spacing != Spacing::words) return latin;
  auto next = alone.begin();
  for (const std::string_view character : characters_of(text))
    latin.letters.push_back(is_slot(character[0]) ? *next++ : latin_letters);
  return latin;
}

Ciphertext with_letters(const Ciphertext& text, const LatinText& latin, std::span<const std::uint8_t> plain) {
  Ciphertext result = text;
  for (char letter = 'A'; letter <= 'Z'; ++letter) result.symbols.emplace_back(1, letter);
  for (std::size_t i = 0; i < plain.size(); ++i)
    result.sequence[latin.places[i]] = static_cast<int>(text.symbols.size()) + plain[i];
  return result;
}

Ciphertext rearranged(const Ciphertext& text, std::span<const int> sources) {
  const Ciphertext joined = respaced(text, text.spacing == Spacing::words ? Spacing::none : text.spacing);
  std::string slots;
  std::ranges::copy_if(text.layout, std::back_inserter(slots), is_slot);
  Ciphertext result = joined;
  if (text.spacing == Spacing::words) result.layout = slots;
  std::size_t next = 0;
  for (char& c : result.layout) {
    if (!is_slot(c)) continue;
    c = slots[sources[next]];
    result.sequence[next] = joined.sequence[sources[next]];
    ++next;
  }
  return result;
}

Ciphertext rearranged_with_spaces(const Ciphertext& text, std::span<const int> sources) {
  const std::vector<std::string_view> characters = characters_of(text);
  Ciphertext result = respaced(text, Spacing::none);
  std::vector<int> symbols;
  symbols.reserve(characters.size());
  auto next = result.sequence.begin();
  for (const std::string_view character : characters)
    symbols.push_back(is_slot(character[0]) ? *next++ : Ciphertext::gap);
  result.layout.clear();
  result.sequence.clear();
  for (const int source : sources) {
    result.layout += characters[source];
    if (symbols[source] != Ciphertext::gap) result.sequence.push_back(symbols[source]);
  }
  return result;
}

Ciphertext rearranged(const Ciphertext& text, const Route& route) {
  if (route.kind == Route::Kind::reversal) {
    Ciphertext result = text;
    std::ranges::reverse(result.sequence);
    result.layout.clear();
    const std::vector<std::string_view> graphemes = io::graphemes_of(text.layout);
    for (const std::string_view grapheme : std::views::reverse(graphemes)) result.layout += grapheme;
    return result;
  }
  const auto length = static_cast<int>(text.length());
  std::vector<int> sources(length);
  follow(route, length, length, [&](int i, int source) { sources[i] = source; });
  return rearranged(text, sources);
}

Ciphertext respaced(const Ciphertext& text, Spacing spacing) {
  Ciphertext result = text;
  result.spacing = spacing;
  std::erase(result.sequence, Ciphertext::gap);
  return result;
}

}  // namespace libgpu::cipher
