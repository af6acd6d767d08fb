#include "libgpu/io/input.hpp"

#include <fcntl.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <string_view>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/limits.hpp"

namespace libgpu::io {
namespace {

constexpr std::size_t piece = std::size_t{1} << 16;

void reserve(std::string& bytes, std::size_t size, const std::string& name) {
  if (size <= bytes.capacity()) return;
  size = std::max(size, 2 * bytes.capacity());
  require_host_memory(static_cast<double>(size), "reading " + name);
  bytes.reserve(size);
}

/// Makes room for another piece at the end, and returns where it starts.
char* extend(std::string& bytes, const std::string& name) {
  reserve(bytes, bytes.size() + piece, name);
  bytes.resize(bytes.size() + piece);
  return &bytes[bytes.size() - piece];
}

void check_size(Index bytes, const std::string& name) {
  if (bytes > limits::file_bytes)
    fail(Status::bad_file, "{}: it is larger than {}, which is the limit", name, format_bytes(limits::file_bytes));
}

[[noreturn]] void cannot_read(const std::string& name) {
  fail(Status::io, "{}: cannot read it: {}", name, last_system_error());
}

std::string read_all(int file, Index known, const std::string& name) {
  std::string bytes;
  while (true) {
    check_size(std::ssize(bytes), name);
    reserve(bytes, known + piece, name);
    const ssize_t count = read(file, extend(bytes, name), piece);
    if (count < 0 && errno != EINTR) cannot_read(name);
    bytes.resize(bytes.size() - piece + std::max<ssize_t>(count, 0));
    if (count == 0) return bytes;
  }
}

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

std::string gunzip(std::string_view packed, const std::string& name) {
  z_stream stream{};
  constexpr int gzip_window = 16 + MAX_WBITS;
  if (inflateInit2(&stream, gzip_window) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
  const Index most = limits::unpacked_bytes(std::ssize(packed));
  std::string bytes;
  while (true) {
    if (std::ssize(bytes) >= most) {
      fail(Status::bad_file,
           "{}: it unpacks to more than {} and {} times its size, which is the limit; unpack it first", name,
           format_bytes(limits::free_unpacked_bytes), limits::expansion);
    }
    const auto offered = static_cast<uInt>(std::min(packed.size(), piece));
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream.avail_in = offered;
    stream.next_out = reinterpret_cast<Bytef*>(extend(bytes, name));
    stream.avail_out = piece;
    const int result = inflate(&stream, Z_NO_FLUSH);
    bytes.resize(bytes.size() - stream.avail_out);
    packed.remove_prefix(offered - stream.avail_in);
    if (result == Z_STREAM_END) {
      if (packed.find_first_not_of('\0') == std::string_view::npos) return bytes;
      inflateReset(&stream);  // Members may follow one another, as after `cat a.gz b.gz`.
    } else if (result == Z_BUF_ERROR) {
      fail(Status::bad_file, "{}: the gzip data ends early; the file is cut short", name);
    } else if (result != Z_OK) {
      fail(Status::bad_file, "{}: the gzip data is damaged: {}", name,
           stream.msg == nullptr ? zError(result) : stream.msg);
    }
  }
}

}  // namespace

InputFile::InputFile(const std::string& path)
    : name_(path == "-" ? "stdin" : path),
      file_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_.is_open()) fail(Status::io, "{}: cannot open it: {}", name_, last_system_error());
  if (fstat(file_.number(), &opened_) != 0) cannot_read(name_);
  if (!S_ISREG(opened_.st_mode)) opened_.st_size = 0;
  seekable_ = path != "-";
  check_size(opened_.st_size, name_);
}

void InputFile::read_part(Index offset, Index bytes, void* to) const {
  Index done = 0;
  while (done < bytes) {
    const ssize_t count = pread(file_.number(), static_cast<char*>(to) + done, bytes - done, offset + done);
    if (count < 0 && errno != EINTR) cannot_read(name_);
    if (count == 0) break;
    done += std::max<ssize_t>(count, 0);
  }
  struct stat now{};
  if (fstat(file_.number(), &now) != 0) cannot_read(name_);
  if (done < bytes || now.st_size != opened_.st_size || now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
      now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec)
    fail(Status::io, "{}: it was overwritten after it was opened; open it again", name_);
}

Input InputFile::read_whole() {
  Input input{.name = name_, .bytes = read_all(file_.number(), opened_.st_size, name_)};
  if (is_gzip(input.bytes)) input.bytes = gunzip(input.bytes, name_);
  return input;
}

}  // namespace libgpu::io
