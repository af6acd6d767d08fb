// Vectorised passes over one row, for use within with_simd.
#pragma once

#include <algorithm>

#include "libgpu/core/elementary.hpp"

namespace libgpu::tensor::cpu {

constexpr Index row_group = 16;

/// The sum of term(i). Short sums of floats are added in double, which keeps a long row accurate.
template <class Term>
double sum_over(Index length, const Term& term) {
  constexpr Index stretch = 64 * row_group;
  double total = 0;
  const Index whole = length / row_group * row_group;
  for (Index first = 0; first < whole; first += stretch) {
    const Index last = std::min(whole, first + stretch);
    float lanes[row_group] = {};
    Index at = first;
    // Four groups are added to each other first, so that the running sum's latency does not set the pace.
    for (; at + (4 * row_group) <= last; at += 4 * row_group) {
#pragma omp simd
      for (Index i = 0; i < row_group; ++i)
        lanes[i] += (term(at + i) + term(at + row_group + i)) +
                    (term(at + (2 * row_group) + i) + term(at + (3 * row_group) + i));
    }
    for (; at < last; at += row_group) {
#pragma omp simd
      for (Index i = 0; i < row_group; ++i) lanes[i] += term(at + i);
    }
#pragma GCC unroll 4
    for (Index half = row_group / 2; half > 0; half /= 2) {
#pragma omp simd
      for (Index i = 0; i < half; ++i) lanes[i] += lanes[half + i];
    }
    total += lanes[0];
  }
  float rest = 0;
  for (Index i = whole; i < length; ++i) rest += term(i);
  return total + rest;
}

/// Calls visit(i, lane) for a row of a group or more. The last group overlaps the one before it.
template <class Visit>
void cover(Index length, const Visit& visit) {
  for (Index first = 0; first < length; first += row_group) {
    const Index at = std::min(first, length - row_group);
#pragma omp simd
    for (Index i = 0; i < row_group; ++i) visit(at + i, i);
  }
}

/// Of a row of a group or more. It ignores NaN.
inline float largest_of(const float* row, Index length) {
  float lanes[row_group];
  std::ranges::fill(lanes, -INFINITY);
  cover(length, [&](Index i, Index lane) { lanes[lane] = row[i] > lanes[lane] ? row[i] : lanes[lane]; });
#pragma GCC unroll 4
  for (Index half = row_group / 2; half > 0; half /= 2) {
#pragma omp simd
    for (Index i = 0; i < half; ++i) lanes[i] = lanes[half + i] > lanes[i] ? lanes[half + i] : lanes[i];
  }
  return lanes[0];
}

/// Writes exp(from - shift) and returns the sum. The two may be one row only if it is a whole number of groups.
inline double exponentiate(const float* from, float* to, Index length, float shift) {
  cover(length, [=](Index i, Index /*lane*/) { to[i] = exponential(from[i] - shift); });
  return sum_over(length, [=](Index i) { return to[i]; });
}

}  // namespace libgpu::tensor::cpu
