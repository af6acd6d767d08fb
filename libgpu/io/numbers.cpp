#include "libgpu/io/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

namespace libgpu::io {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::optional<double> parse_plain(std::string_view text, char mark) {
  double value = 0;
  const char* end = text.data() + text.size();
  const fast_float::parse_options options(fast_float::chars_format::general, mark);
  const auto [stop, error] = fast_float::from_chars_advanced(end - text.size(), end, value, options);
  // Out of range, the value is infinity or zero, which is what the caller should see.
  return stop == end && error != std::errc::invalid_argument ? std::optional(value) : std::nullopt;
}

/// Removes the first of `prefixes` that `text` starts with.
template <std::size_t Count>
bool consume(std::string_view& text, const std::array<std::string_view, Count>& prefixes) {
  const auto found = std::ranges::find_if(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
  if (found != prefixes.end()) text.remove_prefix(found->size());
  return found != prefixes.end();
}

/// Rewrites an unsigned number without thousands separators, and with a plain exponent.
std::string plain_form(std::string_view text, char mark) {
  const std::array<std::string_view, 6> separators{mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  std::string plain;
  const auto take_digits = [&] {
    const auto count = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    plain += text.substr(0, count);
    text.remove_prefix(count);
    return count;
  };
  const std::size_t leading = take_digits();
  while (leading >= 1 && leading <= 3 && plain[0] != '0' && consume(text, separators)) {
    if (take_digits() != 3) return {};
  }
  plain += text;
  constexpr std::string_view minus = "\u2212";
  if (const std::size_t at = plain.find(minus); at != std::string::npos) plain.replace(at, minus.size(), "-");
  return plain;
}

}  // namespace

std::optional<double> parse_number(std::string_view text, char mark) {
  if (const auto value = parse_plain(text, mark)) return value;
  const bool negative = consume(text, std::array<std::string_view, 3>{"-", "\u2212", "\u2013"});
  if (!negative && text.starts_with('+')) text.remove_prefix(1);
  const std::string plain = plain_form(text, mark);
  const auto value = plain.starts_with('-') ? std::nullopt : parse_plain(plain, mark);
  return value && negative ? -*value : value;
}

bool is_number(std::string_view text) { return parse_number(text, '.') || parse_number(text, ','); }

std::optional<std::int64_t> as_integer(double value) {
  if (!(std::abs(value) <= 0x1p53)) return std::nullopt;
  const auto integer = static_cast<std::int64_t>(value);
  return static_cast<double>(integer) == value ? std::optional(integer) : std::nullopt;
}

}  // namespace libgpu::io
