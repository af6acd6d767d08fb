#include "libgpu/gemm/cuda/costs.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace libgpu::gemm {
namespace {

/// Of a rate.
constexpr double rated_terms = 128 * 128 * 64;
/// The small kernel is for products that take no more waves of blocks than this.
constexpr Index most_waves = 16;

}  // namespace

double memory_microseconds(const Product& p, const Rates& rates) {
  const double result = sizeof(float) * real(p.batches) * real(p.m) * real(p.n) * (p.beta == 0 ? 1 : 2);
  return (operand_bytes(p, p.a, p.m) + operand_bytes(p, p.b, p.n) + result) / rates.bytes_per_microsecond;
}

double cublas_microseconds(const Product& p, const Rates& rates, Index processors) {
  constexpr double start = 5;
  /// The host takes this long to launch it.
  constexpr double least = 9;
  constexpr double per_long_sum = 8;
  constexpr Index long_sum = 4096;
  const Index narrow = std::min(p.m, p.n);
  const double memory = memory_microseconds(p, rates);
  // It has kernels for dot products, and for a matrix times a vector, that are bound by memory alone.
  if (narrow == 1 || (narrow <= 4 && p.a.along_k && p.b.along_k)) return start + memory;
  const double terms = real(p.batches) * real(round_up(p.m, 32)) * real(round_up(p.n, 32)) * real(p.k);
  const double arithmetic = terms / rated_terms * rates.plain / real(processors);
  return std::max(least, start + (per_long_sum * real(std::min(p.k, long_sum)) / long_sum) +
                             std::sqrt((arithmetic * arithmetic) + (memory * memory)));
}

double cublas_call_microseconds(const Product& p) {
  constexpr double one_launch = 13;
  constexpr double two_launches = 18;
  constexpr Index long_sum = 384;
  return p.k < long_sum || std::min(p.m, p.n) == 1 ? one_launch : two_launches;
}

double tuned_microseconds(const Product& p, const Rates& rates, Index processors) {
  constexpr double start = 5;
  constexpr Index side = 128;
  const Index waves = ceil_div(p.batches * ceil_div(p.m, side) * ceil_div(p.n, side), processors);
  return start + memory_microseconds(p, rates) + (real(waves) * side * side * real(p.k) / rated_terms * rates.plain);
}

double shallow_microseconds(const Product& p, const Rates& rates, Index processors) {
  constexpr Index most_depth = 96;
  constexpr Index most_in_grid = std::numeric_limits<std::uint16_t>::max();
  constexpr double start = 3;
  constexpr double per_block = 0.2;
  constexpr double per_term = 0.06;
  const Index down = ceil_div(p.m, shallow_rows);
  if (p.k > most_depth || std::max(down, p.batches) > most_in_grid) return INFINITY;
  const Index waves = ceil_div(p.batches * down * ceil_div(p.n, shallow_columns), processors);
  return start + overlapped(real(waves) * (per_block + (per_term * real(p.k))), memory_microseconds(p, rates));
}

SmallPlan plan_small(const Product& p, const Rates& rates, Index processors) {
  constexpr double start = 1.8;
  constexpr double per_block = 0.74;
  constexpr double per_stage = 1.44;
  constexpr double adding = 1.35;
  constexpr double per_slice = 0.065;
  constexpr Index most_slices = 32;
  const Index tiles = p.batches * ceil_div(p.m, small_tile) * ceil_div(p.n, small_tile);
  const Index stages = ceil_div(p.k, small_depth);
  SmallPlan best{.slices = {}, .microseconds = INFINITY};
  if (tiles > most_waves * processors || p.k > std::numeric_limits<std::uint16_t>::max()) return best;
  for (Index waves = 0; waves <= 2; ++waves) {
    const Index depth = small_depth * ceil_div(stages, std::clamp<Index>(waves * processors / tiles, 1, most_slices));
    const Index count = ceil_div(p.k, depth);
    const double block = per_block + (per_stage * real(std::min(p.k, depth)) / small_depth);
    const double time = start +
                        std::max(real(ceil_div(tiles * count, processors)) * block, memory_microseconds(p, rates)) +
                        (count > 1 ? adding + (per_slice * real(count)) : 0);
    if (time < best.microseconds) best = {{.count = static_cast<int>(count), .depth = static_cast<int>(depth)}, time};
  }
  return best;
}

SmallPlan plan_unstaged(const Product& p, const Rates& rates, Index processors) {
  constexpr double start = 1.88;
  constexpr double per_block = 0.28;
  constexpr double adding = 0.23;
  constexpr double per_adding_block = 0.41;
  const auto is_unaligned = [](const Operand& operand) { return operand.leading % 4 != 0 ? 1 : 0; };
  const double per_step = 1.01 + (0.15 * (is_unaligned(p.a) + is_unaligned(p.b)));
  const Index tiles = p.batches * ceil_div(p.m, small_tile) * ceil_div(p.n, small_tile);
  SmallPlan best{.slices = {}, .microseconds = INFINITY};
  if (tiles > most_waves * processors || p.k <= small_depth || p.k > std::numeric_limits<std::uint16_t>::max())
    return best;
  for (const int count : {1, 2, 3, 4, 6, 8}) {
    // Clusters of more than two blocks leave some multiprocessors out.
    const Index waves = ceil_div(tiles * count, count > 2 ? processors * 10 / 11 : processors);
    const Index steps = ceil_div(p.k, Index{count} * unstaged_warps * unstaged_depth);
    const double block = per_block + (per_step * real(steps)) + (count > 1 ? per_adding_block : 0);
    const double time = start + std::max(real(waves) * block, memory_microseconds(p, rates)) + (count > 1 ? adding : 0);
    if (time < best.microseconds) best = {{.count = count}, time};
  }
  return best;
}

}  // namespace libgpu::gemm
