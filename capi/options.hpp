// What the generated *_options.g.hpp files need to copy a C options struct into an engine's settings and back.
#pragma once

#include <optional>
#include <string>

#include "capi/guard.hpp"

namespace libgpu::capi {

template <class Options>
Options default_options();

template <class Options>
gpu_status init_options(Options* options, std::int64_t size, const Options& defaults = default_options<Options>()) {
  return guard([&] { write_struct(options, size, defaults, "options"); });
}

template <class Options>
Options read_options(const Options* options) {
  return read_struct(options, default_options<Options>(), "options");
}

inline std::string text_option(const char* text, const char* name) {
  return text == nullptr ? "" : utf8_text(text, name);
}
inline std::string path_option(const char* path, const char* name) {
  return path == nullptr ? "" : text_of(path, name);
}

template <class Member, class Value>
void load_option(Member& member, const Value& value, bool /*is_set*/) {
  member = static_cast<Member>(value);
}

/// A member that is optional is empty if the option is not set.
template <class Member, class Value>
void load_option(std::optional<Member>& member, const Value& value, bool is_set) {
  member = is_set ? std::optional(static_cast<Member>(value)) : std::nullopt;
}

template <class Field, class Member>
void store_option(Field& field, const Member& member) {
  field = static_cast<Field>(member);
}

template <class Field, class Member>
void store_option(Field& field, const std::optional<Member>& member) {
  if (member) store_option(field, *member);
}

}  // namespace libgpu::capi
