#include "libgpu/io/checkpoint.hpp"

#include "libgpu/core/fail.hpp"
#include "libgpu/io/output.hpp"

namespace libgpu::io {

void check_checkpoint_path(const std::string& path) {
  require(path == "/dev/null" || !is_stream(path), "{}: a checkpoint is read back, so it must be a regular file", path);
  check_writable(path);
}

void try_checkpoint(std::vector<std::string>& warnings, const std::function<void()>& write) {
  constexpr std::string_view consequence = "; the run went on, and its checkpoint is out of date";
  std::erase_if(warnings, [&](const std::string& warning) { return warning.ends_with(consequence); });
  try {
    write();
  } catch (const Error& error) {
    if (error.status() != Status::io) throw;
    warnings.push_back(error.what() + std::string(consequence));
  }
}

}  // namespace libgpu::io
