#include "libgpu/io/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::io {
namespace {

static_assert(std::endian::native == std::endian::little);
constexpr std::string_view magic = "\x93NUMPY";

struct Header {
  std::string_view type;  ///< Such as "f4".
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<Index> shape;
  std::string_view data;
};

[[noreturn]] void damaged(const Input& input, std::string_view cause) {
  fail(Status::bad_file, "{}: the .npy header is damaged: {}", input.name, cause);
}

/// What follows `'key':` in the header's dictionary.
std::string_view value_of(const Input& input, std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t start = colon == std::string_view::npos ? colon : dictionary.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) damaged(input, fmt::format("it has no {}", key));
  return dictionary.substr(start);
}

std::vector<Index> parse_shape(const Input& input, std::string_view text) {
  if (!text.starts_with('(') || text.find(')') == std::string_view::npos) damaged(input, "its shape is not a tuple");
  std::vector<Index> shape;
  // Python 2 wrote an L after each length.
  for (text.remove_prefix(1); text.remove_prefix(text.find_first_not_of(", L")), !text.starts_with(')');) {
    Index length = -1;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), length).ptr - text.data());
    if (length < 0) damaged(input, "its shape holds something that is not a length");
    shape.push_back(length);
  }
  return shape;
}

Header parse_header(const Input& input) {
  const std::string_view bytes = input.bytes;
  if (bytes.size() < magic.size() + 6) damaged(input, "the file is cut short");
  const int version = static_cast<unsigned char>(bytes[magic.size()]);
  if (version < 1 || version > 3) fail(Status::bad_file, "{}: .npy version {} is not known", input.name, version);
  const std::size_t start = magic.size() + (version == 1 ? 4 : 6);
  std::uint32_t length = 0;
  std::memcpy(&length, &bytes[magic.size() + 2], version == 1 ? 2 : 4);
  if (length > bytes.size() - start) damaged(input, "the file is cut short");

  const std::string_view dictionary = bytes.substr(start, length);
  std::string_view type = value_of(input, dictionary, "descr");
  if (type.starts_with('[')) fail(Status::bad_file, "{}: it holds records, not plain numbers", input.name);
  type = type.substr(1, type.find(type[0], 1) - 1);
  const bool big_endian = type.starts_with('>');
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  return {.type = type,
          .big_endian = big_endian,
          .fortran_order = value_of(input, dictionary, "fortran_order").starts_with("True"),
          .shape = parse_shape(input, value_of(input, dictionary, "shape")),
          .data = bytes.substr(start + length)};
}

struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    double magnitude = std::ldexp(exponent == 0 ? fraction : 1024 + fraction, std::max(exponent, 1) - 25);
    if (exponent == 31) magnitude = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
    return (bits >> 15) != 0 ? -magnitude : magnitude;
  }
};

template <class T, class Stored>
std::vector<T> convert(const Input& input, const Header& header) {
  double promised = 1;
  for (const Index length : header.shape) promised = std::min(promised * static_cast<double>(length), 1e100);
  if (promised * sizeof(Stored) > static_cast<double>(header.data.size())) {
    fail(Status::bad_file, "{}: the file is cut short: shape {} needs {}, and it holds {}", input.name,
         format_shape(header.shape), format_bytes(promised * sizeof(Stored)),
         format_bytes(static_cast<double>(header.data.size())));
  }
  require_host_memory(promised * sizeof(T), "reading " + input.name);
  std::vector<T> values(static_cast<std::size_t>(promised));
  for (std::size_t at = 0; at < values.size(); ++at) {
    std::array<char, sizeof(Stored)> raw{};
    std::memcpy(raw.data(), &header.data[at * sizeof(Stored)], sizeof(Stored));
    if (header.big_endian) std::ranges::reverse(raw);
    if constexpr (std::is_same_v<T, Stored>) {
      values[at] = std::bit_cast<T>(raw);
    } else {
      const auto value = static_cast<double>(std::bit_cast<Stored>(raw));
      values[at] = static_cast<T>(value);
      if (std::isfinite(value) && !std::isfinite(values[at])) {
        fail(Status::bad_file, "{}: element {} is {}, which is too large for float32", input.name, at, value);
      }
    }
  }
  return values;
}

template <class T>
std::vector<T> stored_values(const Input& input, const Header& header) {
  const std::string_view type = header.type;
  if (type == "f4") return convert<T, float>(input, header);
  if (type == "f8") return convert<T, double>(input, header);
  if (type == "f2") return convert<T, Half>(input, header);
  if (type == "i1") return convert<T, std::int8_t>(input, header);
  if (type == "i2") return convert<T, std::int16_t>(input, header);
  if (type == "i4") return convert<T, std::int32_t>(input, header);
  if (type == "i8") return convert<T, std::int64_t>(input, header);
  if (type == "u1" || type == "b1") return convert<T, std::uint8_t>(input, header);
  if (type == "u2") return convert<T, std::uint16_t>(input, header);
  if (type == "u4") return convert<T, std::uint32_t>(input, header);
  if (type == "u8") return convert<T, std::uint64_t>(input, header);
  fail(Status::bad_file, "{}: its type is {}; only booleans, integers and real floats are read", input.name,
       quoted(type));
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

}  // namespace

bool is_npy(const Input& input) { return input.bytes.starts_with(magic); }

template <class T>
Array<T> read_npy(const Input& input) {
  if (!is_npy(input)) fail(Status::bad_file, "{}: this is not a .npy file", input.name);
  const Header header = parse_header(input);
  Array<T> array{.shape = header.shape, .values = stored_values<T>(input, header), .warnings = {}};
  if (header.fortran_order && header.shape.size() > 1) array.values = to_row_major(array.values, header.shape);
  return array;
}

template <class T>
void write_npy(Output& output, std::span<const Index> shape, std::span<const T> values) {
  std::string lengths;
  for (const Index length : shape) lengths += fmt::format("{}, ", length);
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}",
                                   std::is_integral_v<T> ? 'i' : 'f', sizeof(T), lengths);
  constexpr Index preamble = magic.size() + 4;
  header.resize(round_up(preamble + std::ssize(header) + 1, 64) - preamble - 1, ' ');
  header += '\n';
  output.write(magic);
  output.write(std::string{1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)});
  output.write(header);
  output.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

template Array<float> read_npy(const Input&);
template Array<double> read_npy(const Input&);
template void write_npy(Output&, std::span<const Index>, std::span<const float>);
template void write_npy(Output&, std::span<const Index>, std::span<const double>);
template void write_npy(Output&, std::span<const Index>, std::span<const std::int8_t>);

}  // namespace libgpu::io
