// What happens before the first step of a training run, under either recipe.
#pragma once

#include "libgpu/mlp/train.hpp"

namespace libgpu::mlp {

/// Labelled rows of a dataset.
struct Sample {
  Encoder encoder;
  Rows rows;
  Truth truth;
};

struct Split {
  Settings settings;  ///< The request's, with its holdout settled.
  Sample training;
  std::vector<Pick> picks;  ///< One for each training row, in order.
  Goals goals;
  Sample test;
};

/// Sets `model` to the one that is resumed, or gives it a new encoding, which the result borrows.
Split split_data(const Context& context, const Dataset& data, const Request& request, Model& model, Warnings& warnings);

/// A hash of the labels, the goals and about a million evenly spaced of the `count` values that value_at gives. It has
/// 53 bits, which any reader of JSON keeps.
Index hash_of(const Split& split, Index count, const std::function<float(Index)>& value_at);

// resume.cpp

/// Refuses settings and training rows with which the resumed network cannot go on, and drops the parts of its state
/// that they make invalid. `hash` identifies the `rows` training rows.
void adapt_resumed(Model& model, const Request& request, const Settings& settings, Index rows, Index hash,
                   Warnings& warnings);
/// Refuses a request.resume of other settings or training rows than those of `model`.
void check_same_run(const Request& request, const Model& model);

}  // namespace libgpu::mlp
