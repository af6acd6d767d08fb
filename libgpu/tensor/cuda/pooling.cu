// Max pooling with small windows, and the gradient of any max pooling.
#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/task_launcher.hpp"
#include "libgpu/tensor/cuda/vectors.cuh"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;

/// A thread loads its whole window before it compares any of it.
__global__ void __launch_bounds__(threads)
    small_windows_kernel(const __grid_constant__ MaxPool task, FastDivisor outputs, FastDivisor width) {
  constexpr int side = small_pooling_window;
  const Index position = cuda::thread_index();
  if (position >= task.count) return;
  const auto [plane, place] = outputs.divide(position);
  const int row = width.narrow_quotient(static_cast<int>(place));
  const auto covered = [](const WindowAxis& axis, int at) {
    __builtin_assume(axis.window > 0);
    return covered_by(axis, at);
  };
  const Covered rows = covered(task.y, row);
  const Covered columns = covered(task.x, static_cast<int>(place) - (row * task.x.positions));
  const int corner = (rows.first * task.x.length) + columns.first;
  const float* window = task.from + (plane * task.y.length * task.x.length) + corner;
  const auto offset_of = [&](int i) { return (i / side * task.x.length) + (i % side); };
  cuda::wait_for_earlier_kernels();
  float values[side * side];
  unrolled<side * side>([&](int i) {
    values[i] =
        i / side < rows.last - rows.first && i % side < columns.last - columns.first ? window[offset_of(i)] : -INFINITY;
  });
  float most = -INFINITY;
  int winner = 0;
  unrolled<side * side>([&](int i) {
    if (!MaxPool::wins(values[i], most)) return;
    most = values[i];
    winner = offset_of(i);
  });
  task.to[position] = most;
  if (task.max_indices != nullptr) task.max_indices[position] = corner + winner;
}

constexpr int tile_size = 4096;

/// A tile is a contiguous part of the input: several planes, several rows of a plane, or a part of a row.
struct Tiling {
  int planes;
  int rows;
  int columns;
  FastDivisor across;  ///< The tiles of a plane.
  FastDivisor down;
};

/// The positions whose windows reach into this part of the input.
__device__ Covered reaching(const WindowAxis& axis, int first, int last) {
  if (axis.window == 0) {
    return {static_cast<int>(Index{first} * axis.positions / axis.length),
            static_cast<int>(ceil_div(Index{last} * axis.positions, axis.length))};
  }
  const int start = max(0, first + axis.padding - axis.window + axis.stride) / axis.stride;
  return {start, max(start, min(axis.positions, ((last - 1 + axis.padding) / axis.stride) + 1))};
}

/// A block adds up a tile of the input's gradient in shared memory, so that memory is written once and never read.
__global__ void __launch_bounds__(threads)
    gradient_kernel(const __grid_constant__ MaxPoolGradient task, const __grid_constant__ Tiling tiling) {
  constexpr int depth = 5;
  __shared__ float tile[tile_size];
  const int thread = static_cast<int>(threadIdx.x);
  const WindowAxis& y = task.y;
  const WindowAxis& x = task.x;
  const auto [above, tile_column] = tiling.across.divide(blockIdx.x);
  const auto [layer, tile_row] = tiling.down.divide(above);
  const Index first_plane = layer * tiling.planes;
  const int top = static_cast<int>(tile_row) * tiling.rows;
  const int left = static_cast<int>(tile_column) * tiling.columns;
  const int planes = static_cast<int>(lesser_of(tiling.planes, task.count - first_plane));
  const int rows = min(tiling.rows, y.length - top);
  const int columns = min(tiling.columns, x.length - left);
  const int size = planes * rows * columns;
  const int corner = (top * x.length) + left;
  unrolled<tile_size, threads>([&](int at) { tile[at + thread] = 0; });
  __syncthreads();

  // The outputs that may belong to the tile are a contiguous run in each plane, or else in each row.
  const Covered down = reaching(y, top, top + rows);
  const Covered across = columns == x.length ? Covered{0, x.positions} : reaching(x, left, left + columns);
  const int runs = columns == x.length ? planes : down.last - down.first;
  const int run_length = (across.last - across.first) * (columns == x.length ? down.last - down.first : 1);
  const Index run_stride = Index{x.positions} * (columns == x.length ? y.positions : 1);
  const int target_stride = planes > 1 ? y.length * x.length : 0;
  const Index first_output = (((first_plane * y.positions) + down.first) * x.positions) + across.first;
  cuda::wait_for_earlier_kernels();
  for (int first = thread; first < runs * run_length; first += depth * threads) {
    int targets[depth];
    float amounts[depth];
    unrolled<depth>([&](int i) {
      const int at = min(first + (i * threads), (runs * run_length) - 1);
      const int run = runs == 1 ? 0 : at / run_length;
      const Index output = first_output + (run * run_stride) + (at - (run * run_length));
      targets[i] = task.max_indices[output] + (run * target_stride) - corner;
      amounts[i] = task.from[output];
    });
    unrolled<depth>([&](int i) {
      if (first + (i * threads) < runs * run_length && targets[i] >= 0 && targets[i] < size)
        atomicAdd(&tile[targets[i]], amounts[i]);
    });
  }
  __syncthreads();
  float* to = task.to + (first_plane * y.length * x.length) + corner + thread;
  unrolled<tile_size, threads>([&](int at) {
    if (at + thread < size) to[at] = tile[at + thread];
  });
}

}  // namespace

void launch_small_windows(const Queue& queue, const MaxPool& task) {
  Launch{queue, "pooling", ceil_div(task.count, threads), threads}(
      small_windows_kernel, task, FastDivisor(Index{task.y.positions} * task.x.positions),
      FastDivisor(task.x.positions));
}

void launch(const Queue& queue, const MaxPoolGradient& task) {
  const auto even_share = [](Index length, Index most) {
    return static_cast<int>(ceil_div(length, ceil_div(length, most)));
  };
  const int columns = even_share(task.x.length, tile_size);
  const int rows = columns < task.x.length ? 1 : even_share(task.y.length, tile_size / columns);
  const int planes = columns < task.x.length || rows < task.y.length ? 1 : tile_size / (rows * columns);
  const Tiling tiling{planes, rows, columns, FastDivisor(ceil_div(task.x.length, columns)),
                      FastDivisor(ceil_div(task.y.length, rows))};
  Launch{queue, "pooling", ceil_div(task.count, planes) * tiling.down.divisor() * tiling.across.divisor(), threads}(
      gradient_kernel, task, tiling);
}

}  // namespace libgpu::tensor::gpu
