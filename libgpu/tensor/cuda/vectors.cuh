// Moves one float, or an aligned vector of four, between memory and an array in registers.
#pragma once

namespace libgpu::tensor::gpu {

template <int Width>
__device__ void load(float* values, const float* from) {
  if constexpr (Width == 4) {
    const float4 vector = *reinterpret_cast<const float4*>(from);
    values[0] = vector.x;
    values[1] = vector.y;
    values[2] = vector.z;
    values[3] = vector.w;
  } else {
    values[0] = *from;
  }
}

template <int Width>
__device__ void store(float* to, const float* values) {
  if constexpr (Width == 4) {
    *reinterpret_cast<float4*>(to) = {values[0], values[1], values[2], values[3]};
  } else {
    *to = values[0];
  }
}

/// Calls body(i) for i = 0, Step, ... below Count, unrolled so that i can index registers.
template <int Count, int Step = 1, class Body>
__device__ __forceinline__ void unrolled(const Body& body) {
#pragma unroll
  for (int i = 0; i < Count; i += Step) body(i);
}

}  // namespace libgpu::tensor::gpu
