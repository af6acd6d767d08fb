// The persistent kernel that trains a network with one hidden layer.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/mlp/pick.hpp"
#include "libgpu/tensor/kernels/update.hpp"

namespace libgpu::mlp::fused {

/// The hidden units that a pair of blocks keeps.
constexpr int pair_units = 16;
constexpr int most_pairs = 127;
constexpr int most_inputs = 1183;
constexpr int most_batch = 64;
constexpr int most_classes = 32;
constexpr int total_words = 2 * most_batch * most_classes;

struct Sizes {
  int inputs;
  int hidden;
  int classes;
  int batch;
};

/// Whether a batch fits a block's shared memory.
bool fits(const Sizes& sizes);

struct Job {
  Sizes sizes;
  const float* inputs;
  Index input_stride;  ///< Also of the first layer's weights.
  const Pick* picks;
  int count;  ///< The number of picks.
  float* weights;
  float* first;
  float* second;
  Index output_offset;  ///< Where the second layer's weights start.
  Index output_stride;
  tensor::UpdateForm form;
  tensor::UpdateRule rule;
  float rate;
  const tensor::StepCount* counts;  ///< For each step; only Adam reads them.
  std::uint64_t* totals;            ///< total_words zeros.
  float* losses;
};

/// The GPU must have a multiprocessor for each block.
void launch(const Job& job, cudaStream_t stream);

}  // namespace libgpu::mlp::fused
