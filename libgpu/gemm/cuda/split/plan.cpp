// The cost model of the split product. Its constants are microseconds, as in costs.hpp.
#include "libgpu/gemm/cuda/split/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace libgpu::gemm::split {
namespace {

constexpr double launching = 3;
constexpr double per_unit = 0.5;
/// To write a whole tile, by the number of prepared operands. The splitting of the others hides some of it.
constexpr std::array per_tile{1.5, 2.3, 2.7};
/// A strip of two tiles takes this many times as long as one.
constexpr double wide_step = 1.93;

constexpr double preparing = 1.5;
constexpr double preparing_passes = 1.65;  // The cache takes some of the writing.
constexpr double gathering = 2.25;
constexpr double gathering_a_slice = 0.32;
/// Where the slices all end at once, nothing hides the gathering. Otherwise twice as many pay.
constexpr Index most_gathered_slices = 4;
constexpr double adding = 4.1;
constexpr double adding_passes = 0.6;

/// The share of an operand's patches that have any lines.
double filling(Index lines) { return real(ceil_div(lines, depth)) * depth / real(round_up(lines, side)); }

/// Estimates the plans that prepare the same operands and have the same strips.
class Estimator {
 public:
  Estimator(const cuda::Context& context, const Product& p, const Rates& rates, const Plan& kind)
      : kind_(kind),
        processors_(context.multiprocessors()),
        strips_(p.batches * ceil_div(p.m, side) * ceil_div(p.n, Index{side} * kind.cut.strip_tiles)),
        steps_(ceil_div(p.k, step_depth)),
        memory_(memory_microseconds(p, rates)) {
    const int prepared = int{kind.prepares_a} + int{kind.prepares_b};
    const double tiles = filling(p.m) * filling(p.n) * kind.cut.strip_tiles;
    const double online_share = context.hopper_kernels() ? std::max(0.5, (filling(p.m) + filling(p.n)) / 2) : 1;
    step_ = std::array{rates.online * online_share, rates.one_sided, rates.prepared}.at(prepared) *
            (kind.cut.strip_tiles == 2 ? wide_step : 1);
    unit_ = per_unit + (per_tile.at(prepared) * tiles);
    adding_a_slice_ = adding_passes * sizeof(float) * side * side * tiles / rates.bytes_per_microsecond;
    const double bytes = (kind.prepares_a && p.a.parts == nullptr ? operand_bytes(p, p.a, p.m) : 0) +
                         (kind.prepares_b && p.b.parts == nullptr ? operand_bytes(p, p.b, p.n) : 0);
    before_ = launching + (bytes > 0 ? preparing + (preparing_passes * bytes / rates.bytes_per_microsecond) : 0);
  }

  /// With the strips of the last wave cut into slices that fill `waves` waves, or left whole if that is 0.
  [[nodiscard]] Plan plan(Index waves) const {
    const Index last = strips_ % processors_;
    const Index slices = waves == 0 || last == 0 ? 1 : std::min(waves * processors_ / last, steps_);
    const Index sliced = slices > 1 ? last : 0;
    const auto time_of = [&](Index units, Index steps) {
      return real(ceil_div(units, processors_)) * (unit_ + (real(steps) * step_));
    };
    const double work = time_of(strips_ - sliced, steps_) + time_of(sliced * slices, ceil_div(steps_, slices));
    const double gathered = gathering + (gathering_a_slice * real(slices) * kind_.cut.strip_tiles);
    const double added = adding + (adding_a_slice_ * real(sliced * slices));
    Plan plan = kind_;
    plan.cut.sliced_strips = static_cast<int>(sliced);
    plan.cut.slices = static_cast<int>(slices);
    const Index most_gathered = most_gathered_slices * (waves > 1 || strips_ > processors_ ? 2 : 1);
    plan.gathers = slices > 1 && slices <= most_gathered && gathered < added;
    plan.microseconds = before_ + overlapped(work, memory_) + (slices == 1 ? 0 : (plan.gathers ? gathered : added));
    return plan;
  }

 private:
  Plan kind_;
  Index processors_;
  Index strips_;
  Index steps_;
  double memory_;
  double step_ = 0;
  double unit_ = 0;
  double adding_a_slice_ = 0;
  double before_ = 0;
};

}  // namespace

bool is_within_limits(const Product& p) {
  const double groups = real(p.batches) * real(ceil_div(std::max(p.m, p.n), side));
  return std::max({p.m, p.n, p.k, p.a.leading, p.b.leading}) < size_limit &&
         groups * real(std::max(ceil_div(std::min(p.m, p.n), side), ceil_div(p.k, step_depth))) < size_limit;
}

Plan plan_product(const cuda::Context& context, const Product& p, const Rates& rates, Index room) {
  Plan best{.cut = {}, .microseconds = INFINITY};
  const auto consider = [&](bool prepares_a, bool prepares_b, int strip_tiles) {
    const Estimator estimator(context, p, rates, {prepares_a, prepares_b, {strip_tiles}});
    // More waves come closer to filling the last one, which only a long product repays.
    constexpr Index most_waves = 6;
    constexpr double least_a_wave = 12;
    for (Index waves = 0; waves <= most_waves && (waves <= 1 || real(waves) * least_a_wave < best.microseconds);
         ++waves) {
      const Plan plan = estimator.plan(waves);
      if (plan.microseconds < best.microseconds && workspace_bytes(p, plan) <= room) best = plan;
    }
  };
  consider(false, false, 1);
  // Below this, the host would take longer to launch one more kernel than that could save.
  constexpr double least_to_prepare = 14;
  if (best.microseconds < least_to_prepare && p.a.parts == nullptr && p.b.parts == nullptr) return best;
  consider(true, true, 1);
  if (context.hopper_kernels()) {
    consider(false, true, 1);
    consider(true, false, 1);
    if (p.n > side) consider(true, true, 2);
  }
  return best;
}

}  // namespace libgpu::gemm::split
