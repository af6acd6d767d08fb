// JSON from a file.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace libgpu::io {

/// A discarded value if it is no JSON. Refuses nesting that is too deep to copy or print, for which `name` is the file.
nlohmann::json parse_json(std::string_view text, const std::string& name);

}  // namespace libgpu::io
