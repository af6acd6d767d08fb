// The JSON files from which searches resume.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace libgpu::io {

struct CheckpointFormat {
  const char* name;
  int version;
  const char* subject;  ///< For messages, such as "a match".
};

/// Does nothing if the file is absent or empty. `use` returns false if a value is out of range.
void read_checkpoint(const std::string& path, const CheckpointFormat& format,
                     const std::function<bool(const nlohmann::json&)>& use);
void write_checkpoint(const std::string& path, const CheckpointFormat& format, nlohmann::json content);

}  // namespace libgpu::io
