// Reads and writes problems.
#pragma once

#include <optional>
#include <string>

#include "libgpu/io/header.hpp"
#include "libgpu/io/input.hpp"
#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

/// What is left unset is found from the file.
struct ReadOptions {
  std::optional<Kind> kind;
  std::optional<Sense> sense;
  std::string format;
  Index instance = 0;                         ///< From 1, in a file that holds several.
  io::Header header = io::Header::automatic;  ///< Whether the first row of an edge list or a table holds headings.
  std::string columns{};                      ///< Of an edge list: its two ends and perhaps its weight, between commas.

  [[nodiscard]] bool format_is_named() const { return !format.empty() && format != "auto"; }
};

Problem read_problem(io::Input input, const ReadOptions& options);

/// In the format that the extension names, or else in one that holds the problem.
void write_problem(const std::string& path, const Problem& problem);

}  // namespace libgpu::ising
