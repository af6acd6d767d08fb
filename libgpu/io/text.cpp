#include "libgpu/io/text.hpp"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string_view>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/limits.hpp"

namespace libgpu::io {
namespace {

/// Empty if the bytes are not valid in `encoding`.
std::optional<std::string> to_utf8(Input& input, const char* encoding) {
  iconv_t handle = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(handle) == -1) {
    fail(Status::io, "{}: this system cannot decode {}; save the file as UTF-8", input.name, encoding);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> owner(handle, iconv_close);
  require_host_memory(3 * static_cast<double>(input.bytes.size()), "reading " + input.name);
  std::string text(3 * input.bytes.size(), '\0');
  char* from = input.bytes.data();
  char* to = text.data();
  std::size_t unread = input.bytes.size();
  std::size_t room = text.size();
  if (iconv(handle, &from, &unread, &to, &room) == static_cast<std::size_t>(-1)) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

/// By its byte-order mark, or by the zero half of a first character that is ASCII. Null for anything else.
const char* utf16_flavour(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xff\xfe") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

std::optional<std::string> decode(Input& input) {
  if (const char* flavour = utf16_flavour(input.bytes)) return to_utf8(input, flavour);
  if (std::ranges::all_of(input.bytes, [](unsigned char byte) { return byte < 0x80; })) return std::move(input.bytes);
  if (auto text = to_utf8(input, "UTF-8")) return text;
  return to_utf8(input, "WINDOWS-1252");
}

void normalise_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    // A run of returns before a newline, as double conversion leaves, is one line end.
    const std::size_t after = text[at] == '\r' ? text.find_first_not_of('\r', at) : at;
    if (after != at && after != std::string::npos && text[after] == '\n') {
      at = after;
      text[kept++] = '\n';
    } else if (after != at) {
      for (; at < std::min(after, text.size()); ++at) text[kept++] = '\n';
      --at;
    } else {
      text[kept++] = text[at];
    }
  }
  text.resize(kept);
}

void check_line_lengths(std::string_view text, const std::string& name) {
  for (std::size_t start = 0; text.size() - start > limits::line_bytes;) {
    const std::size_t end = text.substr(start, limits::line_bytes + 1).rfind('\n');
    if (end == std::string_view::npos) {
      fail(Status::bad_file, "{}:{}: the line is longer than {}, which is the limit", name,
           1 + std::ranges::count(text.substr(0, start), '\n'), format_bytes(limits::line_bytes));
    }
    start += end + 1;
  }
}

}  // namespace

Text decode_text(Input input) {
  if (input.bytes.starts_with("PK\3\4")) {
    fail(Status::bad_file, "{}: this is a zip archive, such as .npz, .xlsx or .pt; save it as .npy or as text",
         input.name);
  }
  std::optional<std::string> text = decode(input);
  if (!text || text->find('\0') != std::string::npos) {
    fail(Status::bad_file,
         "{}: this is not text in UTF-8, UTF-16 or Windows-1252, nor a binary format that is read here", input.name);
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string_view unmarked = *text;
  while (unmarked.starts_with(byte_order_mark)) unmarked.remove_prefix(byte_order_mark.size());
  text->erase(0, text->size() - unmarked.size());
  if (text->ends_with('\x1a')) text->pop_back();  // The end-of-file mark of DOS.
  normalise_line_ends(*text);
  check_line_lengths(*text, input.name);
  return {.name = std::move(input.name), .content = std::move(*text)};
}

std::vector<std::string_view> lines_of(std::string_view content) {
  std::vector<std::string_view> lines;
  while (!content.empty()) {
    lines.push_back(content.substr(0, content.find('\n')));
    content.remove_prefix(std::min(lines.back().size() + 1, content.size()));
  }
  return lines;
}

std::string printable(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    utf8proc_int32_t point = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()), std::ssize(bytes), &point);
    const bool sound = length > 0 && point != 0xfffe && point != 0xffff;
    text += sound ? (point < ' ' ? " " : bytes.substr(0, length)) : "\xef\xbf\xbd";
    bytes.remove_prefix(std::max<utf8proc_ssize_t>(length, 1));
  }
  return text;
}

std::string fold(std::string_view text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  if (is_ascii(text)) return to_lower(text);
  utf8proc_uint8_t* folded = nullptr;
  constexpr int options = UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
  const utf8proc_ssize_t length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                               &folded, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(folded, std::free);
  return length < 0 ? std::string(text) : std::string(folded, folded + length);
}

}  // namespace libgpu::io
