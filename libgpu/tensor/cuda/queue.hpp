// The launchers of the memory-bound tensor kernels. The GPU must be current.
#pragma once

#include <cuda_runtime_api.h>

#include <span>

#include "libgpu/core/buffer.hpp"
#include "libgpu/tensor/kernels/fused.hpp"

namespace libgpu::tensor {

struct UpdateCall;

namespace gpu {

/// Where kernels run, and where they get their workspace.
struct Queue {
  cudaStream_t stream;
  MemoryPool& pool;
  int processors;
  bool overlaps_launches;
};

/// The most values in a group that a NormCall may have.
constexpr Index largest_norm_group(bool by_group) { return by_group ? Index{1} << 30 : 8192; }

void launch(const Queue& queue, const MapCall& call);
void launch(const Queue& queue, const IndependentChains& call);
void launch(const Queue& queue, std::span<const SmallMap> maps);
void launch(const Queue& queue, const TransposeCall& call);
void launch(const Queue& queue, const ReduceCall& call);
void launch(const Queue& queue, const SoftmaxCall& call);
void launch(const Queue& queue, const SortCall& call);
void launch(const Queue& queue, const UpdateCall& call);
void launch_layer_norm(const Queue& queue, const NormCall& call);
void launch_batch_norm(const Queue& queue, const NormCall& call);
inline void launch(const Queue& queue, const NormCall& call) {
  call.by_group ? launch_batch_norm(queue, call) : launch_layer_norm(queue, call);
}

}  // namespace gpu
}  // namespace libgpu::tensor
