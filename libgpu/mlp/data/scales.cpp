// Learns how numbers are standardised.
#include <algorithm>
#include <limits>

#include "libgpu/core/parallel.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/mlp/data/encoding.hpp"
#include "libgpu/mlp/data/moments.hpp"

namespace libgpu::mlp {
namespace {

/// Whether a value is a float32 that was printed with at least `digits` digits, which show its rounding error, as in
/// 0.30000001192092896. A timestamp or a binary fraction that float32 holds exactly has no such tail.
bool shows_float32_rounding(double value, int digits) {
  const double narrow = static_cast<float>(value);
  const auto printed = [&](int count) { return io::parse_number(fmt::format("{:.{}g}", narrow, count)); };
  if (io::as_integer(narrow) || printed(10) == narrow) return false;
  for (; digits <= std::numeric_limits<double>::max_digits10; ++digits) {
    if (printed(digits) == value) return true;
  }
  return false;
}

/// Whether values from `lowest` to `highest` differ only by rounding, as 0.3 and 0.1 + 0.2 do. Scaling would turn that
/// into noise of full size.
bool is_constant(double lowest, double highest) {
  constexpr double float64_noise = 0x1p-46;  // 64 units in the last place.
  constexpr double float32_noise = 0x1p-21;  // 4 units.
  const auto both = [&](const auto& holds) { return holds(lowest) && holds(highest); };
  if (lowest >= highest) return true;
  if (both([](double value) { return io::as_integer(value).has_value(); })) return false;
  // The residue of a cancellation, such as 0.1 + 0.2 - 0.3, has few significant bits. A small measurement has many.
  if (both([](double value) { return std::abs(value) < float64_noise && std::fmod(value, 0x1p-62) == 0; })) return true;
  // Nine digits may match a float32 by chance, so they count only where float32 cannot tell the values apart.
  const int digits = static_cast<float>(lowest) == static_cast<float>(highest) ? 9 : 15;
  const bool is_float32 = both([](double value) { return static_cast<float>(value) == value; }) ||
                          shows_float32_rounding(lowest, digits) || shows_float32_rounding(highest, digits);
  return highest - lowest <= std::max(-lowest, highest) * (is_float32 ? float32_noise : float64_noise);
}

std::vector<Moments> moments_of(const Context& context, const std::vector<Values>& values, const Rows& rows) {
  std::vector<Moments> all(values.size());
  parallel_ranges(context.threads(), std::ssize(all), 32, [&](Index begin, Index end) {
    for (const Index row : rows) {
      for (Index i = begin; i < end; ++i) all[i].add(values[i][row]);
    }
  });
  return all;
}

/// Many columns that mostly span one range are taken for pixels. Standardising each by itself would greatly amplify
/// those that are nearly always dark.
bool look_like_pixels(const std::vector<Moments>& all) {
  constexpr std::size_t fewest = 64;
  if (all.size() < fewest) return false;
  const double lowest = std::ranges::min(all, {}, &Moments::lowest).lowest;
  const double highest = std::ranges::max(all, {}, &Moments::highest).highest;
  const auto spans = [&](const Moments& each) {
    return each.lowest == lowest && each.highest - lowest >= (highest - lowest) / 2;
  };
  return 2 * std::ranges::count_if(all, spans) > std::ssize(all);
}

}  // namespace

bool learn_scales(const Context& context, const std::vector<Feature*>& features, const std::vector<Values>& values,
                  const Rows& rows, Scaling scaling) {
  if (features.empty()) return false;
  const std::vector<Moments> all = moments_of(context, values, rows);
  if (scaling == Scaling::automatic) scaling = look_like_pixels(all) ? Scaling::shared : Scaling::columns;
  double count = 0;
  double shared_mean = 0;
  double shared_variance = 0;
  for (const Moments& each : all) count += each.count;
  for (const Moments& each : all) shared_mean += each.mean() * each.count / std::max(count, 1.0);
  for (const Moments& each : all)
    shared_variance += (each.variance() + std::pow(each.mean() - shared_mean, 2)) * each.count / std::max(count, 1.0);
  if (is_constant(std::ranges::min(all, {}, &Moments::lowest).lowest,
                  std::ranges::max(all, {}, &Moments::highest).highest))
    shared_variance = 0;

  for (std::size_t i = 0; i < all.size(); ++i) {
    Feature& feature = *features[i];
    feature.missing = all[i].mean();
    if (scaling == Scaling::none) continue;
    const bool shares = scaling == Scaling::shared;
    const double own_variance = is_constant(all[i].lowest, all[i].highest) ? 0 : all[i].variance();
    const double variance = shares ? shared_variance : own_variance;
    feature.mean = shares ? shared_mean : all[i].mean();
    // The network learnt nothing about a constant column, so its values in new data must have no effect.
    feature.scale = variance > 0 ? 1 / std::sqrt(variance) : 0;
  }
  return scaling == Scaling::shared;
}

}  // namespace libgpu::mlp
