// The launchers of the kernels. All matrices are on the GPU. Unless said otherwise, k is positive and the epilogue
// is left to the caller.
#pragma once

#include <cuda_runtime_api.h>

#include "libgpu/gemm/batches.hpp"
#include "libgpu/gemm/complex.hpp"

namespace libgpu::gemm {

/// The GPU's part in a launch.
struct Target {
  cudaStream_t stream;
  int multiprocessors;
  bool hopper;  ///< The kernels of sm_90a may run.
};

// ladder.cu, from the slowest up.
template <class T>
void launch_basic(const ProductOf<T>& product, cudaStream_t stream);
void launch_coalesced(const Product& product, cudaStream_t stream);
void launch_shared(const Product& product, cudaStream_t stream);
void launch_multioutput(const Product& product, cudaStream_t stream);

// tuned.cu
void launch_tuned(const Product& product, cudaStream_t stream);

// tiny.cu, for m and n up to tiny_side.
constexpr int tiny_side = 32;
void launch_tiny(const Product& product, cudaStream_t stream);

// shallow.cu. The rows of tiles and the batches are each under 65,536.
constexpr int shallow_rows = 64;
constexpr int shallow_columns = 128;
void launch_shallow(const Product& product, const Target& target);

// small.cu
constexpr int small_tile = 32;
constexpr int small_depth = 128;
/// Split-K: how the small kernel divides k among blocks, where the tiles alone are too few to fill the GPU.
struct Slices {
  int count = 1;
  int depth = 0;                 ///< The values of k in each slice, a multiple of small_depth.
  float* partials = nullptr;     ///< A tile for each slice of each tile.
  unsigned* counters = nullptr;  ///< A zero for each tile.
};
/// For products in which latency is what counts: k and the number of blocks are under 65,536. It applies the
/// epilogue.
void launch_small(const Product& product, const Slices& slices, const Target& target);

// unstaged.cu, for Hopper. It has the small kernel's tiles and limits, and applies the epilogue.
constexpr int unstaged_warps = 8;
constexpr int unstaged_depth = 16;  ///< Of a warp's step.
/// A cluster of `slices` blocks, up to 8, shares each tile.
void launch_unstaged(const Product& product, int slices, const Target& target);

// elementwise.cu
/// Runs the steps of an Embedding or of Tables.
template <class Steps>
void launch_steps(const Steps& steps, cudaStream_t stream);
/// C = epilogue(beta C), for any k.
template <class T>
void launch_scale(const ProductOf<T>& product, cudaStream_t stream);

}  // namespace libgpu::gemm
