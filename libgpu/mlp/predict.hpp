// Prediction with a model, and its evaluation.
#pragma once

#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/mlp/learner.hpp"
#include "libgpu/mlp/model.hpp"

namespace libgpu::mlp {

/// Either figure is NaN if no row counts towards it.
struct Score {
  double loss;      ///< Over the rows whose class the model has.
  double accuracy;  ///< Over all rows with a label.
};

Score score_of(const Context& context, std::span<const float> logits, std::span<const std::int32_t> labels,
               Index classes);

/// Returns the logits of any examples. It replaces the learner's test examples, so call set_test before its logits().
std::vector<float> logits_of(Learner& learner, const Examples& examples);

struct Predictions {
  std::vector<std::string> classes;
  std::vector<Index> predicted;
  std::vector<float> probabilities;  ///< A row for each sample.
  Index labelled = 0;
  Score score{};
  std::vector<Index> confusion;  ///< A row for each true class; empty without labels.
  double seconds = 0;
  Warnings warnings;
};

Predictions predict(Context& context, const Model& model, const Dataset& data);
/// A table of each row's class and probabilities.
void write_predictions(const std::string& path, const Predictions& predictions);

}  // namespace libgpu::mlp
