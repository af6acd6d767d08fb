// The safetensors format: named arrays behind a JSON header.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libgpu/io/input.hpp"
#include "libgpu/io/stored_array.hpp"

namespace libgpu::io {

using Metadata = std::map<std::string, std::string>;

struct Safetensors {
  std::vector<StoredArray> arrays;  ///< By name.
  Metadata metadata;
};

bool is_safetensors(const Input& input);
Safetensors parse_safetensors(const Input& input);
/// Reads only the header, and leaves the arrays in the file. Empty for another format, and where there is no seeking.
std::optional<Safetensors> open_safetensors(const InputFile& file);

struct ArrayToWrite {
  std::string name;
  bool integers = false;  ///< Index, and otherwise float.
  std::vector<Index> shape;
  /// Writes the values, row-major. Only one array is held at a time.
  std::function<void(void*)> fetch;
  bool doubles = false;  ///< Its floats are float64.
};

void write_safetensors(const std::string& path, std::vector<ArrayToWrite> arrays, const Metadata& metadata);

}  // namespace libgpu::io
