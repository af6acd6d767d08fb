#include "libgpu/io/checkpoint.hpp"

#include <filesystem>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/input.hpp"
#include "libgpu/io/json.hpp"
#include "libgpu/io/output.hpp"

namespace libgpu::io {

void read_checkpoint(const std::string& path, const CheckpointFormat& format,
                     const std::function<bool(const nlohmann::json&)>& use) {
  if (std::error_code unknown; !std::filesystem::exists(path, unknown)) return;
  const std::string bytes = read_input(path).bytes;
  if (bytes.empty()) return;
  try {
    const auto json = parse_json(bytes, path);
    if (json.at("format") != format.name || json.at("version") != format.version) {
      fail(Status::bad_file, "{}: this is no checkpoint of {} in version {} of the format", path, format.subject,
           format.version);
    }
    if (!use(json)) fail(Status::bad_file, "{}: the checkpoint is damaged: a value is out of range", path);
  } catch (const nlohmann::json::exception&) {
    fail(Status::bad_file, "{}: this is no checkpoint of {}, or it is damaged; it was left as it is", path,
         format.subject);
  }
}

void write_checkpoint(const std::string& path, const CheckpointFormat& format, nlohmann::json content) {
  content["format"] = format.name;
  content["version"] = format.version;
  Output output(path);
  output.write(content.dump() + "\n");
  output.commit();
}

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
