// A tiled transpose through shared memory, so that both the reads and the writes of a warp are coalesced. Where one
// axis is short, a tile spans all of it and is so much the longer on the other.
#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/vectors.cuh"

namespace libgpu::tensor::gpu {
namespace {

constexpr int most_threads = 512;
/// The elements that a thread moves.
constexpr int each = 16;

/// How the threads cover a tile while they read it or write it.
struct Sweep {
  FastDivisor lanes;  ///< So many neighbouring threads take neighbouring elements.
  int rows;           ///< From one element of a thread to its next. One of the two is 0.
  int columns;
};

struct Tiling {
  int rows;
  int columns;
  int pitch;  ///< Between a tile's columns in shared memory. It spreads a warp over the banks in both directions.
  Sweep reading;
  Sweep writing;
};

__global__ void __launch_bounds__(most_threads)
    transpose_kernel(const __grid_constant__ TransposeCall call, Tiling tiling, FastDivisor across, FastDivisor down) {
  const auto [above, tile_column] = across.divide(blockIdx.x);
  const auto [batch, tile_row] = down.divide(above);
  const Loop::Offsets at = call.batches.locate(batch);
  const Index top = tile_row * tiling.rows;
  const Index left = tile_column * tiling.columns;
  const auto rows = static_cast<int>(lesser_of(tiling.rows, call.rows - top));
  const auto columns = static_cast<int>(lesser_of(tiling.columns, call.columns - left));

  // Calls visit(i, offset in memory, place in the tile) for the thread's elements.
  const auto sweep = [&](const Sweep& by, bool reads, const auto& visit) {
    const int line = by.lanes.narrow_quotient(static_cast<int>(threadIdx.x));
    const int lane = static_cast<int>(threadIdx.x - (line * by.lanes.divisor()));
    const int row = reads ? lane : line;
    const int column = reads ? line : lane;
    const Index row_stride = reads ? 1 : call.to_stride;
    const Index column_stride = reads ? call.from_stride : 1;
    const int room = row >= rows || column >= columns ? 0 : (by.rows > 0 ? rows - row : columns - column);
    Index offset = at.of[reads ? 1 : 0] + ((top + row) * row_stride) + ((left + column) * column_stride);
    float* place = shared_floats() + (column * tiling.pitch) + row;
    unrolled<each>([&](int i) {
      if (i * (by.rows + by.columns) < room) visit(i, offset, *place);
      offset += (by.rows * row_stride) + (by.columns * column_stride);
      place += by.rows + (by.columns * tiling.pitch);
    });
  };

  cuda::wait_for_earlier_kernels();
  float values[each] = {};
  sweep(tiling.reading, true, [&](int i, Index offset, float& /*place*/) { values[i] = call.from[offset]; });
  sweep(tiling.reading, true, [&](int i, Index /*offset*/, float& place) { place = values[i]; });
  __syncthreads();
  sweep(tiling.writing, false, [&](int /*i*/, Index offset, const float& place) { call.to[offset] = place; });
}

Tiling tiling_for(const TransposeCall& call) {
  if (lesser_of(call.rows, call.columns) > cuda::warp_size) {
    constexpr int side = 64;
    return {side, side, side + 1, {FastDivisor(side), 0, side / each}, {FastDivisor(side), side / each, 0}};
  }
  const auto shorter = static_cast<int>(lesser_of(call.rows, call.columns));
  const int width = shorter > 16 ? 16 : cuda::warp_size * static_cast<int>(greater_of(1, 8 / shorter));
  if (call.rows == shorter)
    return {shorter, width * each, shorter | 1, {FastDivisor(shorter), 0, width}, {FastDivisor(width), 0, width}};
  const int pitch = (width * each) + static_cast<int>(ceil_div(cuda::warp_size, shorter));
  return {width * each, shorter, pitch, {FastDivisor(width), width, 0}, {FastDivisor(shorter), width, 0}};
}

}  // namespace

void launch(const Queue& queue, const TransposeCall& call) {
  const Tiling tiling = tiling_for(call);
  const Index across = ceil_div(call.columns, tiling.columns);
  const Index down = ceil_div(call.rows, tiling.rows);
  Launch{queue, "transposing", across * down * call.batches.size, dim3(tiling.rows * tiling.columns / each),
         sizeof(float) * tiling.pitch * tiling.columns}(transpose_kernel, call, tiling, FastDivisor(across),
                                                        FastDivisor(down));
}

}  // namespace libgpu::tensor::gpu
