#include "libgpu/optimize/constraint.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>

namespace libgpu::optimize {
namespace {

/// The number of significant digits in the shortest decimal that reads back as `size`.
Index decimal_digits(double size) {
  std::array<char, 32> text;
  char* end = std::to_chars(text.begin(), text.end(), size, std::chars_format::scientific).ptr;
  return std::count_if(text.begin(), std::find(text.begin(), end, 'e'), [](char c) { return c != '.'; });
}

}  // namespace

double rounding_of(double number) {
  constexpr Index most_typed_digits = 12;
  constexpr double roundings_in_a_sum = 64;
  constexpr double float32_precision = 0x1p-23;
  constexpr double most_rounding = 1e-6;

  const double size = std::abs(number);
  if (!std::isfinite(size) || size == std::floor(size)) return 0;
  const double last_place = std::nextafter(size, HUGE_VAL) - size;
  if (decimal_digits(size) <= most_typed_digits) return last_place;
  // A difference of larger numbers, such as 100 - 99.93, ends in zero bits, and so does a float32. Their rounding is
  // that of their last bit that is set.
  const int zero_bits = std::min(52, std::countr_zero(std::bit_cast<std::uint64_t>(size)));
  const double by_last_bit = std::min(std::ldexp(2 * last_place, zero_bits), float32_precision * size);
  return std::max(last_place, std::min(most_rounding, std::max(roundings_in_a_sum * last_place, by_last_bit)));
}

}  // namespace libgpu::optimize
