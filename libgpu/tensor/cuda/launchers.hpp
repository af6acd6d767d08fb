// The launchers of the tensor kernels. The GPU must be current.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::tensor {

struct UpdateCall;

namespace gpu {

inline bool is_aligned(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer) % 16 == 0; }

/// The least power of two that is at least `count`, up to `most`.
inline int lanes_for(Index count, int most) {
  int lanes = 1;
  while (lanes < count && lanes < most) lanes *= 2;
  return lanes;
}

void launch(const MapCall& call, cudaStream_t stream);
void launch_batch(const SmallMap* maps, int count, cudaStream_t stream);
void launch(const TransposeCall& call, cudaStream_t stream);
void launch(const SoftmaxCall& call, cudaStream_t stream);
void launch(const UpdateCall& call, cudaStream_t stream);

/// The bytes that launch() needs for partial results, on a GPU of this many multiprocessors.
Index workspace_of(const ReduceCall& call, int processors);
void launch(const ReduceCall& call, int processors, void* workspace, cudaStream_t stream);

}  // namespace gpu
}  // namespace libgpu::tensor
