#include "libgpu/mlp/importance.hpp"

#include <numeric>

#include "libgpu/mlp/prepare.hpp"
#include "libgpu/mlp/score.hpp"

namespace libgpu::mlp {

Index rows_for_importance(const Encoding& encoding, double work) {
  constexpr double budget = 1e10;
  constexpr double work_to_encode_a_cell = 2000;
  constexpr Index fewest = 64;
  constexpr double most = 4000;
  const auto columns = static_cast<double>(encoding.columns_read().size());
  const auto rows = static_cast<Index>(std::min(most, budget / (columns * (work + (columns * work_to_encode_a_cell)))));
  return encoding.has_pixels || rows < fewest ? 0 : rows;
}

std::vector<Importance> importances_of(const Encoding& encoding, const Sample& sample,
                                       std::span<const std::int32_t> chosen,
                                       const std::function<std::vector<float>(const Encoder&, const Rows&)>& outputs) {
  if (chosen.size() < 2) return {};
  Rows rows(chosen.size());
  std::ranges::transform(chosen, rows.begin(), [&](std::int32_t place) { return sample.rows[place]; });
  const std::vector<float> right = right_answers(encoding, sample.truth.of(chosen));
  const std::size_t width = encoding.outputs();
  std::vector<double> sums(width);
  for (std::size_t i = 0; i < right.size(); ++i) sums[i % width] += right[i];
  std::vector<float> means(right.size());
  for (std::size_t i = 0; i < right.size(); ++i)
    means[i] = static_cast<float>(sums[i % width] / static_cast<double>(rows.size()));
  const std::vector<float> alike(rows.size(), 1);
  const double baseline = squared_error(means, right, alike);
  if (baseline == 0) return {};

  Rows all(rows.size());
  std::iota(all.begin(), all.end(), 0);
  Rows others = rows;
  std::ranges::rotate(others, others.begin() + 1);
  const auto error_with = [&](Index column) {
    return squared_error(answers_of(encoding, outputs(sample.encoder.mixed(rows, column, others), all)), right, alike);
  };
  const double unshuffled = error_with(-1);
  std::vector<Importance> importances;
  for (const Index column : encoding.columns_read()) {
    const double value = (error_with(column) - unshuffled) / baseline;
    if (!std::isfinite(value)) return {};
    importances.push_back({column, value});
  }
  std::ranges::stable_sort(importances, std::greater(), &Importance::value);
  return importances;
}

}  // namespace libgpu::mlp
