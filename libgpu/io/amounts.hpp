// Numbers as spreadsheets format them: with a currency, as a percentage, or in accounting style.
#pragma once

#include <optional>
#include <string_view>

namespace libgpu::io {

/// At least one of the two readings is set. They differ for a number such as 1,200.
struct Amount {
  std::optional<double> by_point;  ///< If the decimal mark is a point.
  std::optional<double> by_comma;
  std::string_view unit;  ///< A currency or "%", in static storage; empty for none.
};

/// Reads what parse_number does, and also $1,200, 1.200,50 €, USD 12, $1.5M, 12.5% (as 0.125), and the negative
/// numbers (2.25) and 2.25-.
std::optional<Amount> parse_amount(std::string_view text);

}  // namespace libgpu::io
