// Reads and writes problems.
#pragma once

#include <optional>
#include <string>

#include "libgpu/io/input.hpp"
#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

/// What is left unset is found from the file.
struct ReadOptions {
  std::optional<Kind> kind;
  std::optional<Sense> sense;
  std::string format;
  Index instance = 0;  ///< From 1, in a file that holds several.
};

Problem read_problem(io::Input input, const ReadOptions& options);

/// A .npy matrix if the path ends so; otherwise G-set for Max-Cut, qbsolv for a QUBO and dimod's COO for Ising.
void write_problem(const std::string& path, const Problem& problem);

}  // namespace libgpu::ising
