#include "libgpu/cipher/families/family_keys.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "libgpu/cipher/kernels/family_chains.hpp"
#include "libgpu/cipher/text/style.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

using Names = std::vector<std::string>;

Names family_words() {
  return {"auto",     "substitution", "caesar",     "affine", "vigenere", "beaufort", "autokey",
          "quagmire", "reversal",     "rail_fence", "route",  "columnar", "playfair", "transposed_substitution"};
}
Names route_words() { return {"reversal", "rail_fence", "grid", "skip"}; }
Names space_words() { return {"ignored", "moved"}; }
Names autokey_words() { return {"vigenere", "beaufort", "variant_beaufort", "ciphertext"}; }

Names path_words() {
  Names all;
  for (const char* shape : {"rows", "columns", "alternating rows", "alternating columns", "diagonals",
                            "mirrored diagonals", "alternating diagonals", "mirrored alternating diagonals",
                            "inward spiral", "mirrored inward spiral", "outward spiral", "mirrored outward spiral"}) {
    for (const char* corner : {"top left", "top right", "bottom left", "bottom right"})
      all.push_back(fmt::format("{}, {}", shape, corner));
  }
  return all;
}

void add_entry(Key& key, std::string name, std::string value) {
  key.symbols.push_back(std::move(name));
  key.letters.push_back(std::move(value));
}

std::string spelt(std::span<const std::uint8_t> letters) {
  std::string text;
  for (const int letter : letters) text += static_cast<char>('A' + letter);
  return text;
}

std::string on_one_line(const Key& key) {
  std::string text;
  for (std::size_t i = 0; i < key.symbols.size(); ++i)
    text += fmt::format("{}{} {}", i == 0 ? "" : "; ", key.symbols[i], key.letters[i]);
  return text;
}

/// Reads the named entries of a key, and refuses those that are missing or out of range.
class Entries {
 public:
  explicit Entries(const Key& key) : key_(key) {}

  [[nodiscard]] bool has(const char* name) const { return std::ranges::count(key_.symbols, name) > 0; }
  [[nodiscard]] const std::string& text(const char* name) const {
    require(has(name), "the key lacks its entry '{}'", name);
    return key_.letters[std::ranges::find(key_.symbols, name) - key_.symbols.begin()];
  }

  [[nodiscard]] int choice(const char* name, const Names& words) const {
    const auto found = std::ranges::find(words, io::to_lower(text(name)));
    require(found != words.end(), "the key's {} is {}; it must be a name such as '{}'", name, io::quoted(text(name)),
            words[1]);
    return static_cast<int>(found - words.begin());
  }

  [[nodiscard]] int number(const char* name, int least, int most) const {
    return number_in(text(name), name, least, most);
  }

  [[nodiscard]] static int number_in(std::string_view digits, const char* name, int least, int most) {
    int value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    require(error == std::errc() && end == digits.data() + digits.size() && value >= least && value <= most,
            "the key's {} has {}; it must be from {} to {}", name, io::quoted(digits), least, most);
    return value;
  }

  [[nodiscard]] Letters letters(const char* name, int least, int most) const {
    Letters all;
    for (const char c : io::to_lower(text(name))) {
      require(c == ' ' || (c >= 'a' && c <= 'z'), "the key's {} is {}; it must be of the letters A to Z", name,
              io::quoted(text(name)));
      if (c != ' ') all.push_back(c - 'a');
    }
    require(std::ssize(all) >= least && std::ssize(all) <= most,
            "the key's {} has {} letters; it must have from {} to {}", name, all.size(), least, most);
    return all;
  }

  /// Of `count` different letters, after which come the others.
  [[nodiscard]] Alphabet alphabet(const char* name, int count) const {
    const Letters given = letters(name, count, count);
    Alphabet result = straight_alphabet();
    for (int place = 0; place < count; ++place) {
      const auto from = std::find(result.letters + place, std::end(result.letters), given[place]) - result.letters;
      require(from < latin_letters, "the key's {} has a letter twice", name);
      swap_places(result.letters, place, static_cast<int>(from));
    }
    return result;
  }

 private:
  const Key& key_;
};

