// Problems given as a full matrix.
#pragma once

#include <span>
#include <vector>

#include "libgpu/ising/problem.hpp"

namespace libgpu::ising {

/// Whether a row-major matrix can be a graph's: it is symmetric to rounding, or one triangle is empty.
/// T is double or std::int8_t, here and below.
template <class T>
bool is_adjacency(std::span<const T> matrix, Index size);

/// A QUBO's matrix Q means x'Qx and an Ising matrix J means -s'Js / 2, symmetric or not. A Max-Cut matrix must be an
/// adjacency, and its diagonal is ignored.
template <class T>
Problem problem_from_matrix(Kind kind, Sense sense, Index size, std::span<const T> matrix,
                            std::vector<double> linear = {}, double offset = 0);

}  // namespace libgpu::ising
