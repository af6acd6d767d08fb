#include "libgpu/cipher/text/key.hpp"

#include <algorithm>
#include <set>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/text/style.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/json.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

Key key_in_json(const std::string& name, const nlohmann::json& whole) {
  const nlohmann::json& pairs = whole.contains("key") && whole["key"].is_object() ? whole["key"] : whole;
  KeyBuilder builder;
  for (const auto& [symbol, letter] : pairs.get_ref<const nlohmann::json::object_t&>()) {
    if (!letter.is_string()) fail(Status::bad_file, "{}: the letter of {} is not a string", name, io::quoted(symbol));
    builder.add(symbol, letter, name);
  }
  return builder.key();
}

/// As "a b", "a = b", "a -> b", or with no spaces "a=b", "a:b" or "a,b", of which both halves may be in quotes.
std::vector<std::string_view> pair_in(std::string_view line) {
  std::vector<std::string_view> items = split_at(line);
  if (const auto quoted = split_at(line, "\""); std::ranges::count(line, '"') == 4 && quoted.size() >= 2)
    return {quoted.front(), quoted.back()};
  if (items.size() == 3 && (items[1] == "=" || items[1] == "->" || items[1] == ":" || items[1] == ","))
    return {items[0], items[2]};
  if (items.size() == 2 && items[1].size() > 1 && items[1].starts_with(',')) items[1].remove_prefix(1);
  if (items.size() == 2 && items[0].size() > 1 && (items[0].ends_with(':') || items[0].ends_with(',')))
    items[0].remove_suffix(1);
  if (items.size() != 1) return items;
  const std::size_t at = items[0].substr(0, items[0].size() - 1).find_last_of("=:,;");
  if (at == std::string_view::npos || at == 0) return items;
  return {items[0].substr(0, at), items[0].substr(at + 1)};
}

/// Whether a header, such as "plain,cipher", puts the letters before their symbols.
bool heads_letters_first(std::string_view line) {
  const std::string folded = io::fold(line);
  const auto place_of = [&](std::initializer_list<const char*> words) {
    std::size_t first = std::string::npos;
    for (const char* word : words) first = std::min(first, folded.find(word));
    return first;
  };
  const std::size_t letters = place_of({"plain", "clear", "letter", "decoded", "decrypted"});
  const std::size_t symbols = place_of({"cipher", "cypher", "symbol", "code", "crypt", "glyph", "sign", "number"});
  const bool has_columns = split_at(line).size() == 2 || folded.find_first_of(",;\t=>:|", letters) < symbols;
  return letters < symbols && symbols != std::string::npos && has_columns;
}

/// A title or header has a word after its first item. Anything else above the pairs is a damaged pair.
bool is_heading(const std::vector<std::string_view>& items) {
  const auto is_word = [](std::string_view item) { return io::graphemes_of(item).size() > 2; };
  if (items.size() == 1) return is_word(items[0]) && !has_digit(items[0]);
  return std::any_of(items.begin() + 1, items.end(), is_word) || (is_word(items[0]) && !has_digit(items[0]));
}

Key key_in_lines(const io::Text& text) {
  KeyBuilder builder;
  bool letters_first = false;
  Index number = 0;
  for (const std::string_view line : io::lines_of(text.content)) {
    const std::string place = fmt::format("{}:{}", text.name, ++number);
    if (number == 1 && line.starts_with("sep=")) continue;  // A spreadsheet's hint.
    if (is_fence(line)) continue;
    std::vector<std::string_view> pair = pair_in(line.substr(0, line.find_last_not_of(",; \t") + 1));
    if (pair.empty() || (letters_first && pair[0].starts_with('#'))) continue;
    if (letters_first) std::ranges::reverse(pair);
    const bool is_pair = pair.size() == 2 && io::graphemes_of(pair[1]).size() == 1;
    if (!is_pair && pair[0].starts_with('#')) continue;
    if (!is_pair && builder.key().symbols.empty() && is_heading(pair)) {
      letters_first = letters_first || heads_letters_first(line);
      continue;
    }
    if (!is_pair) fail(Status::bad_file, "{}: {} is not a symbol and its letter", place, io::quoted(line));
    builder.add(std::string(pair[0]), std::string(pair[1]), place);
  }
  return builder.key();
}

