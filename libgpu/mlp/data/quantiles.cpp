// Robust scaling, and the knots of piecewise linear embeddings (Gorishniy and others, 2022).
#include <algorithm>

#include "libgpu/core/parallel.hpp"
#include "libgpu/core/random.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

constexpr Index most_sampled_rows = 50'000;
/// Embeddings would make a wider table several times slower to learn.
constexpr Index most_embedded_numbers = 128;
constexpr Index fewest_bins = 4;
constexpr Index most_bins = 64;
constexpr Index rows_for_a_bin = 48;

/// The interquartile range of the sorted values. Where most of them are equal, it is the spread of the others.
double spread_of(const std::vector<double>& sorted) {
  const auto quartile = [&](std::size_t which) { return sorted[(sorted.size() - 1) * which / 4]; };
  if (quartile(3) > quartile(1)) return quartile(3) - quartile(1);
  std::vector<double> distances;
  for (const double value : sorted) {
    if (value != quartile(2)) distances.push_back(std::abs(value - quartile(2)));
  }
  std::ranges::sort(distances);
  return distances[distances.size() / 2];
}

/// Quantiles in which no value counts for more than one bin, so that a column of mostly zeros keeps bins for the rest.
std::vector<double> knots_of(const std::vector<double>& sorted, Index bins) {
  const Index most_copies = ceil_div(std::ssize(sorted), bins);
  std::vector<double> thinned;
  for (Index i = 0; i < std::ssize(sorted); ++i) {
    if (i < most_copies || sorted[i - most_copies] != sorted[i]) thinned.push_back(sorted[i]);
  }
  std::vector<double> knots(bins + 1);
  for (Index knot = 0; knot <= bins; ++knot) knots[knot] = thinned[(std::ssize(thinned) - 1) * knot / bins];
  knots.erase(std::ranges::unique(knots).begin(), knots.end());
  return knots;
}

}  // namespace

void learn_quantiles(const Context& context, const std::vector<Feature*>& features, const std::vector<Values>& values,
                     const Rows& rows) {
  Rows sample(std::min(std::ssize(rows), most_sampled_rows));
  const RandomStream random(0, 0);
  for (Index i = 0; i < std::ssize(sample); ++i) {
    const Index first = i * std::ssize(rows) / std::ssize(sample);
    sample[i] = rows[first + random.below(i, ((i + 1) * std::ssize(rows) / std::ssize(sample)) - first)];
  }
  const Index bins = std::clamp(std::ssize(rows) / rows_for_a_bin, fewest_bins, most_bins);
  parallel_for(context.threads(), std::ssize(features), [&](Index i) {
    Feature& feature = *features[i];
    std::vector<double> sorted;
    for (const Index row : sample) {
      if (!std::isnan(values[i][row])) sorted.push_back(values[i][row]);
    }
    if (sorted.empty()) return;
    std::ranges::sort(sorted);
    const bool has_gaps = sorted.size() < sample.size();
    const bool embeds = std::ssize(features) <= most_embedded_numbers;
    if (feature.scale == 0 || sorted.front() == sorted.back()) {
      // Only its gaps can tell anything. The one bin lies above its values.
      if (embeds && has_gaps) feature.knots = {sorted.back(), std::nextafter(sorted.back(), HUGE_VAL)};
      return;
    }
    feature.mean = feature.missing = sorted[sorted.size() / 2];
    feature.scale = 1 / std::max(spread_of(sorted), 1e-300);
    std::vector<double> knots = knots_of(sorted, bins);
    if (embeds && (knots.size() > 2 || has_gaps)) feature.knots = std::move(knots);
  });
}

}  // namespace libgpu::mlp
