// How good a model's outputs are. Outputs are logits or standardised targets, with a row for each sample.
#pragma once

#include "libgpu/mlp/data/truth.hpp"

namespace libgpu::mlp {

/// gpu_mlp_score documents the figures. One that does not apply, or that no row counts towards, is NaN.
struct Score {
  Index rows = 0;
  double loss = NAN;
  double accuracy = NAN;
  double balanced_accuracy = NAN;
  double auc = NAN;
  double rmse = NAN;
  double r2 = NAN;
  double baseline = NAN;
  bool beats_baseline = false;
  bool from_folds = false;
  std::vector<double> target_rmse;
  std::vector<double> target_r2;
};

/// The AUC takes a sort for each class, which is too slow for every epoch.
enum class Detail : std::uint8_t { without_auc, full };

Score score_of(const Context& context, const Encoding& encoding, std::span<const float> outputs, const Truth& truth,
               Detail detail);

/// The answers of outputs: probabilities in place of logits, and standardised targets as they are.
std::vector<float> answers_of(const Encoding& encoding, std::vector<float> outputs, int threads = 1);
/// Outputs that give these answers.
std::vector<float> outputs_of(const Encoding& encoding, std::vector<float> answers, int threads = 1);
/// Each row's squared error times its weight. For classes that is the Brier score.
std::vector<double> row_errors(std::span<const float> answers, std::span<const float> right,
                               std::span<const float> weights);
/// Their mean.
double squared_error(std::span<const float> answers, std::span<const float> right, std::span<const float> weights);
/// A one-sided test of the mean of paired differences, at a level of 1%.
bool is_clearly_positive(const std::vector<double>& differences);

}  // namespace libgpu::mlp
