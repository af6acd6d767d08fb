#include "libgpu/io/stored_array.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/limits.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr Index piece_values = Index{1} << 17;

struct Half {
  std::uint16_t bits;

  explicit operator float() const {
    const std::uint32_t rest = bits & 0x7fffU;
    const std::uint32_t rebias = (rest >= 0x7c00 ? 255U - 31 : 127U - 15) << 23;
    const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F);
    return std::bit_cast<float>((rest < 0x400 ? subnormal : (rest << 13) + rebias) | ((bits & 0x8000U) << 16));
  }
};

struct BrainFloat {
  std::uint16_t bits;

  explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};

/// The value as a type of the language.
template <class Stored>
auto widened(Stored stored) {
  if constexpr (std::is_class_v<Stored>) {
    return static_cast<float>(stored);
  } else {
    return stored;
  }
}

/// Calls body with a value of the element's type.
template <class Body>
auto with_element(Element element, const Body& body) {
  switch (element) {
    case Element::f16: return body(Half{});
    case Element::bf16: return body(BrainFloat{});
    case Element::f32: return body(float{});
    case Element::f64: return body(double{});
    case Element::i8: return body(std::int8_t{});
    case Element::i16: return body(std::int16_t{});
    case Element::i32: return body(std::int32_t{});
    case Element::i64: return body(std::int64_t{});
    case Element::u8: return body(std::uint8_t{});
    case Element::u16: return body(std::uint16_t{});
    case Element::u32: return body(std::uint32_t{});
    default: return body(std::uint64_t{});
  }
}

/// False if T cannot hold the value.
template <class T, class Stored>
bool convert_element(Stored stored, T& to) {
  if constexpr (std::is_same_v<T, Stored>) {
    to = stored;
    return true;
  } else if constexpr (std::is_integral_v<Stored>) {
    to = static_cast<T>(+stored);
    return std::is_signed_v<Stored> || to >= 0;
  } else {
    const auto value = static_cast<double>(stored);
    if (std::is_integral_v<T> && !(value == std::trunc(value) && std::abs(value) < 0x1p63)) return false;
    to = static_cast<T>(value);
    return !std::isfinite(value) || std::isfinite(to);
  }
}

template <class T>
std::vector<T> to_row_major(const std::vector<T>& column_major, const std::vector<Index>& shape) {
  std::vector<T> values(column_major.size());
  if (values.empty()) return values;
  std::vector<Index> strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  std::vector<Index> position(shape.size());
  Index at = 0;
  for (const T value : column_major) {
    values[at] = value;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      at += strides[axis];
      if (++position[axis] < shape[axis]) break;
      at -= std::exchange(position[axis], 0) * strides[axis];
    }
  }
  return values;
}

[[noreturn]] void refuse_element(const std::string& file, std::size_t at, double value, bool integer) {
  fail(Status::bad_file, "{}: element {} is {}, which is {}", file, at, value,
       integer ? "not a whole number that int64 holds" : "too large for float32");
}

/// Converts the values from position `first` on, whose stored bytes are `raw`.
template <class Stored, class T>
void convert_piece(const StoredArray& array, const std::string& file, const char* raw, Index first, std::span<T> to) {
  const auto convert = [&](auto big_endian) {
    for (std::size_t at = 0; at < to.size(); ++at) {
      std::array<char, sizeof(Stored)> bytes{};
      std::memcpy(bytes.data(), raw + (at * sizeof(Stored)), sizeof(Stored));
      if (big_endian) std::ranges::reverse(bytes);
      const auto stored = widened(std::bit_cast<Stored>(bytes));
      if (!convert_element(stored, to[at]))
        refuse_element(file, first + at, static_cast<double>(stored), std::is_integral_v<T>);
      if constexpr (std::is_integral_v<T> && std::is_same_v<Stored, double>) {
        if (array.from_text && std::abs(stored) >= 0x1p53) {
          fail(Status::bad_file, "{}: element {} is about {}; write so large an integer in plain digits", file,
               first + at, stored);
        }
      }
    }
  };
  array.big_endian ? convert(std::true_type{}) : convert(std::false_type{});
}

