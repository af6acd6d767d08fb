#include "libgpu/mlp/score.hpp"

#include <numeric>

#include "libgpu/core/parallel.hpp"
#include "libgpu/mlp/loss.hpp"

namespace libgpu::mlp {
namespace {

/// The AUC is a second chance to beat the baseline, so it must lead by more standard errors than the accuracy.
constexpr double significant_auc = 3;
constexpr Index values_in_a_task = 4096;

/// As much of a Row of loss.hpp as evaluation needs. It sums in float64.
struct HostRow {
  std::span<const float> outputs;

  [[nodiscard]] float max() const { return std::ranges::max(outputs); }
  [[nodiscard]] double sum(const auto& f) const {
    double total = 0;
    for (const float output : outputs) total += f(output);
    return total;
  }
};

double log_sum_exp(std::span<const float> logits) {
  HostRow row{logits};
  return CrossEntropy<HostRow, double>(row).log_sum_exp();
}

double mean_of(const std::vector<double>& values) {
  return values.empty() ? NAN : std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The Mann-Whitney statistic of (score, is positive) pairs, with ties counted half.
double auc_of(std::vector<std::pair<double, bool>> ranked) {
  std::ranges::sort(ranked);
  double negatives = 0;
  double wins = 0;
  for (auto first = ranked.begin(); first != ranked.end();) {
    const auto end =
        std::find_if(first + 1, ranked.end(), [&](const auto& each) { return each.first != first->first; });
    const auto positive = static_cast<double>(std::count_if(first, end, [](const auto& each) { return each.second; }));
    const double negative = static_cast<double>(end - first) - positive;
    wins += positive * (negatives + (negative / 2));
    negatives += negative;
    first = end;
  }
  return wins / (negatives * (static_cast<double>(ranked.size()) - negatives));
}

/// Sets the mean AUC of each class against the rest.
void add_auc(const Context& context, std::span<const float> logits, const std::vector<double>& totals,
             std::span<const std::int32_t> labels, const std::vector<double>& counts, Score& score) {
  const Index classes = std::ssize(counts);
  const double known = std::accumulate(counts.begin(), counts.end(), 0.0);
  Rows present;
  for (Index c = 0; c < classes; ++c) {
    if (counts[c] > 0 && counts[c] < known) present.push_back(c);
  }
  if (present.empty() || !std::isfinite(score.loss)) return;
  std::vector<double> areas(present.size());
  parallel_for(context.threads(), std::ssize(present), [&](Index i) {
    std::vector<std::pair<double, bool>> ranked;
    for (Index row = 0; row < std::ssize(labels); ++row) {
      if (labels[row] >= 0)
        ranked.emplace_back(logits[(row * classes) + present[i]] - totals[row], labels[row] == present[i]);
    }
    areas[i] = auc_of(std::move(ranked));
  });
  // The mean of the classes' standard errors under chance bounds that of their mean.
  std::vector<double> errors;
  for (const Index c : present) errors.push_back(std::sqrt((known + 1) / (12 * counts[c] * (known - counts[c]))));
  score.auc = mean_of(areas);
  score.beats_baseline = score.beats_baseline || score.auc - 0.5 > significant_auc * mean_of(errors);
}

Score score_of_classes(const Context& context, Index classes, std::span<const float> logits,
                       std::span<const std::int32_t> labels, Detail detail) {
  std::vector<double> totals(labels.size());
  std::vector<char> right(labels.size());
  parallel_ranges(
      context.threads(), std::ssize(labels), ceil_div(values_in_a_task, classes), [&](Index begin, Index end) {
        for (Index row = begin; row < end; ++row) {
          if (labels[row] < 0) continue;
          const std::span own = logits.subspan(row * classes, classes);
          totals[row] = log_sum_exp(own);
          right[row] = std::ranges::max_element(own) - own.begin() == labels[row] && std::isfinite(totals[row]) ? 1 : 0;
        }
      });
  std::vector<double> losses;
  std::vector<double> counts(classes);
  std::vector<double> hits(classes);
  for (Index row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] < 0) continue;
    losses.push_back(totals[row] - logits[(row * classes) + labels[row]]);
    ++counts[labels[row]];
    hits[labels[row]] += right[row];
  }
  const Index commonest = std::ranges::max_element(counts) - counts.begin();
  std::vector<double> gains;
  for (Index row = 0; row < std::ssize(labels); ++row) {
    if (labels[row] != no_label) gains.push_back(right[row] - (labels[row] == commonest ? 1 : 0));
  }
  std::vector<double> recalls;
  for (Index c = 0; c < classes; ++c) {
    if (counts[c] > 0) recalls.push_back(hits[c] / counts[c]);
  }
  Score score;
  score.rows = std::ssize(gains);
  score.loss = mean_of(losses);
  score.accuracy = std::accumulate(hits.begin(), hits.end(), 0.0) / static_cast<double>(score.rows);
  score.balanced_accuracy = mean_of(recalls);
  score.baseline = counts[commonest] / static_cast<double>(score.rows);
  score.beats_baseline = is_clearly_positive(gains);
  if (detail == Detail::full) add_auc(context, logits, totals, labels, counts, score);
  return score;
}

Score score_of_numbers(const std::vector<Target>& targets, std::span<const float> outputs, const Truth& truth) {
  Rows rows;
  for (Index row = 0; row < std::ssize(truth.classes); ++row) {
    if (truth.classes[row] != no_label) rows.push_back(row);
  }
  Score score;
  score.rows = std::ssize(rows);
  std::vector<double> gains(rows.size());
  std::vector<double> errors;
  std::vector<double> variances;
  std::vector<double> losses;
  for (Index t = 0; t < std::ssize(targets); ++t) {
    const Target& target = targets[t];
    const double unit = target.deviation > 0 ? target.deviation * target.deviation : 1;
    std::vector<double> values;
    for (const Index row : rows) values.push_back(truth.values[(row * std::ssize(targets)) + t] - target.mean);
    const double mean = mean_of(values);
    std::vector<double> own(rows.size());
    std::vector<double> trivial(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      own[i] = std::pow((outputs[(rows[i] * std::ssize(targets)) + t] * target.deviation) - values[i], 2);
      trivial[i] = std::pow(mean - values[i], 2);
      gains[i] += (trivial[i] - own[i]) / unit;
    }
    errors.push_back(mean_of(own));
    variances.push_back(mean_of(trivial));
    losses.push_back(errors.back() / unit / 2);
    score.target_rmse.push_back(std::sqrt(errors.back()));
    score.target_r2.push_back(variances.back() > 0 ? 1 - (errors.back() / variances.back()) : NAN);
  }
  score.loss = mean_of(losses);
  score.rmse = std::sqrt(mean_of(errors));
  std::vector<double> defined = score.target_r2;
  std::erase_if(defined, [](double r2) { return std::isnan(r2); });
  score.r2 = mean_of(defined);
  score.baseline = std::sqrt(mean_of(variances));
  // The gains on a target with heavy tails are too uneven for the test, although the fit is plain to see.
  constexpr double plain_fit = 0.5;
  constexpr Index enough_rows = 20;
  score.beats_baseline = is_clearly_positive(gains) || (score.r2 > plain_fit && score.rows >= enough_rows);
  return score;
}

}  // namespace

