// The files that a command writes: checking them before the work starts, and saving them so that no work is lost.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "gpu/core.hpp"

namespace gpucli {

class Session;

struct Output {
  std::string path;                          ///< Empty for no output.
  std::vector<std::string> extensions = {};  ///< Those of its possible formats. If empty, any name is accepted.
};

/// Refuses an output that cannot be written, would replace an input or has a misleading name. Once a command has an
/// output, a closed pipe or a file size limit fails a write and no longer ends the process.
void check_outputs(std::vector<Output> outputs, const std::vector<std::string>& inputs = {});

/// Where the report goes: stdout, or stderr if an output is on stdout. Null if one is on both.
std::FILE* report_stream();

/// Whether the result of an interrupted run may replace an existing file.
enum class IfInterrupted : std::uint8_t { keep_existing, replace };

using Writer = std::function<void(const gpu::Path&)>;

/// Writes the result of a long run with `write`, and returns the path that it took. An empty `path` writes nothing.
/// After Ctrl-C an existing file is kept, and the result goes beside it, as NAME.interrupted.EXT. If the write fails,
/// the result is saved in another folder if possible, and the exception says where.
std::string save(Session& session, const std::string& path, const Writer& write,
                 IfInterrupted rule = IfInterrupted::keep_existing);

/// Joins `stem` and `extension`, with a number between them if a file of that name exists.
std::string unused_path(const std::string& stem, const std::string& extension);

/// Returns the extension in lower case, with its dot.
std::string extension_of(const std::string& path);

inline Output array_output(const std::string& path) { return {path, {".npy", ".safetensors", ".csv", ".tsv", ".txt"}}; }

}  // namespace gpucli
