#include "libgpu/io/letters.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace libgpu::io {
namespace {

/// Cuts the first code point off `text`; negative if its bytes are not UTF-8.
std::int32_t take_code(std::string_view& text) {
  std::int32_t code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? length : 1);
  return code;
}

std::string normalised(std::string_view text, int options) {
  if (text.empty()) return {};
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped,
                                   static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(mapped, std::free);
  if (length < 0) throw std::bad_alloc();
  return {mapped, mapped + length};
}

bool is_silent(std::int32_t code, utf8proc_category_t category) {
  const bool semitic = code >= 0x591 && code <= 0x6ff;
  const bool apostrophe = code == '\'' || code == 0x2019 || code == 0x2bc || code == 0x5f3 || code == 0x5f4;
  const bool selector = code == 0x34f || (code >= 0xfe00 && code <= 0xfe0f);
  return apostrophe || selector || category == UTF8PROC_CATEGORY_CF || (semitic && category == UTF8PROC_CATEGORY_MN);
}

}  // namespace

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (take_code(text) < 0) return false;
  }
  return true;
}

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : normalised(text, UTF8PROC_COMPOSE | UTF8PROC_STABLE);
}

std::vector<std::string_view> graphemes_of(std::string_view text) {
  std::vector<std::string_view> all;
  std::int32_t state = 0;
  std::int32_t before = 0;
  const char* start = nullptr;
  while (!text.empty()) {
    const char* here = text.data();
    const std::int32_t code = take_code(text);
    if (utf8proc_grapheme_break_stateful(before, code, &state)) start = nullptr;
    before = code;
    constexpr std::int32_t first_tag = 0xe0000;  // Tags spell the flags of regions.
    if (code < first_tag && utf8proc_category(code) == UTF8PROC_CATEGORY_CF) continue;
    if (start == nullptr) {
      start = here;
      all.emplace_back();
    }
    all.back() = {start, static_cast<std::size_t>(text.data() - start)};
  }
  return all;
}

Category category_of(std::string_view grapheme) {
  const std::int32_t code = take_code(grapheme);
  switch (utf8proc_category(code)) {
    case UTF8PROC_CATEGORY_LU: return Category::upper;
    case UTF8PROC_CATEGORY_LL: return Category::lower;
    case UTF8PROC_CATEGORY_LT:
    case UTF8PROC_CATEGORY_LO: return Category::caseless;
    case UTF8PROC_CATEGORY_ND: return Category::digit;
    case UTF8PROC_CATEGORY_CC:
    case UTF8PROC_CATEGORY_ZS:
    case UTF8PROC_CATEGORY_ZL:
    case UTF8PROC_CATEGORY_ZP: return Category::space;
    default: return Category::other;
  }
}

std::string utf8_of(char32_t code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(static_cast<std::int32_t>(code), bytes.data())};
}

std::string to_upper(std::string_view text) {
  std::string upper;
  while (!text.empty()) {
    // Two letters must not become one, as the two forms of sigma would.
    const std::int32_t code = take_code(text);
    upper += utf8_of(utf8proc_tolower(utf8proc_toupper(code)) == code ? utf8proc_toupper(code) : code);
  }
  return upper;
}

std::string to_lower(std::string_view text) {
  std::string lower;
  while (!text.empty()) lower += utf8_of(utf8proc_tolower(take_code(text)));
  return lower;
}

std::u32string folded_letters_of(char32_t letter) {
  if (letter == U'ß') return U"ss";
  if (letter == U'æ') return U"ae";
  if (letter == U'œ') return U"oe";
  const std::string parts = normalised(utf8_of(letter), UTF8PROC_DECOMPOSE);
  std::string_view rest = parts;
  return {static_cast<char32_t>(take_code(rest))};
}

void for_each_letter(std::string_view text, const std::function<void(char32_t)>& visit) {
  bool in_text = false;
  bool after_gap = false;
  while (!text.empty()) {
    // In pieces that end at a line's end, since normalising takes several times their size.
    const std::string_view piece = text.substr(0, text.find('\n', 1 << 16));
    text.remove_prefix(piece.size());
    const std::string plain = normalised(piece, UTF8PROC_COMPOSE | UTF8PROC_COMPAT);
    for (std::string_view rest = plain; !rest.empty();) {
      const std::int32_t code = take_code(rest);
      const utf8proc_category_t category = utf8proc_category(code);
      if (is_silent(code, category)) continue;
      const bool letter = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_MC;
      if (letter && after_gap && in_text) visit(' ');
      if (letter) visit(utf8proc_tolower(code));
      in_text = in_text || letter;
      after_gap = !letter;
    }
  }
}

std::string plain_letters(std::string_view text) {
  std::string letters;
  for_each_letter(text, [&](char32_t letter) { letters += utf8_of(letter); });
  return letters;
}

}  // namespace libgpu::io
