// A training run, from data to a model.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/core/progress.hpp"
#include "libgpu/mlp/model.hpp"

namespace libgpu::mlp {

struct Request {
  Settings settings;
  Path path = Path::automatic;
  const Dataset* test = nullptr;
  const Model* resume = nullptr;
  std::optional<std::string> checkpoint;  ///< Takes the place of `resume` if it exists.
  bool from_checkpoint = false;           ///< `resume` was read from the checkpoint.
  double time_limit = 0;                  ///< 0 for none.
  Index members = 0;                      ///< 0 leaves the ensemble, if any, to the recipe.
  std::optional<Uniform> uniform;         ///< train() moves their settings here, since the model does not keep them.
  ProgressCallback progress;
  /// After each epoch, with the model's history up to date. Returns true to cancel.
  std::function<bool(const Model&)> on_epoch;
};

/// The statistics and warnings of a run.
struct Report {
  std::string kernel;
  Index steps = 0;
  Index test_rows = 0;
  double preparing = 0;  ///< Seconds, as are the next three.
  double transferring = 0;
  double stepping = 0;
  double testing = 0;
  bool cancelled = false;
  Warnings warnings;
};

struct Trained {
  Model model;
  Report report;
};

bool is_small(const Dataset& data, const Request& request);
Trained train(Context& context, const Dataset& data, Request request);

// The two recipes, for train().

Trained train_network(Context& context, const Dataset& data, const Request& request);
Trained train_ensemble(Context& context, const Dataset& data, const Request& request);

}  // namespace libgpu::mlp
