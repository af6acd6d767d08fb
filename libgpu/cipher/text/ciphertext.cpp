#include "libgpu/cipher/text/ciphertext.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "libgpu/cipher/text/ivtff.hpp"
#include "libgpu/cipher/text/remarks.hpp"
#include "libgpu/cipher/text/style.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

class TextBuilder {
 public:
  explicit TextBuilder(Ciphertext& text) : text_(text) {}

  void add_symbol(std::string symbol, bool lower = false) {
    text_.sequence.push_back(numbers_.try_emplace(std::move(symbol), numbers_.size()).first->second);
    text_.layout += lower ? Ciphertext::lower_slot : Ciphertext::upper_slot;
  }

  void add_other(std::string_view written, bool is_gap) {
    if (written != "\1" && written != "\2") text_.layout += written;
    if (is_gap && text_.spacing == Spacing::words && !text_.sequence.empty() &&
        text_.sequence.back() != Ciphertext::gap)
      text_.sequence.push_back(Ciphertext::gap);
  }

  /// Sorts the symbols.
  void finish() {
    if (numbers_.empty()) fail(Status::bad_file, "{}: the text is empty; there is no symbol in it", text_.name);
    std::vector<int> places(numbers_.size());
    const bool mostly_upper = std::ranges::count(text_.layout, Ciphertext::upper_slot) >
                              std::ranges::count(text_.layout, Ciphertext::lower_slot);
    for (const auto& [symbol, number] : numbers_) {
      places[number] = static_cast<int>(text_.symbols.size());
      text_.symbols.push_back(text_.kind == SymbolKind::letters && mostly_upper ? io::to_upper(symbol) : symbol);
    }
    if (text_.sequence.back() == Ciphertext::gap) text_.sequence.pop_back();
    for (int& symbol : text_.sequence) symbol = symbol == Ciphertext::gap ? symbol : places[symbol];
    text_.layout.erase(text_.layout.find_last_not_of(" \t\n") + 1);
    text_.layout.erase(0, text_.layout.find_first_not_of('\n'));
  }

 private:
  /// Numbers by value.
  struct ShorterFirst {
    bool operator()(const std::string& a, const std::string& b) const {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
  };

  Ciphertext& text_;
  std::map<std::string, int, ShorterFirst> numbers_;
};

void add_letters(TextBuilder& builder, std::string_view line) {
  for (const std::string_view grapheme : io::graphemes_of(line)) {
    const io::Category category = io::category_of(grapheme);
    if (io::is_letter(category)) {
      builder.add_symbol(io::plain_letters(grapheme), category == io::Category::lower);
    } else {
      builder.add_other(grapheme, grapheme != "'" && grapheme != "\u2019");
    }
  }
}

void add_characters(TextBuilder& builder, std::string_view line, const Style& style) {
  for (const std::string_view grapheme : io::graphemes_of(line)) {
    const bool is_other =
        io::category_of(grapheme) == io::Category::space || (style.is_punctuated && grapheme.size() == 1);
    is_other ? builder.add_other(grapheme, grapheme != "'") : builder.add_symbol(std::string(grapheme));
  }
}

/// Where words are marked, a word's letters are written together.
void add_tokens(TextBuilder& builder, std::string_view line, const Style& style) {
  bool first = true;
  for (const std::string_view word : style.words_of(line)) {
    if (!std::exchange(first, false)) builder.add_other(" ", true);
    bool first_token = true;
    for (const std::string_view token : style.tokens_of(word)) {
      if (!std::exchange(first_token, false) && !style.has_gaps) builder.add_other(" ", false);
      builder.add_symbol(std::string(token));
    }
  }
}

/// A group may go on in the next block or line, so its first digits are kept in `open`.
void add_groups(TextBuilder& builder, std::string_view line, const Style& style, std::string& open) {
  bool first = true;
  for (const std::string_view item : split_at(line)) {
    if (!std::exchange(first, false) && style.has_gaps) builder.add_other(" ", true);
    for (const char digit : item) {
      open += digit;
      if (std::ssize(open) == style.group) builder.add_symbol(std::exchange(open, {}));
    }
  }
}

void add_ivtff(TextBuilder& builder, const std::vector<std::vector<Symbols>>& lines) {
  for (const std::vector<Symbols>& line : lines) {
    for (const Symbols& word : line) {
      for (const std::string& symbol : word)
        symbol == illegible ? builder.add_other(symbol, false) : builder.add_symbol(symbol, true);
      builder.add_other(&word == &line.back() ? "\n" : " ", true);
    }
  }
}

}  // namespace

