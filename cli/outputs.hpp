// Refuses, before the work starts, an output that cannot be written, would replace an input or has a misleading name.
#pragma once

#include <string>
#include <vector>

namespace gpucli {

struct Output {
  std::string path;                          ///< Empty for no output.
  std::vector<std::string> extensions = {};  ///< Of the formats that it can have. With none, any name will do.
};

void check_outputs(std::vector<Output> outputs, const std::vector<std::string>& inputs = {});

/// In lower case, with its dot.
std::string extension_of(const std::string& path);

inline Output array_output(const std::string& path) { return {path, {".npy", ".safetensors", ".csv", ".tsv", ".txt"}}; }

}  // namespace gpucli
