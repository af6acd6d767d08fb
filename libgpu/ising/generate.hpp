// Random problems, for examples and benchmarks.
#pragma once

#include <cstdint>
#include <string_view>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

/// `family` is one of those that gpu_ising_problem_generate documents. `degree` is the mean number of neighbours in
/// the sparse families, or 0 for 10.
Problem generate_problem(std::string_view family, Index size, double degree, std::uint64_t seed);

}  // namespace libgpu::ising
