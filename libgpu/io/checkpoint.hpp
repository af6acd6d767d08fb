// How every long run treats the file from which it resumes.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace libgpu::io {

/// Before a run: refuses a path that cannot be written, or that cannot be read back because it is a stream.
void check_checkpoint_path(const std::string& path);

/// Calls `write`, which writes a checkpoint. An I/O error, such as a full disk, must not end the run that the
/// checkpoint protects, so it becomes a warning. The next call replaces that warning, or removes it if it succeeds.
void try_checkpoint(std::vector<std::string>& warnings, const std::function<void()>& write);

}  // namespace libgpu::io
