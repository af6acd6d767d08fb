// What happens before the first step of a training run.
#pragma once

#include "libgpu/mlp/examples.hpp"
#include "libgpu/mlp/train.hpp"

namespace libgpu::mlp {

/// The encoded samples of a run.
struct RunData {
  Examples training;
  std::vector<Pick> picks;  ///< One for each training example, in order.
  Examples test;
  std::vector<std::int32_t> test_labels;
};

/// Splits and encodes the data, and sets `model` to a new network or to the one that is resumed. `from_checkpoint` says
/// that request.resume was read from the run's checkpoint.
RunData prepare_run(Context& context, const Dataset& data, const Request& request, bool from_checkpoint, Model& model,
                    Warnings& warnings);

// resume.cpp

/// Refuses settings and training rows with which the resumed `model` cannot go on, and drops the parts of its state
/// that they make invalid. `hash` identifies the `rows` training rows.
void adapt_resumed(Model& model, const Request& request, const Settings& settings, Index rows, Index hash,
                   bool from_checkpoint, Warnings& warnings);
/// Refuses a checkpoint, request.resume, of other settings or training rows than those of `model`.
void check_same_run(const Request& request, const Model& model);

}  // namespace libgpu::mlp
