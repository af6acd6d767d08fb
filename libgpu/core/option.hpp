// The range check of an option. Each engine's options.g.hpp calls it with the ranges that the C headers declare.
#pragma once

#include <optional>

#include "libgpu/core/fail.hpp"

namespace libgpu {

template <class Number>
void check_option(const char* name, Number value, const char* allowed, bool (*is_allowed)(double)) {
  require(is_allowed(static_cast<double>(value)), "{} is {}; it must be {}", name, value, allowed);
}

template <class Number>
void check_option(const char* name, std::optional<Number> value, const char* allowed, bool (*is_allowed)(double)) {
  if (value) check_option(name, *value, allowed, is_allowed);
}

}  // namespace libgpu
