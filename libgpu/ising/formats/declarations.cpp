#include "libgpu/ising/formats/declarations.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::ising {
namespace {

constexpr std::string_view padding = " \t=:,;\"";

std::string_view unpadded(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(padding)));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// `comment` is folded, and has no marker.
void read_comment(std::string_view comment, const std::string& name, Declarations& found) {
  const auto value_of = [&](std::string_view key) {
    return comment.starts_with(key) ? std::optional(unpadded(comment.substr(key.size()))) : std::nullopt;
  };
  const auto refuse = [&](const char* wanted) {
    fail(Status::bad_file, "{}: the comment {} must give {}", name, io::quoted(comment), wanted);
  };
  if (const std::size_t at = comment.find("vartype"); at != std::string_view::npos) {
    const bool spin = comment.find("spin", at) != std::string_view::npos;
    if (!spin && comment.find("binary", at) == std::string_view::npos) return;
    found.kind = spin ? Kind::ising : Kind::qubo;
    found.dimod = true;
  } else if (const auto offset = value_of("objectiveoffset")) {
    const std::string_view number = unpadded(offset->substr(0, offset->find_first_of(" \t")));
    found.offset = io::parse_number(number, '.');
    if (!found.offset) found.offset = io::parse_number(number, ',');
    if (!found.offset || !std::isfinite(*found.offset)) refuse("a finite number");
    found.qs = true;
  } else if (const auto sense = value_of("objectivesense")) {
    if (!sense->starts_with("min") && !sense->starts_with("max")) refuse("minimize or maximize");
    found.sense = sense->starts_with("min") ? Sense::minimize : Sense::maximize;
  } else if (const auto kind = value_of("problemkind")) {
    for (const Kind each : {Kind::maxcut, Kind::qubo, Kind::ising}) {
      if (*kind == name_of(each)) found.kind = each;
    }
    if (!found.kind) refuse("maxcut, qubo or ising");
  } else if (value_of("vars").value_or("").starts_with("non-zeros")) {
    found.qs = true;
  }
}

}  // namespace

Declarations read_declarations(std::string_view content, const std::string& name) {
  constexpr std::size_t longest_comment = 200;
  Declarations found;
  while (!content.empty()) {
    std::string_view line = content.substr(0, content.find('\n'));
    content.remove_prefix(std::min(content.size(), line.size() + 1));
    line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t\"")));
    if (!line.starts_with('#') && !line.starts_with('%') && !line.starts_with("c ")) continue;
    // One line may hold several comments.
    while (!line.empty()) {
      line.remove_prefix(1);
      const std::string_view comment = line.substr(0, line.find('#'));
      line.remove_prefix(comment.size());
      if (comment.size() <= longest_comment) read_comment(unpadded(io::fold(comment)), name, found);
    }
  }
  return found;
}

std::vector<std::string> comments_for(const Declarations& declarations) {
  const auto& [kind, sense, offset, dimod, qs] = declarations;
  std::vector<std::string> comments;
  if (kind && dimod) comments.emplace_back(*kind == Kind::ising ? "# vartype=SPIN" : "# vartype=BINARY");
  if (kind && !dimod) comments.push_back(fmt::format("# ProblemKind {}", name_of(*kind)));
  if (sense)
    comments.emplace_back(*sense == Sense::minimize ? "# ObjectiveSense minimize" : "# ObjectiveSense maximize");
  if (offset) comments.push_back(fmt::format("# ObjectiveOffset {}", *offset));
  return comments;
}

}  // namespace libgpu::ising
