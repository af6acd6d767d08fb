// The arrays of a file in any format: .npy, safetensors, IDX, or a table in text.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libgpu/io/header.hpp"
#include "libgpu/io/safetensors.hpp"

namespace libgpu::io {

/// Whether it is in one of the formats that are known by their bytes, and so no table.
bool is_binary_array(const Input& input);

class ArrayFile {
 public:
  /// `header` is for a table in text.
  explicit ArrayFile(Input input, Header header = Header::automatic);
  /// The arrays of a safetensors file are read when they are decoded, so it stays open.
  explicit ArrayFile(InputFile file, Header header = Header::automatic);
  ArrayFile(const ArrayFile&) = delete;
  ArrayFile& operator=(const ArrayFile&) = delete;

  [[nodiscard]] const std::string& name() const { return input_.name; }
  [[nodiscard]] const std::vector<StoredArray>& arrays() const { return content_.arrays; }
  [[nodiscard]] const Metadata& metadata() const { return content_.metadata; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Without a name, the only array.
  [[nodiscard]] const StoredArray& find(const std::optional<std::string>& wanted) const;

 private:
  void parse(Header header);

  std::optional<InputFile> open_;
  Input input_;
  std::vector<double> table_;
  std::vector<Index> integers_;  ///< In place of a table that float64 cannot hold.
  Safetensors content_;
  std::vector<std::string> warnings_;
};

}  // namespace libgpu::io
