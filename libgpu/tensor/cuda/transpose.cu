// A tiled transpose through shared memory, so that both the reads and the writes of a warp are coalesced. Where one
// axis is short, a tile spans all of it and is so much the longer on the other.
#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/vectors.cuh"

namespace libgpu::tensor::gpu {
namespace {

constexpr int side = 64;
constexpr int threads = 256;
constexpr int each = side * side / threads;

struct Tiling {
  FastDivisor rows;  ///< Of a tile.
  FastDivisor columns;
  int pitch;  ///< Between a tile's columns in shared memory. It spreads a warp over the banks in both directions.
  FastDivisor across;  ///< The tiles of a matrix.
  FastDivisor down;
};

template <bool Square>
__global__ void __launch_bounds__(threads)
    transpose_kernel(const __grid_constant__ TransposeCall call, const __grid_constant__ Tiling tiling) {
  float* tile = shared_floats();
  const int tile_rows = Square ? side : static_cast<int>(tiling.rows.divisor());
  const int tile_columns = Square ? side : static_cast<int>(tiling.columns.divisor());
  const int pitch = Square ? side + 1 : tiling.pitch;
  const auto [above, tile_column] = tiling.across.divide(blockIdx.x);
  const auto [batch, tile_row] = tiling.down.divide(above);
  const Loop::Offsets at = call.batches.locate(batch);
  const Index top = tile_row * tile_rows;
  const Index left = tile_column * tile_columns;
  const auto rows = static_cast<int>(lesser_of(tile_rows, call.rows - top));
  const auto columns = static_cast<int>(lesser_of(tile_columns, call.columns - left));

  // Calls visit(i, row, column) for the thread's elements, with neighbouring threads down a column or along a row.
  const auto for_elements = [&](bool down, const auto& visit) {
    const int thread = static_cast<int>(threadIdx.x);
    unrolled<each>([&](int i) {
      const int place = thread + (i * threads);
      const int line = Square ? (thread / side) + (i * threads / side)
                              : (down ? tiling.rows : tiling.columns).narrow_quotient(place);
      const int along = Square ? thread % side : place - (line * (down ? tile_rows : tile_columns));
      const int row = down ? along : line;
      const int column = down ? line : along;
      if (row < rows && column < columns) visit(i, row, column);
    });
  };

  cuda::wait_for_earlier_kernels();
  const float* from = call.from + at.of[1] + (left * call.from_stride) + top;
  float values[each] = {};
  for_elements(true, [&](int i, int row, int column) { values[i] = from[(column * call.from_stride) + row]; });
  for_elements(true, [&](int i, int row, int column) { tile[(column * pitch) + row] = values[i]; });
  __syncthreads();
  float* to = call.to + at.of[0] + (top * call.to_stride) + left;
  for_elements(false, [&](int /*i*/, int row, int column) {
    to[(row * call.to_stride) + column] = tile[(column * pitch) + row];
  });
}

}  // namespace

void launch(const Queue& queue, const TransposeCall& call) {
  const Index shorter = lesser_of(call.rows, call.columns);
  const bool square = shorter > side * 3 / 4;
  const Index longer = Index{side} * side / shorter / cuda::warp_size * cuda::warp_size;
  const Index rows = square ? side : (call.rows == shorter ? shorter : longer);
  const Index columns = square ? side : (call.rows == shorter ? longer : shorter);
  const auto pitch = static_cast<int>(columns < cuda::warp_size ? rows + ceil_div(cuda::warp_size, columns) : rows | 1);
  const Tiling tiling{FastDivisor(rows), FastDivisor(columns), pitch, FastDivisor(ceil_div(call.columns, columns)),
                      FastDivisor(ceil_div(call.rows, rows))};
  Launch{queue, "transposing", tiling.across.divisor() * tiling.down.divisor() * call.batches.size, threads,
         sizeof(float) * pitch * columns}(square ? transpose_kernel<true> : transpose_kernel<false>, call, tiling);
}

}  // namespace libgpu::tensor::gpu
