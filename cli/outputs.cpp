#include "outputs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "session.hpp"

namespace gpucli {
namespace {

namespace fs = std::filesystem;

void check_name(const Output& output, const std::vector<std::string>& inputs) {
  constexpr std::array promises{".npy", ".safetensors", ".json", ".svg", ".csv", ".tsv"};
  const std::string extension = extension_of(output.path);
  if (output.extensions.empty() || std::ranges::count(output.extensions, extension) > 0) return;
  if (std::ranges::count(promises, extension) > 0) {
    throw UsageError(fmt::format("{}: this output cannot be {}; it can be {}", output.path, extension,
                                 fmt::join(output.extensions, ", ")));
  }
  // Only the library knows which files of a folder it reads.
  std::error_code absent;
  const fs::path folder = fs::canonical(output.path, absent).parent_path();
  if (std::ranges::any_of(inputs, [&](const std::string& input) { return fs::equivalent(folder, input, absent); })) {
    throw UsageError(
        fmt::format("{} is in the input folder and may be data; name a {} file", output.path, output.extensions[0]));
  }
}

}  // namespace

void check_outputs(std::vector<Output> outputs, const std::vector<std::string>& inputs) {
  std::erase_if(outputs, [](const Output& output) { return output.path.empty(); });
  std::error_code absent;
  for (const Output& output : outputs) {
    const std::string& path = output.path;
    check(gpu_file_check_writable(path.c_str()));
    if (fs::is_other(path, absent)) continue;
    const auto is_same = [&](const std::string& other) {
      return fs::equivalent(path, other == "-" ? "/dev/stdin" : other, absent) ||
             (!other.empty() &&
              fs::weakly_canonical(fs::absolute(path), absent) == fs::weakly_canonical(fs::absolute(other), absent));
    };
    if (std::ranges::any_of(inputs, is_same)) throw UsageError(path + " is an input; name another output");
    if (std::ranges::count_if(outputs, is_same, &Output::path) > 1)
      throw UsageError(path + " is named for two outputs");
    check_name(output, inputs);
  }
}

std::string extension_of(const std::string& path) {
  std::string extension = fs::path(path).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  return extension;
}

}  // namespace gpucli
