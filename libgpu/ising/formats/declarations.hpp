// What a file's comments say about its problem, such as `# vartype=SPIN` and `# ObjectiveOffset 10`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

struct Declarations {
  std::optional<Kind> kind;
  std::optional<Sense> sense;
  std::optional<double> offset;
  bool dimod = false;  ///< The kind came from dimod's `vartype`.
  bool qs = false;     ///< There is a comment that only .qs files have.
};

/// `name` is the file's, for messages.
Declarations read_declarations(std::string_view content, const std::string& name);

/// The comments for what is set, each starting with #.
std::vector<std::string> comments_for(const Declarations& declarations);

}  // namespace libgpu::ising
