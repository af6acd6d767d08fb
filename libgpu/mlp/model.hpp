// A single network or an ensemble, with all that is needed to use it and to train it further.
#pragma once

#include <string>

#include "libgpu/mlp/ensemble/recipe.hpp"
#include "libgpu/mlp/importance.hpp"
#include "libgpu/mlp/score.hpp"

namespace libgpu::mlp {

/// NaN stands for what was not measured.
struct Epoch {
  double loss = NAN;
  double test_loss = NAN;
  double test_accuracy = NAN;
  double test_r2 = NAN;
  double samples_per_second = NAN;  ///< Files do not keep it, so that equal runs give equal files.
};

/// How the members of one setting have done on their folds.
struct Standing {
  double least_error = NAN;
  Index best_epoch = 0;  ///< The last whose error was near that, counted from 1.
  bool stopped = false;
};

/// What an ensemble needs to go on training.
struct Unfinished {
  Blueprint plan;
  std::vector<Standing> standings;  ///< One for each setting.
  double least_progress = 0;        ///< As in Stretch.
  std::vector<float> states;        ///< As Team has them.
};

struct Model {
  Encoding encoding;
  Topology topology;  ///< Of the single network, or of the first member.
  State state;        ///< An ensemble has only the count of steps.
  std::vector<Member> members;
  std::optional<Unfinished> unfinished;
  Settings settings;
  std::vector<Epoch> epochs;
  Index training_rows = 0;
  Index training_hash = 0;  ///< Identifies the training rows, so that a resumed run notices others.
  Index position = 0;       ///< How many samples of an unfinished epoch are done.
  double loss_sum = 0;      ///< The sum of those samples' losses.
  Score score;              ///< On rows that it was not trained on.
  std::vector<Importance> importances;

  [[nodiscard]] bool is_ensemble() const { return !members.empty(); }
  [[nodiscard]] bool is_finished() const { return is_ensemble() ? !unfinished : std::ssize(epochs) >= settings.epochs; }
};

// files/model_file.cpp

/// Also reads a bare state dictionary of PyTorch's linear layers.
Model read_model(const std::string& path);
void write_model(const std::string& path, const Model& model);
/// Copies one layer's weights and biases out of `values`, which is laid out like State::weights. A null destination is
/// skipped.
void unpack_layer(const Topology& topology, const std::vector<float>& values, int layer, float* weights, float* bias);

}  // namespace libgpu::mlp
