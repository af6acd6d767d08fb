// The cost model of the split product. Its constants are microseconds, fitted to timings on an H100.
#include "libgpu/gemm/cuda/split/plan.hpp"

#include <algorithm>

namespace libgpu::gemm::split {
namespace {

struct Costs {
  double launch;
  double per_tile;  ///< In chunks.
};
constexpr Costs online_costs{.launch = 5, .per_tile = 2};
constexpr Costs prepared_costs{.launch = 12, .per_tile = 4};
constexpr double adding_launch = 4;

double real(Index count) { return static_cast<double>(count); }

double bytes_of(const Product& p, const Operand& operand, Index lines) {
  return sizeof(float) * real(operand.is_shared() ? 1 : p.batches) * real(lines) * real(p.k);
}

double result_bytes(const Product& p) {
  return sizeof(float) * real(p.batches) * real(p.m) * real(p.n) * (p.beta == 0 ? 1 : 2);
}

double time_of(const Product& p, const Plan& plan, Index strips, Index processors, const Rates& rates) {
  const Cut& cut = plan.cut;
  const Costs& costs = plan.prepares ? prepared_costs : online_costs;
  const Index chunks = plan.prepares ? 2 * ceil_div(p.k, step_depth) : ceil_div(p.k, depth);
  const Index slice_chunks = 2 * ceil_div(ceil_div(p.k, step_depth), cut.slices);
  const double rate = cut.strip_tiles == 2 ? 1.93 * rates.prepared : (plan.prepares ? rates.prepared : rates.online);
  const double arithmetic =
      rate *
      ((real(ceil_div(strips - cut.sliced_strips, processors)) * (real(chunks) + costs.per_tile)) +
       (real(ceil_div(Index{cut.sliced_strips} * cut.slices, processors)) * (real(slice_chunks) + costs.per_tile)));
  const double a = bytes_of(p, p.a, p.m);
  const double b = bytes_of(p, p.b, p.n);
  double time = costs.launch + std::max(arithmetic, (a + b + result_bytes(p)) / rates.bytes_per_microsecond);
  if (plan.prepares)
    time += 2 * ((p.a.parts == nullptr ? a : 0) + (p.b.parts == nullptr ? b : 0)) / rates.bytes_per_microsecond;
  if (cut.slices > 1) time += adding_launch + (real(workspace_bytes(p, {.cut = cut})) / rates.bytes_per_microsecond);
  return time;
}

}  // namespace

bool is_within_limits(const Product& p) {
  const double groups = real(p.batches) * real(ceil_div(std::max(p.m, p.n), side));
  return std::max({p.m, p.n, p.k, p.a.leading, p.b.leading}) < size_limit &&
         groups * real(std::max(ceil_div(std::min(p.m, p.n), side), ceil_div(p.k, step_depth))) < size_limit;
}

Plan plan_product(const cuda::Context& context, const Product& p, const Rates& rates, Index room) {
  const Index processors = context.multiprocessors();
  Plan best{.prepares = false, .cut = {}, .microseconds = INFINITY};
  const auto consider = [&](bool prepares, int strip_tiles) {
    const Index strips = p.batches * ceil_div(p.m, side) * ceil_div(p.n, Index{side} * strip_tiles);
    const Index last_wave = strips % processors;
    // The slices of the last wave's strips fill up to three waves.
    for (Index waves = 0; waves <= (last_wave > 0 ? 3 : 0); ++waves) {
      const Index slices = waves == 0 ? 1 : std::min(waves * processors / last_wave, ceil_div(p.k, step_depth));
      Plan plan{prepares, {strip_tiles, static_cast<int>(slices > 1 ? last_wave : 0), static_cast<int>(slices)}};
      plan.microseconds = time_of(p, plan, strips, processors, rates);
      if (plan.microseconds < best.microseconds && workspace_bytes(p, plan) <= room) best = plan;
    }
  };
  consider(false, 1);
  consider(true, 1);
  if (context.hopper_kernels() && p.n > side) consider(true, 2);
  return best;
}

double cublas_microseconds(const cuda::Context& context, const Product& p, const Rates& rates) {
  constexpr double launch = 5;
  const double chunks =
      real(p.batches) * real(round_up(p.m, 32)) * real(round_up(p.n, 32)) * real(p.k) / (side * side * depth);
  const double bytes = bytes_of(p, p.a, p.m) + bytes_of(p, p.b, p.n) + result_bytes(p);
  return launch + std::max(chunks * rates.plain / context.multiprocessors(), bytes / rates.bytes_per_microsecond);
}

}  // namespace libgpu::gemm::split
