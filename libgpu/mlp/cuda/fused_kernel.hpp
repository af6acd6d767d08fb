// The persistent kernel that trains a network with one hidden layer.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/mlp/pick.hpp"
#include "libgpu/tensor/kernels/update.hpp"

namespace libgpu::mlp::fused {

constexpr int block_units = 8;
constexpr int most_inputs = 1151;
constexpr int most_batch = 64;
constexpr int most_classes = 32;
constexpr int most_blocks = 144;

struct Sizes {
  int inputs;
  int hidden;
  int classes;
  int batch;

  /// A block keeps some hidden units, and judges one sample.
  [[nodiscard]] int blocks() const { return static_cast<int>(greater_of(ceil_div(hidden, block_units), batch)); }
  /// The words through which blocks pass logits and their gradients.
  [[nodiscard]] Index mailbox_words() const { return Index{batch} * (blocks() + 1) * most_classes; }
};

/// Whether a batch fits a block's shared memory.
bool fits(const Sizes& sizes);

struct Job {
  Sizes sizes;
  const float* inputs;
  Index input_stride;  ///< Also of the first layer's weights.
  const Pick* picks;
  int count;  ///< Of the picks.
  float* weights;
  float* first;
  float* second;
  Index output_offset;  ///< Where the second layer's weights start.
  Index output_stride;
  tensor::UpdateForm form;
  tensor::UpdateRule rule;
  float rate;
  const tensor::StepCount* counts;  ///< For each step; only Adam reads them.
  std::uint64_t* mailbox;           ///< Zeros.
  float* losses;
};

/// The card has a multiprocessor for each block.
void launch(const Job& job, cudaStream_t stream);

}  // namespace libgpu::mlp::fused