/// All but the family.
Key entries_of(const Setting& setting) {
  const auto& [scheme, own] = setting;
  const std::span shifts(own.shifts, std::min(scheme.period, longest_period));
  Key key;
  // A letter of a keyword is what the first letter of the plain alphabet becomes.
  const auto add_keyword = [&] {
    Letters keyword;
    for (const int shift : shifts) keyword.push_back(own.cipher.letters[shift]);
    add_entry(key, "keyword", spelt(keyword));
  };
  switch (scheme.family) {
    case Family::affine: add_entry(key, "multiplier", std::to_string(own.cipher.letters[1])); [[fallthrough]];
    case Family::caesar: add_entry(key, "shift", std::to_string(own.cipher.letters[shifts[0]])); break;
    case Family::quagmire:
      add_entry(key, "plain_alphabet", spelt(own.plain.letters));
      add_entry(key, "cipher_alphabet", spelt(own.cipher.letters));
      [[fallthrough]];
    case Family::vigenere:
    case Family::beaufort: add_keyword(); break;
    case Family::autokey:
      add_entry(key, "keyword", spelt(shifts));
      add_entry(key, "variant", autokey_words()[scheme.variant]);
      break;
    case Family::playfair: add_entry(key, "square", spelt(std::span(own.plain.letters, Playfair::cells))); break;
    case Family::columnar: {
      std::vector<int> ranks(scheme.period);
      for (int rank = 0; rank < scheme.period; ++rank) ranks[shifts[rank]] = rank + 1;
      add_entry(key, "order", fmt::format("{}", fmt::join(ranks, " ")));
      break;
    }
    default: key = key_of(own.route);
  }
  if (scheme.moves_spaces) add_entry(key, "spaces", space_words()[1]);
  return key;
}

void read_columns(const Entries& entries, Setting& setting) {
  const std::vector<std::string_view> ranks = split_at(entries.text("order"), ",");
  const int width = setting.scheme.period = static_cast<int>(ranks.size());
  require(width >= 2 && width <= longest_period, "the key's order has {} columns; it must have from 2 to {}", width,
          longest_period);
  std::vector<bool> seen(width);
  for (int column = 0; column < width; ++column) {
    const int rank = Entries::number_in(ranks[column], "order", 1, width) - 1;
    require(!seen[rank], "the key's order has {} twice", rank + 1);
    seen[rank] = true;
    setting.key.shifts[rank] = column;
  }
}

void read_keyword(const Entries& entries, Setting& setting) {
  const Letters keyword = entries.letters("keyword", 1, longest_period);
  const auto& alphabet = setting.key.cipher.letters;
  setting.scheme.period = static_cast<int>(keyword.size());
  for (std::size_t i = 0; i < keyword.size(); ++i)
    setting.key.shifts[i] = std::ranges::find(alphabet, keyword[i]) - alphabet;
}

bool moves_spaces(const Key& key) {
  const Entries entries(key);
  return is_transposition(family_of(key)) && entries.has("spaces") && entries.choice("spaces", space_words()) == 1;
}

int quagmire_type_of(const FamilyKey& key) {
  if (std::ranges::is_sorted(key.cipher.letters)) return 1;
  if (std::ranges::is_sorted(key.plain.letters)) return 2;
  return std::ranges::equal(key.plain.letters, key.cipher.letters) ? 3 : 4;
}

}  // namespace

std::string word_for(Family family) { return family_words()[static_cast<int>(family)]; }

Family family_of(const Key& key) {
  const Entries entries(key);
  // A symbol may be written "family", and then has one letter.
  if (!entries.has("family") || io::graphemes_of(entries.text("family")).size() <= 1) return Family::substitution;
  return static_cast<Family>(entries.choice("family", family_words()));
}

Key key_of(const Setting& setting, const Ciphertext& text) {
  Key key;
  const Family family = setting.scheme.family;
  if (family == Family::caesar || family == Family::affine) {
    const LatinText latin(text, family);
    const Ciphertext plain = decipher(setting, text, latin);
    key = {text.symbols, text.symbols};
    for (const std::size_t place : latin.places)
      key.letters[text.sequence[place]] = plain.symbols[plain.sequence[place]];
    return key;
  }
  key = entries_of(setting);
  key.symbols.insert(key.symbols.begin(), "family");
  key.letters.insert(key.letters.begin(), word_for(family));
  return key;
}

Setting setting_of(const Key& key, int length) {
  const Entries entries(key);
  Setting setting{.scheme = {.family = family_of(key), .moves_spaces = moves_spaces(key)},
                  .key = {.plain = straight_alphabet(), .cipher = straight_alphabet(), .shifts = {}, .route = {}}};
  auto& [scheme, own] = setting;
  switch (scheme.family) {
    case Family::affine:
    case Family::caesar: {
      const int multiplier = scheme.family == Family::affine ? entries.number("multiplier", 1, latin_letters - 1) : 1;
      require(std::gcd(multiplier, latin_letters) == 1, "the key's multiplier is {}; it must be odd, and not 13",
              multiplier);
      own.cipher = SlidingAlphabets::multiples_of(multiplier);
      own.shifts[0] =
          std::ranges::find(own.cipher.letters, entries.number("shift", 0, latin_letters - 1)) - own.cipher.letters;
      break;
    }
    case Family::quagmire:
      own.plain = entries.alphabet("plain_alphabet", latin_letters);
      own.cipher = entries.alphabet("cipher_alphabet", latin_letters);
      scheme.variant = quagmire_type_of(own);
      read_keyword(entries, setting);
      break;
    case Family::beaufort: own.cipher = SlidingAlphabets::multiples_of(latin_letters - 1); [[fallthrough]];
    case Family::vigenere: read_keyword(entries, setting); break;
    case Family::autokey:
      scheme.variant = entries.has("variant") ? entries.choice("variant", autokey_words()) : 0;
      read_keyword(entries, setting);
      break;
    case Family::playfair:
      own.plain = entries.alphabet("square", Playfair::cells);
      scheme.variant = own.plain.letters[Playfair::cells];
      break;
    case Family::columnar: read_columns(entries, setting); break;
    default:
      require(is_transposition(scheme.family), "a key of the family '{}' has no entry 'family'",
              word_for(scheme.family));
      own.route = route_of(key, length);
      scheme.variant = static_cast<int>(own.route.kind);
  }
  return setting;
}