/// Fills `to` with the values from position `first` on, in the order in which they are stored.
template <class T>
void decode_piece(const StoredArray& array, const std::string& file, Index first, std::span<T> to,
                  std::string& scratch) {
  with_element(array.element, [&]<class Stored>(Stored) {
    constexpr Index stored_bytes = sizeof(Stored);
    const FilePart& part = array.unread;
    if (part.file == nullptr)
      return convert_piece<Stored>(array, file, array.data.data() + (first * stored_bytes), first, to);
    const auto read = [&](void* raw) {
      part.file->read_part(part.offset + (first * stored_bytes), std::ssize(to) * stored_bytes, raw);
    };
    if (std::is_same_v<Stored, T> && !array.big_endian) return read(to.data());
    scratch.resize(to.size() * stored_bytes);
    read(scratch.data());
    convert_piece<Stored>(array, file, scratch.data(), first, to);
  });
}

bool needs_reordering(const StoredArray& array) { return array.column_major && array.shape.size() > 1; }

}  // namespace

Index bytes_of(Element element) {
  return with_element(element, [](auto value) { return Index{sizeof value}; });
}

std::string StoredArray::type_name() const {
  constexpr std::array names{"float16", "bfloat16", "float32", "float64", "int8",   "int16",
                             "int32",   "int64",    "uint8",   "uint16",  "uint32", "uint64"};
  if (!unreadable_type.empty()) return unreadable_type;
  return from_text ? "text" : names.at(static_cast<std::size_t>(element));
}

double StoredArray::promised_bytes() const {
  auto bytes = static_cast<double>(bytes_of(element));
  for (const Index length : shape) bytes = std::min(bytes * static_cast<double>(length), 1e100);
  return bytes;
}

void check_axes(std::span<const Index> shape, const std::string& file) {
  if (std::ssize(shape) > limits::axes)
    fail(Status::bad_file, "{}: it has an array of more than {} axes, which is the limit", file, limits::axes);
}

void StoredArray::check_length(const std::string& file) const {
  check_axes(shape, file);
  const auto held = static_cast<double>(std::ssize(data) + unread.bytes);
  if (promised_bytes() > held) {
    fail(Status::bad_file, "{}: the file is cut short: shape {} needs {}, and it holds {}", file, format_shape(shape),
         format_bytes(promised_bytes()), format_bytes(held));
  }
  // An empty array needs no bytes, whatever its other lengths.
  if (!is_addressable(shape))
    fail(Status::bad_file, "{}: the lengths of shape {} are too large to address; the limit of their product is 2^56",
         file, format_shape(shape));
}

Index StoredArray::checked_size(const std::string& file) const {
  if (!unreadable_type.empty()) {
    fail(Status::bad_file,
         "{}: {} has the type {}; only booleans, integers and real floats of 16 bits or more are read", file,
         io::quoted(name), io::quoted(unreadable_type));
  }
  check_length(file);
  return count_elements(shape);
}

template <class T>
std::vector<T> StoredArray::decode(const std::string& file) const {
  const Index count = checked_size(file);
  require_host_memory(static_cast<double>(count) * sizeof(T) * (needs_reordering(*this) ? 2 : 1), "reading " + file);
  std::vector<T> values(count);
  std::string scratch;
  for (Index first = 0; first < count; first += piece_values)
    decode_piece(*this, file, first, std::span(values).subspan(first, std::min(piece_values, count - first)), scratch);
  if (needs_reordering(*this)) return to_row_major(values, shape);
  return values;
}

template <class T>
void StoredArray::decode_pieces(const std::string& file,
                                const std::function<void(Index, std::span<const T>)>& take) const {
  if (needs_reordering(*this)) return take(0, decode<T>(file));
  const Index count = checked_size(file);
  std::vector<T> values;
  std::string scratch;
  for (Index first = 0; first < count; first += piece_values) {
    values.resize(std::min(piece_values, count - first));
    decode_piece(*this, file, first, std::span(values), scratch);
    take(first, values);
  }
}

template std::vector<float> StoredArray::decode(const std::string&) const;
template std::vector<double> StoredArray::decode(const std::string&) const;
template std::vector<Index> StoredArray::decode(const std::string&) const;
template void StoredArray::decode_pieces(const std::string&,
                                         const std::function<void(Index, std::span<const float>)>&) const;
template void StoredArray::decode_pieces(const std::string&,
                                         const std::function<void(Index, std::span<const double>)>&) const;
template void StoredArray::decode_pieces(const std::string&,
                                         const std::function<void(Index, std::span<const Index>)>&) const;

}  // namespace libgpu::io
