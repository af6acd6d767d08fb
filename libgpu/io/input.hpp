// A file's bytes.
#pragma once

#include <sys/stat.h>

#include <string>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/io/descriptor.hpp"

namespace libgpu::io {

struct Input {
  std::string name;  ///< For messages: the path, or "stdin".
  std::string bytes;
};

/// A file that is open for reading. "-" is standard input.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The bytes that `read_part` can reach, which are none in a pipe and in standard input.
  [[nodiscard]] Index size() const { return seekable_ ? opened_.st_size : 0; }
  /// Refuses a file that was written to since it was opened, whose parts would not belong together.
  void read_part(Index offset, Index bytes, void* to) const;
  /// Gzip is known by its bytes and unpacked.
  Input read_whole();

 private:
  std::string name_;
  Descriptor file_;
  struct stat opened_{};
  bool seekable_ = false;
};

inline Input read_input(const std::string& path) { return InputFile(path).read_whole(); }

}  // namespace libgpu::io
