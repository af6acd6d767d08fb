// A tiled transpose through shared memory, so that both the reads and the writes of a warp are coalesced.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/tensor/cuda/launchers.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr int side = 64;
constexpr int threads = 256;
constexpr int lines = threads / side;

__global__ void __launch_bounds__(threads)
    transpose_kernel(const __grid_constant__ TransposeCall call, FastDivisor across, FastDivisor down) {
  __shared__ float tile[side][side + 1];
  const int lane = static_cast<int>(threadIdx.x) % side;
  const int line = static_cast<int>(threadIdx.x) / side;
  for (Index number = blockIdx.x; number < across.divisor() * down.divisor() * call.batches.size; number += gridDim.x) {
    const auto [above, tile_column] = across.divide(number);
    const auto [batch, tile_row] = down.divide(above);
    const Loop::Offsets at = call.batches.locate(batch);
    const auto rows = static_cast<int>(lesser_of(side, call.rows - (tile_row * side)));
    const auto columns = static_cast<int>(lesser_of(side, call.columns - (tile_column * side)));

    // Read, with all of a thread's loads in flight at once.
    const float* from =
        call.from + at.of[1] + (((tile_column * side) + line) * call.from_stride) + (tile_row * side) + lane;
    float values[side / lines];
#pragma unroll
    for (int i = 0; i < side / lines; ++i, from += lines * call.from_stride) {
      values[i] = lane < rows && line + (i * lines) < columns ? __ldg(from) : 0;
    }
#pragma unroll
    for (int i = 0; i < side / lines; ++i) tile[line + (i * lines)][lane] = values[i];
    __syncthreads();

    // Write.
    float* to = call.to + at.of[0] + (((tile_row * side) + line) * call.to_stride) + (tile_column * side) + lane;
#pragma unroll
    for (int i = 0; i < side / lines; ++i, to += lines * call.to_stride) {
      if (lane < columns && line + (i * lines) < rows) *to = tile[lane][line + (i * lines)];
    }
    __syncthreads();
  }
}

}  // namespace

void launch(const TransposeCall& call, cudaStream_t stream) {
  const Index across = ceil_div(call.columns, side);
  const Index down = ceil_div(call.rows, side);
  transpose_kernel<<<cuda::grid_for(across * down * call.batches.size), threads, 0, stream>>>(call, FastDivisor(across),
                                                                                              FastDivisor(down));
  cuda::check_launch("transposing");
}

}  // namespace libgpu::tensor::gpu
