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
  Index training_hash = 0;  ///< Tells one set of training rows from another.
  Index position = 0;       ///< How many samples of an unfinished epoch are done.
  double loss_sum = 0;      ///< Over those.
};

// model_file.cpp

/// Also reads a bare state dictionary of PyTorch's linear layers.
Model read_model(const std::string& path);
void write_model(const std::string& path, const Model& model);
/// Takes one layer of `values`, which are laid out as the weights are, apart. Null skips a part.
void unpack_layer(const Topology& topology, const std::vector<float>& values, int layer, float* weights, float* bias);

}  // namespace libgpu::mlp
