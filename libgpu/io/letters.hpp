// Unicode text as graphemes and letters. All text is valid UTF-8.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace libgpu::io {

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);
/// In Unicode's composed form (NFC).
std::string composed(std::string_view text);
/// What a reader sees as single characters, such as a letter with its accents or an emoji. Invisible format marks at
/// their edges are left out.
std::vector<std::string_view> graphemes_of(std::string_view text);

enum class Category : std::uint8_t { upper, lower, caseless, digit, space, other };
/// By its first code point. The first three are letters.
Category category_of(std::string_view grapheme);
inline bool is_letter(Category category) { return category <= Category::caseless; }

std::string utf8_of(char32_t code);
std::string to_upper(std::string_view text);
std::string to_lower(std::string_view text);
/// A small letter without its accents. A ligature, such as æ or ß, gives two letters.
std::u32string folded_letters_of(char32_t letter);

/// Calls visit on each letter in lower case, and on one ' ' between words. Apostrophes, joiners and the vowel points of
/// Hebrew and Arabic are passed over.
void for_each_letter(std::string_view text, const std::function<void(char32_t)>& visit);
/// The same letters as text.
std::string plain_letters(std::string_view text);

}  // namespace libgpu::io
