// The files from which long runs resume.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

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

/// Before a run: refuses a path that cannot be written, or that cannot be read back because it is a stream.
void check_checkpoint_path(const std::string& path);

/// Calls `write`, which writes a checkpoint. An I/O error, such as a full disk, must not end the run that the
/// checkpoint protects, so it becomes a warning. The next call replaces that warning, or removes it if it succeeds.
void try_checkpoint(std::vector<std::string>& warnings, const std::function<void()>& write);

}  // namespace libgpu::io
