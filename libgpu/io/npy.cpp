#include "libgpu/io/npy.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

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
    check_axes(shape, input.name);
  }
  return shape;
}

Element element_coded(const Input& input, std::string_view type) {
  constexpr std::array codes{"f2", "bfloat16", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"};
  const auto* found = std::ranges::find(codes, type == "b1" ? "u1" : type);
  if (found == codes.end()) {
    fail(Status::bad_file, "{}: its type is {}; only booleans, integers and real floats of up to 64 bits are read",
         input.name, quoted(type));
  }
  return static_cast<Element>(found - codes.begin());
}

}  // namespace

bool is_npy(const Input& input) { return input.bytes.starts_with(magic); }

StoredArray parse_npy(const Input& input) {
  if (!is_npy(input)) fail(Status::bad_file, "{}: this is not a .npy file", input.name);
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
  return {.name = {},
          .shape = parse_shape(input, value_of(input, dictionary, "shape")),
          .element = element_coded(input, type),
          .big_endian = big_endian,
          .column_major = value_of(input, dictionary, "fortran_order").starts_with("True"),
          .data = bytes.substr(start + length)};
}

template <class T>
void write_npy(Output& output, std::span<const Index> shape, std::span<const T> values, std::string_view comment) {
  std::string lengths;
  for (const Index length : shape) lengths += fmt::format("{}, ", length);
  std::string header = fmt::format("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({})}}{}",
                                   std::is_integral_v<T> ? 'i' : 'f', sizeof(T), lengths, comment);
  constexpr Index preamble = magic.size() + 4;
  header.resize(round_up(preamble + std::ssize(header) + 1, 64) - preamble - 1, ' ');
  header += '\n';
  output.write(magic);
  output.write(std::string{1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)});
  output.write(header);
  output.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

template void write_npy(Output&, std::span<const Index>, std::span<const Index>, std::string_view);
template void write_npy(Output&, std::span<const Index>, std::span<const float>, std::string_view);
template void write_npy(Output&, std::span<const Index>, std::span<const double>, std::string_view);
template void write_npy(Output&, std::span<const Index>, std::span<const std::int8_t>, std::string_view);

}  // namespace libgpu::io
