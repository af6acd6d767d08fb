// Printing the values of an array.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <span>

#include "session.hpp"

namespace gpucli {

/// An array with more values than this is written to a file, and not printed.
constexpr std::int64_t most_shown = 10'000;

/// JSON has no NaN or infinity, so those are written as words.
template <class T>
Json json_value(T value) {
  return std::isfinite(value) ? Json(value) : Json(std::isnan(value) ? "nan" : fmt::format("{}", value));
}

/// Adds `values` to the JSON, and prints them in rows. T is float, double or std::int64_t.
template <class T>
void show_values(Session& session, std::span<const T> values, std::int64_t columns) {
  Json& list = session.json()["values"] = Json::array();
  for (const T value : values) list.push_back(json_value(value));
  for (std::size_t first = 0; first < values.size(); first += columns) {
    session.line("", fmt::format("{}", fmt::join(values.subspan(first, columns), " ")));
  }
}

}  // namespace gpucli