/// How a text must be read to have such symbols.
SymbolKind kind_of(const std::vector<std::string>& symbols) {
  std::set<std::string> folded;
  SymbolKind kind = SymbolKind::letters;
  for (const std::string& symbol : symbols) {
    if (io::graphemes_of(symbol).size() > 1) return SymbolKind::tokens;
    if (!io::is_letter(io::category_of(symbol)) || !folded.insert(io::to_lower(symbol)).second)
      kind = SymbolKind::characters;
  }
  return kind;
}

/// The key's letter for each of the text's symbols, or "".
std::vector<std::string> letters_for(const Ciphertext& text, const Key& key) {
  std::vector<std::string> letters(text.symbols.size());
  const std::vector<int> places = text.places_of(key.symbols);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] >= 0 && !key.letters[i].empty()) letters[places[i]] = key.letters[i];
  }
  return letters;
}

/// How many symbols the key has, and whether that is all.
std::pair<Index, bool> fit_of(const Ciphertext& text, const Key& key) {
  const Index unknown = std::ranges::count(letters_for(text, key), std::string());
  return {std::ssize(text.symbols) - unknown, unknown == 0};
}

/// Nothing if the text has no symbol of that kind.
std::optional<Ciphertext> read_as(const io::Text& source, TextOptions options, SymbolKind kind) try {
  options.kind = kind;
  options.spacing = Spacing::automatic;
  return parse_ciphertext(source, options);
} catch (const Error& error) {
  if (error.status() != Status::bad_file) throw;
  return std::nullopt;
}

}  // namespace

void KeyBuilder::add(const std::string& symbol, const std::string& letter, const std::string& place, Status refusal) {
  const std::string own = io::composed(symbol);
  if (own.empty()) fail(refusal, "{}: a symbol is empty", place);
  if (const auto known = places_.find(own); known != places_.end()) {
    const std::string& first = key_.letters[known->second];
    if (first != letter)
      fail(refusal, "{}: {} stands for both {} and {}", place, io::quoted(symbol), io::quoted(first),
           io::quoted(letter));
    return;
  }
  if (std::ssize(places_) == most_symbols)
    fail(refusal, "{}: there are too many symbols; the limit is {}", place, most_symbols);
  places_.emplace(own, key_.symbols.size());
  key_.symbols.push_back(own);
  key_.letters.push_back(letter);
}

Key read_key(const std::string& path) { return parse_key(io::decode_text(io::read_input(path))); }

Key parse_key(const io::Text& text) {
  const nlohmann::json json = io::parse_json(text.content, text.name);
  if (!json.is_object() && text.content.starts_with('{') &&
      text.content.find('"') == text.content.find_first_not_of("{ \t\n")) {
    fail(Status::bad_file, "{}: its JSON is damaged", text.name);
  }
  Key key = json.is_object() ? key_in_json(text.name, json) : key_in_lines(text);
  if (key.symbols.empty())
    fail(Status::bad_file, "{}: it holds no key; each line must be a symbol and its letter", text.name);
  return key;
}

void write_key(const std::string& path, const Key& key) {
  io::Output output(path);
  for (std::size_t i = 0; i < key.symbols.size(); ++i) {
    output.print("{}\n  {}: {}", i == 0 ? '{' : ',', nlohmann::json(key.symbols[i]).dump(),
                 nlohmann::json(key.letters[i]).dump());
  }
  output.write("\n}\n");
  output.commit();
}

std::string apply_key(const Ciphertext& text, const Key& key, std::int64_t& unknown) {
  const SymbolKind kind = kind_of(key.symbols);
  const std::optional<Ciphertext> other =
      text.source && kind != text.kind ? read_as(*text.source, text.options, kind) : std::nullopt;
  const Ciphertext& better = other && fit_of(*other, key) > fit_of(text, key) ? *other : text;
  std::vector<std::string> letters = letters_for(better, key);
  unknown = std::ranges::count(letters, std::string());
  std::ranges::replace(letters, std::string(), std::string("_"));
  return better.render(letters);
}

}  // namespace libgpu::cipher
