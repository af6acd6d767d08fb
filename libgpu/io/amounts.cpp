#include "libgpu/io/amounts.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "libgpu/io/numbers.hpp"

namespace libgpu::io {
namespace {

using Words = std::initializer_list<std::string_view>;

// A unit that starts or ends with another one comes before it.
const Words units{"US$", "CA$", "AU$", "NZ$", "HK$", "MX$", "NT$", "R$",  "C$",  "A$",  "S$",  "$",   "€",   "£",
                  "¥",   "￥",  "₹",   "₩",   "₽",   "₺",   "₪",   "₫",   "₱",   "฿",   "₦",   "₴",   "¢",   "円",
                  "元",  "zł",  "Kč",  "kr.", "kr",  "Fr.", "Rs.", "Rs",  "Rp",  "USD", "EUR", "GBP", "JPY", "CNY",
                  "RMB", "CHF", "CAD", "AUD", "NZD", "HKD", "SGD", "INR", "KRW", "BRL", "MXN", "SEK", "NOK", "DKK",
                  "PLN", "CZK", "HUF", "RUB", "TRY", "ZAR", "AED", "ILS", "THB", "IDR", "%",   "％"};
const Words spaces{" ", "\u00a0", "\u202f"};
const Words minuses{"-", "\u2212", "\u2013"};

/// Removes the first of `words` that `text` starts or ends with, and returns it.
std::string_view peel(std::string_view& text, Words words) {
  for (const std::string_view word : words) {
    if (text.starts_with(word)) {
      text.remove_prefix(word.size());
      return word;
    }
    if (text.ends_with(word)) {
      text.remove_suffix(word.size());
      return word;
    }
  }
  return {};
}

std::string_view usual_name(std::string_view unit) {
  if (unit == "USD" || unit == "US$") return "$";
  if (unit == "EUR") return "€";
  if (unit == "GBP") return "£";
  return unit == "％" ? "%" : unit;
}

/// Removes the suffix of an abbreviated sum, such as the M of $1.5M, and returns its factor.
double peel_magnitude(std::string_view& text) {
  for (const auto& [suffix, factor] :
       {std::pair<std::string_view, double>{"k", 1e3}, {"K", 1e3}, {"m", 1e6}, {"M", 1e6}, {"bn", 1e9}, {"B", 1e9}}) {
    if (!text.ends_with(suffix)) continue;
    text.remove_suffix(suffix.size());
    return factor;
  }
  return 1;
}

/// Indian grouping, as in 12,34,567.50, has pairs of digits before the last three.
std::optional<double> parse_lakhs(std::string_view text) {
  const std::size_t first = text.find(',');
  std::size_t last = first;
  if (first != 1 && first != 2) return std::nullopt;
  while (last + 3 < text.size() && text[last + 3] == ',') last += 3;
  if (last == first || std::min(text.find('.'), text.size()) != last + 4) return std::nullopt;
  std::string plain(text);
  std::erase(plain, ',');
  return parse_number(plain);
}

std::optional<Amount> parse_both_ways(std::string_view text) {
  Amount amount{.by_point = parse_number(text, '.'), .by_comma = {}, .unit = {}};
  amount.by_comma = text.find_first_of(".,") == std::string_view::npos ? amount.by_point : parse_number(text, ',');
  if (!amount.by_point && !amount.by_comma) amount.by_point = parse_lakhs(text);
  return amount.by_point || amount.by_comma ? std::optional(amount) : std::nullopt;
}

}  // namespace

std::optional<Amount> parse_amount(std::string_view text) {
  if (const auto plain = parse_both_ways(text)) return plain;
  constexpr std::size_t longest = 48;
  if (text.size() > longest || text.find_first_of("0123456789-") == std::string_view::npos) return std::nullopt;

  // The sign and the unit may stand on either side, and in either order.
  std::string_view unit;
  bool negative = false;
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    peel(text, spaces);
    if (!negative && text.starts_with('(') && text.ends_with(')')) {
      text = text.substr(1, text.size() - 2);
      negative = true;
    }
    negative = negative || !peel(text, minuses).empty();
    if (!negative && text.starts_with('+')) text.remove_prefix(1);
    if (unit.empty()) unit = usual_name(peel(text, units));
  }
  const bool is_money = !unit.empty() && unit != "%";
  // The accounting format shows zero as a dash.
  if (text.empty() && negative && is_money) return Amount{.by_point = 0, .by_comma = 0, .unit = unit};
  const double factor = (negative ? -1 : 1) * (is_money ? peel_magnitude(text) : 1);
  auto amount = text.find_first_of("0123456789.,") == 0 ? parse_both_ways(text) : std::nullopt;
  if (!amount) return std::nullopt;
  amount->unit = unit;
  for (std::optional<double>* reading : {&amount->by_point, &amount->by_comma}) {
    if (*reading) **reading = **reading * factor / (unit == "%" ? 100 : 1);
  }
  return amount;
}

}  // namespace libgpu::io
