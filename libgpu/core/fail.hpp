// Throws Error with a formatted message.
#pragma once

#include <fmt/core.h>

#include <utility>

#include "libgpu/core/error.hpp"

namespace libgpu {

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> message, Args&&... args) {
  throw Error(status, fmt::format(message, std::forward<Args>(args)...));
}

/// Refuses a caller's argument unless `holds`.
template <class... Args>
void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
  if (!holds) fail(Status::bad_argument, message, std::forward<Args>(args)...);
}

}  // namespace libgpu
