// Copies a value from one rank to the others, who start with an empty one.
#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

#include "libgpu/core/communicator.hpp"
#include "libgpu/core/host_memory.hpp"

namespace libgpu {

/// T is plain bytes, a vector, tuple or variant of what can be spread, or a class that lists its members in `tied()` or
/// has its own `broadcast(Communicator&)`. The sender's value is only read.
template <class T>
void broadcast(Communicator& communicator, T& value, int from = 0) {
  if constexpr (requires { value.broadcast(communicator); }) {
    value.broadcast(communicator);
  } else if constexpr (requires { value.tied(); }) {
    auto members = value.tied();
    broadcast(communicator, members, from);
  } else if constexpr (requires { typename std::tuple_size<T>::type; }) {
    std::apply([&](auto&... each) { (broadcast(communicator, each, from), ...); }, value);
  } else if constexpr (requires { value.valueless_by_exception(); }) {
    std::size_t index = value.index();
    broadcast(communicator, index, from);
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      ((index == Index && index != value.index() ? void(value.template emplace<Index>()) : void()), ...);
    }(std::make_index_sequence<std::variant_size_v<T>>());
    std::visit([&](auto& held) { broadcast(communicator, held, from); }, value);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    communicator.broadcast(&value, sizeof value, from);
  } else {
    using Item = typename T::value_type;
    static_assert(std::is_trivially_copyable_v<Item>);
    Index count = std::ssize(value);
    broadcast(communicator, count, from);
    if (communicator.rank() != from) {
      require_host_memory(static_cast<double>(count) * sizeof(Item), "a copy of the input");
      value.resize(count);
    }
    communicator.broadcast(value.data(), count * Index{sizeof(Item)}, from);
  }
}

}  // namespace libgpu
