#include "libgpu/io/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <string_view>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/descriptor.hpp"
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

std::string read_all(int file, const std::string& name) {
  std::string bytes;
  struct stat status{};
  const Index known = fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
  while (true) {
    if (std::max(known, std::ssize(bytes)) > limits::file_bytes)
      fail(Status::bad_file, "{}: it is larger than {}, which is the limit", name, format_bytes(limits::file_bytes));
    reserve(bytes, known + piece, name);
    const ssize_t count = read(file, extend(bytes, name), piece);
    if (count < 0 && errno != EINTR) fail(Status::io, "{}: cannot read it: {}", name, last_system_error());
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

Input read_input(const std::string& path) {
  Input input{.name = path == "-" ? "stdin" : path, .bytes = {}};
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) fail(Status::io, "{}: cannot open it: {}", input.name, last_system_error());
  input.bytes = read_all(file.number(), input.name);
  if (is_gzip(input.bytes)) input.bytes = gunzip(input.bytes, input.name);
  return input;
}

}  // namespace libgpu::io
