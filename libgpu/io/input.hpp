// A file's bytes.
#pragma once

#include <string>

namespace libgpu::io {

struct Input {
  std::string name;  ///< For messages: the path, or "stdin".
  std::string bytes;
};

/// "-" is standard input. Gzip is known by its bytes and unpacked.
Input read_input(const std::string& path);

}  // namespace libgpu::io
