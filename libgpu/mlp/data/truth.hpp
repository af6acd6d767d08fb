// The labels of some rows in a model's terms, and their weights in training.
#pragma once

#include "libgpu/mlp/data/encoding.hpp"
#include "libgpu/mlp/examples.hpp"

namespace libgpu::mlp {

struct Truth {
  /// For each row, a class, no_label or unknown_class. In regression it is 0 for a row that has all its targets.
  std::vector<std::int32_t> classes;
  std::vector<double> values;  ///< The targets, a row for each sample.

  /// The truth of some of its rows.
  [[nodiscard]] Truth of(std::span<const std::int32_t> rows) const;
};

std::vector<Target> learn_targets(const Dataset& data, const Labels& labels, const Rows& rows, Warnings& warnings);
Truth truth_of(const Encoding& encoding, const Dataset& data, const Labels& labels, const Rows& rows,
               Warnings& warnings);
/// What a perfect model would answer: standardised targets, or probabilities of 0 and 1.
std::vector<float> right_answers(const Encoding& encoding, const Truth& truth);
/// The weights, whose mean is 1, are the product of the data's own and of `class_weights`, as gpu_mlp_options has them.
Goals goals_of(const Encoding& encoding, const Dataset& data, const Rows& rows, const Truth& truth,
               const std::string& class_weights);

}  // namespace libgpu::mlp
