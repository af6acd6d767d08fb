// Bytes as text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libgpu/io/input.hpp"

namespace libgpu::io {

struct Text {
  std::string name;
  std::string content;  ///< UTF-8, with no byte-order mark and with \n alone ending lines.
};

/// Reads UTF-8, UTF-16 and, failing those, Windows-1252. Refuses binary data.
Text decode_text(Input input);

std::vector<std::string_view> lines_of(std::string_view content);

/// Any bytes as UTF-8 that XML can hold: a control character becomes a space, and what is no character U+FFFD.
std::string printable(std::string_view bytes);

/// `text` without what people vary in one name: case, width, the encoding of accents and a final full stop.
std::string fold(std::string_view text);

}  // namespace libgpu::io
