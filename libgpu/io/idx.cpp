// Two zero bytes, a byte for the type and one for the rank, then each length in 32 bits and the values, all big-endian.
#include "libgpu/io/idx.hpp"

#include <optional>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/array.hpp"

namespace libgpu::io {
namespace {

std::optional<Element> idx_element(char code) {
  switch (code) {
    case 0x08: return Element::u8;
    case 0x09: return Element::i8;
    case 0x0b: return Element::i16;
    case 0x0c: return Element::i32;
    case 0x0d: return Element::f32;
    case 0x0e: return Element::f64;
    default: return std::nullopt;
  }
}

}  // namespace

bool is_idx(const Input& input) {
  const std::string& bytes = input.bytes;
  return bytes.size() >= 4 && bytes[0] == 0 && bytes[1] == 0 && idx_element(bytes[2]) && bytes[3] > 0;
}

StoredArray parse_idx(const Input& input) {
  if (!is_idx(input)) fail(Status::bad_file, "{}: this is not an IDX file", input.name);
  const std::string_view bytes = input.bytes;
  const Index rank = static_cast<unsigned char>(bytes[3]);
  const StoredArray lengths{
      .name = {}, .shape = {rank}, .element = Element::u32, .big_endian = true, .data = bytes.substr(4)};
  StoredArray array{.name = {},
                    .shape = lengths.decode<Index>(input.name),
                    .element = *idx_element(bytes[2]),
                    .big_endian = true,
                    .data = bytes.substr(4 + (4 * rank))};
  array.check_length(input.name);
  if (array.promised_bytes() < static_cast<double>(array.data.size())) {
    fail(Status::bad_file, "{}: it holds more than its header's shape of {}", input.name, format_shape(array.shape));
  }
  return array;
}

}  // namespace libgpu::io
