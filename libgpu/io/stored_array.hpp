// An array as it lies in a binary file, and its conversion to plain numbers. Every binary format is read through this.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/io/input.hpp"

namespace libgpu::io {

/// Floats come first.
enum class Element : std::uint8_t { f16, bf16, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64 };

Index bytes_of(Element element);

/// Bytes that stay in an open file until they are needed.
struct FilePart {
  const InputFile* file = nullptr;
  Index offset = 0;
  Index bytes = 0;
};

/// Borrows the file's bytes, which need no alignment, or the open file.
struct StoredArray {
  std::string name;  ///< Empty in a format that holds one array.
  std::vector<Index> shape;
  Element element = Element::f32;
  bool big_endian = false;
  bool column_major = false;
  std::string_view data;
  FilePart unread = {};              ///< In place of `data`.
  std::string unreadable_type = {};  ///< The file's name for a type that is no Element. Decoding is then refused.
  bool from_text = false;            ///< If its element is f64, integers from 2^53 on have been rounded.

  [[nodiscard]] bool holds_integers() const { return element > Element::f64; }
  /// Such as "int32", or "text".
  [[nodiscard]] std::string type_name() const;
  /// The bytes that the shape promises, as a double since a damaged one may promise any number.
  [[nodiscard]] double promised_bytes() const;
  /// Refuses data that is shorter than that, or a shape that overflows. `file` is for the message, here and below.
  void check_length(const std::string& file) const;
  /// Refuses what `check_length` does, and a type that is no Element. Returns the number of values.
  [[nodiscard]] Index checked_size(const std::string& file) const;
  /// Row-major. T is float, double or Index; a value that it cannot hold is refused.
  template <class T>
  [[nodiscard]] std::vector<T> decode(const std::string& file) const;
  /// The same values in order, a megabyte or so at a time, each piece with the position of its first.
  template <class T>
  void decode_pieces(const std::string& file, const std::function<void(Index, std::span<const T>)>& take) const;
};

/// Refuses more than the limit.
void check_axes(std::span<const Index> shape, const std::string& file);

}  // namespace libgpu::io
