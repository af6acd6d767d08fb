// Copies a value from one rank to the others, who start with an empty one.
#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/team.hpp"

namespace libgpu {

/// T is plain bytes, a vector, tuple or variant of what can be spread, or a class that lists its members in `tied()` or
/// has its own `spread(Team&)`. The sender's value is only read.
template <class T>
void spread(Team& team, T& value, int from = 0) {
  if constexpr (requires { value.spread(team); }) {
    value.spread(team);
  } else if constexpr (requires { value.tied(); }) {
    auto members = value.tied();
    spread(team, members, from);
  } else if constexpr (requires { typename std::tuple_size<T>::type; }) {
    std::apply([&](auto&... each) { (spread(team, each, from), ...); }, value);
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    std::size_t index = value.index();
    spread(team, index, from);
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((index == Index && index != value.index() ? void(value.template emplace<Index>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<T>>());
    std::visit([&](auto& held) { spread(team, held, from); }, value);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    team.broadcast(&value, sizeof value, from);
  } else {
    using Item = typename T::value_type;
    static_assert(std::is_trivially_copyable_v<Item>);
    Index count = std::ssize(value);
    spread(team, count, from);
    if (team.rank() != from) {
      require_host_memory(static_cast<double>(count) * sizeof(Item), "a copy of the input");
      value.resize(count);
    }
    team.broadcast(value.data(), count * Index{sizeof(Item)}, from);
  }
}

}  // namespace libgpu