Score score_of(const Context& context, const Encoding& encoding, std::span<const float> outputs, const Truth& truth,
               Detail detail) {
  if (std::ranges::count(truth.classes, no_label) == std::ssize(truth.classes)) return {};
  return encoding.is_regression() ? score_of_numbers(encoding.targets, outputs, truth)
                                  : score_of_classes(context, encoding.outputs(), outputs, truth.classes, detail);
}

std::vector<float> answers_of(const Encoding& encoding, std::vector<float> outputs, int threads) {
  if (encoding.is_regression()) return outputs;
  const Index classes = std::ssize(encoding.classes);
  parallel_ranges(threads, std::ssize(outputs), round_up(values_in_a_task, classes), [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += classes) {
      const std::span logits = std::span(outputs).subspan(first, classes);
      const double total = log_sum_exp(logits);
      for (float& value : logits) value = static_cast<float>(std::exp(value - total));
    }
  });
  return outputs;
}

std::vector<float> outputs_of(const Encoding& encoding, std::vector<float> answers, int threads) {
  constexpr float least = 1e-37F;
  if (encoding.is_regression()) return answers;
  parallel_ranges(threads, std::ssize(answers), values_in_a_task, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) answers[i] = std::log(std::max(answers[i], least));
  });
  return answers;
}

std::vector<double> row_errors(std::span<const float> answers, std::span<const float> right,
                               std::span<const float> weights) {
  std::vector<double> errors(weights.size());
  for (std::size_t row = 0; row < errors.size(); ++row) {
    const std::size_t width = answers.size() / errors.size();
    for (std::size_t i = row * width; i < (row + 1) * width; ++i)
      errors[row] += weights[row] * std::pow(double{answers[i]} - right[i], 2);
  }
  return errors;
}

double squared_error(std::span<const float> answers, std::span<const float> right, std::span<const float> weights) {
  return mean_of(row_errors(answers, right, weights));
}

bool is_clearly_positive(const std::vector<double>& differences) {
  constexpr double standard_errors = 2.33;
  const double mean = mean_of(differences);
  double squares = 0;
  for (const double difference : differences) squares += (difference - mean) * (difference - mean);
  return differences.size() > 1 &&
         mean > standard_errors * std::sqrt(squares) / static_cast<double>(differences.size());
}

}  // namespace libgpu::mlp
