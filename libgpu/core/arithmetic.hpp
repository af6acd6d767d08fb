// Integer helpers for host and device code.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define GPU_HOST_DEVICE __host__ __device__
#else
#define GPU_HOST_DEVICE
#endif

namespace libgpu {

/// Sizes and positions are signed and 64 bits wide everywhere.
using Index = std::int64_t;

GPU_HOST_DEVICE constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
GPU_HOST_DEVICE constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

// For kernel files, which do without <algorithm>.
GPU_HOST_DEVICE constexpr Index lesser_of(Index a, Index b) { return a < b ? a : b; }
GPU_HOST_DEVICE constexpr Index greater_of(Index a, Index b) { return a < b ? b : a; }

}  // namespace libgpu
