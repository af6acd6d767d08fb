// The transposition of a matrix in host memory.
#pragma once

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/core/simd.hpp"

namespace libgpu {

/// to[r * to_stride + c] = from[c * from_stride + r], on this thread.
void transpose(SimdLevel level, const float* from, Index from_stride, float* to, Index to_stride, Index rows,
               Index columns);

}  // namespace libgpu