std::int64_t Ciphertext::length() const { return std::ssize(sequence) - std::ranges::count(sequence, gap); }

std::string Ciphertext::render(std::span<const std::string> letters) const {
  std::vector<std::string> lower(letters.begin(), letters.end());
  for (std::string& letter : lower) letter = io::to_lower(letter);
  std::string text;
  auto next = sequence.begin();
  for (const char c : layout) {
    if (c != upper_slot && c != lower_slot) {
      text += c;
      continue;
    }
    if (*next == gap) ++next;
    const int symbol = *next++;
    text += c == lower_slot ? lower[symbol]
                            : (kind == SymbolKind::letters ? io::to_upper(letters[symbol]) : letters[symbol]);
  }
  return text;
}

std::vector<int> Ciphertext::places_of(std::span<const std::string> wanted) const {
  const auto compared = [&](const std::string& symbol) {
    return kind == SymbolKind::letters ? io::to_lower(symbol) : symbol;
  };
  std::unordered_map<std::string, int> own;
  for (int place = 0; place < std::ssize(symbols); ++place) own.emplace(compared(symbols[place]), place);
  std::vector<int> places;
  for (const std::string& symbol : wanted) {
    const auto found = own.find(compared(io::composed(symbol)));
    places.push_back(found == own.end() ? -1 : found->second);
  }
  return places;
}

Ciphertext parse_ciphertext(const io::Text& text, const TextOptions& options) {
  const Spacing spacing = options.spacing;
  require_host_memory(40.0 * static_cast<double>(text.content.size()), "reading " + text.name);
  Ciphertext result;
  result.name = text.name;
  result.options = options;
  TextBuilder builder(result);
  if (is_ivtff(text)) {
    result.kind = SymbolKind::characters;
    result.spacing = spacing == Spacing::automatic ? Spacing::words : spacing;
    add_ivtff(builder, read_ivtff(text, options.transcriber, result.warnings));
    builder.finish();
    return result;
  }
  check_no_transcriber(text, options.transcriber);
  const std::string content = io::composed(text.content);
  std::vector<std::string_view> lines = io::lines_of(content);
  drop_remarks(text.name, lines, options, result.warnings);
  const Style style = style_of(lines, options.kind);
  result.kind = style.kind;
  if (options.kind == SymbolKind::automatic) result.source = text;
  result.spacing = spacing != Spacing::automatic ? spacing : (style.has_gaps ? Spacing::words : Spacing::none);
  std::string open_group;
  for (const std::string_view line : lines) {
    if (style.kind == SymbolKind::letters) add_letters(builder, line);
    if (style.kind == SymbolKind::characters) add_characters(builder, line, style);
    if (style.kind == SymbolKind::tokens)
      style.group > 0 ? add_groups(builder, line, style, open_group) : add_tokens(builder, line, style);
    builder.add_other("\n", true);
  }
  builder.finish();
  if (result.symbols.size() <= 10 && result.length() >= 100 && result.kind != SymbolKind::tokens) {
    result.warnings.push_back(
        fmt::format("{}: it has only {} different symbols; if a group of them is one letter, put spaces between the "
                    "groups and give --symbols tokens",
                    text.name, result.symbols.size()));
  }
  return result;
}

}  // namespace libgpu::cipher
