// Flags that set the members of the wrappers' options structs. options.g.hpp lists them for each struct.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <type_traits>

#include "command.hpp"
#include "words.g.hpp"

namespace gpucli {

/// The word for an enumeration's value, which may be the plain number of an info struct.
template <class Enum>
std::string word_for(std::int32_t value) {
  return words_of(Enum{}).at(value);
}

/// A flag that takes a T and stores it in `member`, which is a T or an optional one.
template <class T, class Member>
Option typed_flag(const char* name, Member& member, const char* help, Bounds bounds) {
  if constexpr (std::is_enum_v<T>) {
    const Words words = words_of(T{});
    const auto set = [&member, words](const std::string& word) {
      member = static_cast<T>(std::ranges::find(words, word) - words.begin());
    };
    return {name, Setter<std::string>(set), help, words};
  } else if constexpr (std::is_same_v<T, int>) {
    const auto set = [&member](std::int64_t value) {
      member = static_cast<int>(std::clamp<std::int64_t>(value, INT32_MIN, INT32_MAX));
    };
    return {name, Setter<std::int64_t>(set), help, bounds};
  } else {
    using Parsed = std::conditional_t<std::is_arithmetic_v<T>, T, std::string>;
    return {name, Setter<Parsed>([&member](const Parsed& value) { member = value; }), help, bounds};
  }
}

template <class T>
Option flag(const char* name, T& member, const char* help, Bounds bounds = {}) {
  return typed_flag<T>(name, member, help, bounds);
}

template <class T>
Option flag(const char* name, std::optional<T>& member, const char* help, Bounds bounds = {}) {
  return typed_flag<T>(name, member, help, bounds);
}

/// A flag that takes no value, and sets `member` to `value`.
template <class Member, class Value>
Option switch_flag(const char* name, Member& member, Value value, const char* help) {
  return {name, std::function<void()>([&member, value] { member = value; }), help};
}

inline std::vector<Option> joined(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

inline std::vector<Option> without(std::vector<Option> options, const Words& names) {
  std::erase_if(options, [&](const Option& option) { return std::ranges::count(names, option.name) > 0; });
  return options;
}

}  // namespace gpucli
