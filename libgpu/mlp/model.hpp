// A classifier, with all that is needed to use it and to train it further.
#pragma once

#include <string>

#include "libgpu/mlp/data/encoding.hpp"
#include "libgpu/mlp/network.hpp"
#include "libgpu/mlp/settings.hpp"

namespace libgpu::mlp {

/// NaN stands for what was not measured.
struct Epoch {
  double loss;
  double test_loss;
  double test_accuracy;
  double samples_per_second;  ///< Files do not keep it, so that equal runs give equal files.
};

struct Model {
  Encoding encoding;
  Topology topology;
  State state;
  Settings settings;
  std::vector<Epoch> epochs;
  Index training_rows = 0;
  Index training_hash = 0;  ///< Identifies the training rows, so that a resumed run notices others.
  Index position = 0;       ///< How many samples of an unfinished epoch are done.
  double loss_sum = 0;      ///< The sum of those samples' losses.
};

// model_file.cpp

/// Also reads a bare state dictionary of PyTorch's linear layers.
Model read_model(const std::string& path);
void write_model(const std::string& path, const Model& model);
/// Copies one layer's weights and biases out of `values`, which is laid out like State::weights. A null destination is
/// skipped.
void unpack_layer(const Topology& topology, const std::vector<float>& values, int layer, float* weights, float* bias);

}  // namespace libgpu::mlp
