// Reads and writes one value for each variable.
#pragma once

#include <span>
#include <string>

#include "libgpu/io/input.hpp"
#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

/// Reads a .npy vector, a JSON list or object with a `solution`, values in text, or lines of `variable value`. The
/// sides of a cut may be 0 and 1. Any `names` stand for the problem's own.
Assignment read_solution(io::Input input, const Problem& problem, std::span<const std::string> names = {});

/// By the path's extension: .npy, .json, or a line for each variable, which starts with its name if it has one.
void write_solution(const std::string& path, const Problem& problem, std::span<const std::int8_t> values);

}  // namespace libgpu::ising
