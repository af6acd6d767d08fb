// Numbers as people and spreadsheets write them, whatever the process's locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace libgpu::io {

/// Reads 1e-3, +1, a Unicode minus, nan and inf. `mark` ('.' or ',') begins the decimals; the other of the two, a
/// space or an apostrophe may group thousands.
std::optional<double> parse_number(std::string_view text, char mark = '.');

/// Whether `text` is a number with either mark.
bool is_number(std::string_view text);

/// A number with no fraction, such as 3 or 3.0e+00, that float64 holds exactly.
std::optional<std::int64_t> as_integer(double value);

}  // namespace libgpu::io
