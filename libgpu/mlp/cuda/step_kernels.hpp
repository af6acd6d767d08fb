// The two kernels of a general step that are neither a product nor a tensor operation.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/mlp/pick.hpp"

namespace libgpu::mlp {

/// A step that is replayed as a graph cannot take new arguments, so its position among the picks lives on the GPU.
struct Batch {
  const Pick* picks;
  Index* cursors;  ///< The gather kernel reads [0] and writes [1], and the loss kernel does the opposite.
  Index rows;
  GoalsView goals;
};

/// Copies the batch's rows, whose length is a multiple of 4.
void launch_gather(const Batch& batch, const float* inputs, Index stride, float* to, cudaStream_t stream);
/// Writes the rows' losses and the gradient of their mean, and moves on to the next batch.
void launch_loss(const Batch& batch, const float* logits, Index classes, Index stride, float* errors, float* losses,
                 cudaStream_t stream);

}  // namespace libgpu::mlp