std::string description_of(const Setting& setting) {
  const std::string entries = on_one_line(entries_of(setting));
  return setting.scheme.family == Family::quagmire ? fmt::format("type {}; {}", quagmire_type_of(setting.key), entries)
                                                   : entries;
}

Key key_of(const Route& route) {
  Key key;
  add_entry(key, "route", route_words()[static_cast<int>(route.kind)]);
  const auto add_numbers = [&](std::initializer_list<const char*> names) {
    const std::array values{route.size, route.first, route.second};
    for (const auto& name : names) add_entry(key, name, std::to_string(values.at(&name - names.begin())));
  };
  if (route.kind == Route::Kind::rail_fence) add_numbers({"rails", "offset"});
  if (route.kind == Route::Kind::skip) add_numbers({"step", "excess", "start"});
  if (route.kind == Route::Kind::grid) {
    add_numbers({"width"});
    add_entry(key, "written", path_words()[route.first]);
    add_entry(key, "read", path_words()[route.second]);
  }
  return key;
}

Route route_of(const Key& key, int length) {
  const Entries entries(key);
  Route route{.kind = static_cast<Route::Kind>(entries.choice("route", route_words()))};
  if (route.kind == Route::Kind::rail_fence) {
    route.size = entries.number("rails", 2, longest_period);
    route.first = entries.has("offset") ? entries.number("offset", 0, (2 * route.size) - 3) : 0;
  } else if (route.kind == Route::Kind::grid) {
    require(length <= most_routed, "the text has {} letters; the limit for a grid is {}", length, most_routed);
    route.size = entries.number("width", 1, most_routed);
    route.first = entries.choice("written", path_words());
    route.second = entries.choice("read", path_words());
  } else if (route.kind == Route::Kind::skip) {
    route.first = entries.number("excess", -1, 1);
    route.size = entries.number("step", 1, length + route.first - 1);
    route.second = entries.number("start", 0, length + route.first - 1);
    require(std::gcd(route.size, length + route.first) == 1, "a skip of {} does not reach all of the text's {} letters",
            route.size, length);
  }
  return route;
}

std::string description_of(const Route& route) { return on_one_line(key_of(route)); }

Letters decode(const Setting& setting, const LatinText& latin, int count) {
  Letters plain(count);
  const FamilyText text{latin.letters.data(), latin.length(), count, nullptr, false};
  with_family(setting.scheme, text, [&](const auto& family) { family.decode(setting.key, count, plain.data()); });
  return plain;
}

Ciphertext decipher(const Setting& setting, const Ciphertext& text, const LatinText& latin) {
  if (!is_transposition(setting.scheme.family))
    return with_letters(text, latin, decode(setting, latin, latin.length()));
  const bool by_columns = setting.scheme.family == Family::columnar;
  if (!by_columns && !latin.has_spaces) return rearranged(text, setting.key.route);
  const int length = latin.length();
  std::vector<int> sources(length);
  const auto note = [&](int i, int source) { sources[i] = source; };
  by_columns ? Columnar::follow(setting.key, setting.scheme.period, length, length, note)
             : follow(setting.key.route, length, length, note);
  return latin.has_spaces ? rearranged_with_spaces(text, sources) : rearranged(text, sources);
}

std::string decipher(const Ciphertext& text, const Key& key, std::int64_t& unknown) {
  const Family family = family_of(key);
  if (family == Family::substitution) return apply_key(text, key, unknown);
  if (family == Family::transposed_substitution) {
    Ciphertext moved = rearranged(text, route_of(key, static_cast<int>(text.length())));
    moved.source.reset();
    return apply_key(moved, key, unknown);
  }
  const LatinText latin = moves_spaces(key) ? LatinText::with_spaces(text) : LatinText(text, family);
  require(latin.length() > 0, "{}: this key of the family '{}' needs a text in the letters A to Z{}", text.name,
          word_for(family), latin.has_spaces ? ", with spaces" : "");
  const Setting setting = setting_of(key, latin.length());
  if (family == Family::playfair) {
    require(std::ranges::count(latin.letters, setting.scheme.variant) == 0,
            "{}: it has the letter {}, which the key's square lacks", text.name,
            static_cast<char>('A' + setting.scheme.variant));
  }
  unknown = 0;
  const Ciphertext plain = decipher(setting, text, latin);
  return plain.render(plain.symbols);
}

}  // namespace libgpu::cipher
