#include "libgpu/io/output.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>
#include <random>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/numbers.hpp"

namespace libgpu::io {
namespace {

namespace fs = std::filesystem;

bool is_stream(const std::string& path) {
  std::error_code unknown;
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") || fs::is_other(path, unknown);
}

/// A link is written through, not replaced.
std::string follow_links(fs::path path) {
  std::error_code unknown;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, unknown); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, unknown);
  }
  return path;
}

}  // namespace

Output::Output(const std::string& path) : name_(path), target_(follow_links(path)) {
  require(!path.empty() && path != "-", "the output path is '{}'; name a file, or /dev/stdout", path);
  // The name would promise what the file does not hold.
  for (const char* other : {".gz", ".zip", ".npz", ".mtx", ".mat", ".h5", ".pt", ".pth", ".onnx", ".pkl", ".parquet",
                            ".xls", ".xlsx", ".png", ".jpg", ".pdf"}) {
    require(extension_of(path) != other, "{}: libgpu writes no {} files; choose another extension", path, other);
  }
  if (is_stream(path)) {
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!file_.is_open()) refuse();
    return;
  }
  struct stat existing{};
  const bool exists = stat(target_.c_str(), &existing) == 0;
  if (exists && S_ISDIR(existing.st_mode)) fail(Status::io, "{}: cannot write it: it is a folder", name_);
  if (exists ? access(target_.c_str(), W_OK) != 0 : errno != ENOENT) refuse();

  const std::string temporary =
      fs::path(target_).parent_path() / fmt::format(".libgpu-{}-{:x}.tmp", getpid(), std::random_device()());
  file_ = Descriptor(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file_.is_open()) refuse();
  temporary_ = temporary;
  if (exists) fchmod(file_.number(), existing.st_mode & 0777);
}

Output::~Output() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void Output::write(std::string_view bytes) {
  flush();
  send(bytes);
}

void Output::commit() {
  flush();
  if (temporary_.empty()) return;
  if (fsync(file_.number()) != 0 || std::rename(temporary_.c_str(), target_.c_str()) != 0) refuse();
  temporary_.clear();
}

void Output::flush() {
  send(pending_);
  pending_.clear();
}

void Output::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) refuse();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void Output::refuse() const { fail(Status::io, "{}: cannot write it: {}", name_, last_system_error()); }

void check_writable(const std::string& path) {
  // Opening a pipe would wait for its reader, and closing it would end the reader's input.
  if (!is_stream(path)) const Output trial(path);
}

std::string extension_of(const std::string& path) {
  std::string extension = fs::path(path).extension();
  for (char& c : extension) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return extension;
}

std::string escape_field(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !is_number(text);
  if (!formula && !text.empty() && text.find_first_of("\",; \t\n\r") == std::string_view::npos)
    return std::string(text);
  std::string field = formula ? "\"'" : "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

}  // namespace libgpu::io
