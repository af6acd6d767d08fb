#include "libgpu/io/json.hpp"

#include "libgpu/core/fail.hpp"
#include "libgpu/io/limits.hpp"

namespace libgpu::io {

nlohmann::json parse_json(std::string_view text, const std::string& name) {
  // The parser's own callback could count this, but makes it take quadratic time.
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  Index depth = 0;
  bool quoted = false;
  for (std::size_t at = start; at < text.size() && (at == start || depth > 0); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (quoted && c == '\\') ++at;
    if (!quoted && (c == ']' || c == '}')) --depth;
    if (!quoted && (c == '[' || c == '{') && ++depth > limits::json_depth)
      fail(Status::bad_file, "{}: its JSON is nested more than {} deep, which is the limit", name, limits::json_depth);
  }
  return nlohmann::json::parse(text, nullptr, false);
}

}  // namespace libgpu::io
