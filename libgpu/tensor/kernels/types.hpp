// The types of elements, as one table and one dispatcher. A new type is a row here, and its kernels.
#pragma once

#include <cstdint>
#include <type_traits>

#include "libgpu/core/arithmetic.hpp"

namespace libgpu::tensor {

/// The values are those of gpu_tensor_type.
enum class Type : std::uint8_t { float32 = 1, int64 = 2, boolean = 3 };

/// A boolean element. Memory from outside may hold any byte, so every value but 0 is true.
using Flag = std::uint8_t;

/// Calls row(type, name, an element) for each type.
template <class Row>
constexpr void for_each_type(const Row& row) {
  row(Type::float32, "float32", float{});
  row(Type::int64, "int64", Index{});
  row(Type::boolean, "bool", Flag{});
}

/// Calls body with a zero of the type's element.
template <class Body>
constexpr void with_type(Type type, const Body& body) {
  for_each_type([&](Type each, const char* /*name*/, auto element) {
    if (each == type) body(element);
  });
}

/// The same for a type that has arithmetic.
template <class Body>
constexpr void with_number_type(Type type, const Body& body) {
  type == Type::int64 ? body(Index{}) : body(float{});
}

/// The type in which operands of both meet.
constexpr Type common_type(Type a, Type b) { return a < b ? a : b; }

/// The types are numbered without gaps from float32 up to this one.
constexpr Type last_type = [] {
  Type last{Type::float32};
  for_each_type([&](Type each, const char* /*name*/, auto /*element*/) { last = each; });
  return last;
}();

struct TypeInfo {
  const char* name = nullptr;  ///< Null for a number that is no type.
  Index bytes = 0;
};

constexpr TypeInfo info_of(Type type) {
  TypeInfo info;
  for_each_type([&]<class T>(Type each, const char* name, T /*element*/) {
    if (each == type) info = {name, sizeof(T)};
  });
  return info;
}
constexpr Index bytes_of(Type type) { return info_of(type).bytes; }
constexpr const char* name_of(Type type) { return info_of(type).name; }
constexpr bool is_integer(Type type) { return type == Type::int64; }

/// Holds any sum or product of two int64 values, so that a result can be checked before it is narrowed.
__extension__ using Wide = __int128;

/// Stands for any result that int64 cannot hold.
constexpr Wide no_integer = Wide{1} << 64;

/// An error that a kernel reports. It lies in host memory that the device can write, and the host reads it after
/// waiting.
struct Fault {
  enum class Kind : Index { none, bad_index, overflow, rounding };  // NOLINT(performance-enum-size): no padding.
  Kind kind;
  Index value;  ///< The index, or the integer that float32 cannot hold.
  Index limit;  ///< The length of the axis that the index was for.
};

/// Converts to int64, or reports an overflow and returns 0.
GPU_HOST_DEVICE inline Index narrowed(Wide value, Fault* fault) {
  if (value == static_cast<Index>(value)) return static_cast<Index>(value);
  *fault = {Fault::Kind::overflow, 0, 0};
  return 0;
}

GPU_HOST_DEVICE inline bool is_nan(float value) { return value != value; }  // NOLINT(misc-redundant-expression)
GPU_HOST_DEVICE inline bool is_nan(Index /*value*/) { return false; }

/// Float32 holds every integer up to this, and only some beyond.
constexpr Index float32_integers = Index{1} << 24;

GPU_HOST_DEVICE inline bool fits_float32(Index value) {
  const auto rounded = static_cast<float>(value);
  return rounded < 0x1p63F && static_cast<Index>(rounded) == value;
}

}  // namespace libgpu::tensor
