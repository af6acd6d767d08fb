// The kernels for the tasks, whose code both backends share. In general each position gets a thread. The busiest tasks
// give a thread several, and issue all their loads before the first store.
#include "libgpu/tensor/cuda/launch.cuh"
#include "libgpu/tensor/cuda/task_launcher.hpp"
#include "libgpu/tensor/cuda/vectors.cuh"

namespace libgpu::tensor::gpu {
namespace {

constexpr auto purpose = "running a tensor operation";
constexpr int threads = 256;
constexpr int depth = 8;

template <class Each>
__global__ void __launch_bounds__(threads) task_kernel(const __grid_constant__ Each task) {
  cuda::wait_for_earlier_kernels();
  if (cuda::thread_index() < task.count) perform(task, cuda::thread_index());
}

/// A lane's share of a piece of the loop's innermost axis, which one warp takes.
struct Line {
  static constexpr int piece = depth * cuda::warp_size;
  static constexpr int shortest = 2 * cuda::warp_size;

  Offsets first;
  const Index* steps;
  int left;  ///< The positions from the lane's first to the end of the piece.

  template <class Read, class Write>
  __device__ void move(const Read& read, const Write& write) const {
    const auto at = [&](int i) {
      Offsets offsets = first;
      unrolled<Loop::operands>([&](int operand) { offsets.of[operand] += i * cuda::warp_size * steps[operand]; });
      return offsets;
    };
    decltype(read(first)) values[depth] = {};
    unrolled<depth>([&](int i) {
      if (i * cuda::warp_size < left) values[i] = read(at(i));
    });
    unrolled<depth>([&](int i) {
      if (i * cuda::warp_size < left) write(at(i), values[i]);
    });
  }
};

__device__ void run_line(const Gather<float>& task, const Line& line) {
  const Index index = task.indices.at(line.first.of[2]);
  line.move([&](const Offsets& at) { return task.picked(at, index); },
            [&](const Offsets& at, float value) { task.selected[at.of[0]] = value; });
}

__device__ void run_line(const Scatter<float>& task, const Line& line) {
  const Index index = task.indices.at(line.first.of[2]);
  line.move([&](const Offsets& at) { return task.values[at.of[3]]; },
            [&](const Offsets& at, float value) { task.put(at, index, value); });
}

__device__ void run_line(const LabelLossGradient& task, const Line& line) {
  const Labelled::Row row = task.row_at(line.first);
  line.move([&](const Offsets& at) { return task.rows.log_probabilities[at.of[0]]; },
            [&](const Offsets& at, float logarithm) { task.write(at, row, logarithm); });
}

__device__ void run_line(const Compare<float>& task, const Line& line) {
  line.move([&](const Offsets& at) { return float2{task.a[at.of[1]], task.b[at.of[2]]}; },
            [&](const Offsets& at, float2 both) { task.write(at, both.x, both.y); });
}

__device__ void run_line(const Choose<float>& task, const Line& line) {
  line.move([&](const Offsets& at) { return task.read(at); },
            [&](const Offsets& at, const auto& candidates) { task.write(at, candidates); });
}

template <class Each>
concept HasLines = requires(const Each& task, const Line& line) { run_line(task, line); };

/// Whether what run_line looks up once is the same all along a line.
template <class Each>
bool suits_lines(const Each& task) {
  if (std::is_base_of_v<Selection, Each> && task.loop.strides[0][2] != 0) return false;
  if (std::is_same_v<LabelLossGradient, Each> && task.loop.strides[0][1] != 0) return false;
  return task.loop.lengths[0] >= Line::shortest;
}

template <class Each>
__global__ void __launch_bounds__(threads) lines_kernel(const __grid_constant__ Each task, FastDivisor pieces) {
  const Index length = task.loop.lengths[0];
  const auto [line, piece] = pieces.divide(cuda::thread_index() / cuda::warp_size);
  const Index column = (piece * Line::piece) + (threadIdx.x % cuda::warp_size);
  if (line * length >= task.count || column >= length) return;
  const Offsets first = task.loop.locate((line * length) + column);
  cuda::wait_for_earlier_kernels();
  run_line(task, {first, task.loop.strides[0], static_cast<int>(lesser_of(length - column, Line::piece))});
}

__global__ void __launch_bounds__(threads) dropout_kernel(const __grid_constant__ Dropout task) {
  const Index first = (Index{blockIdx.x} * depth * threads) + threadIdx.x;
  cuda::wait_for_earlier_kernels();
  float values[depth];
  unrolled<depth>([&](int i) { values[i] = task.thinned(lesser_of(first + (i * threads), task.count - 1)); });
  unrolled<depth>([&](int i) {
    if (first + (i * threads) < task.count) task.to[first + (i * threads)] = values[i];
  });
}

/// A thread takes one place in `depth` slices of the loop's outermost axis, which share their row of the matrix.
__global__ void __launch_bounds__(threads) resample_kernel(const __grid_constant__ Resample task, FastDivisor slice) {
  const Index* steps = task.loop.strides[task.loop.rank - 1];
  const auto [group, place] = slice.divide(cuda::thread_index());
  const Index left = task.loop.lengths[task.loop.rank - 1] - (group * depth);
  if (left <= 0) return;
  const Offsets at = task.loop.locate((group * depth * slice.divisor()) + place);
  cuda::wait_for_earlier_kernels();
  float sums[depth] = {};
  for (Index entry = task.starts[at.of[2]], end = task.starts[at.of[2] + 1]; entry < end; ++entry) {
    const float* from = task.from + at.of[1] + (task.sources[entry] * task.stride);
    const float weight = task.weights[entry];
    unrolled<depth>([&](int i) { sums[i] += weight * (i < left ? from[i * steps[1]] : 0); });
  }
  unrolled<depth>([&](int i) {
    if (i < left) task.to[at.of[0] + (i * steps[0])] = sums[i];
  });
}

/// A warp takes each piece of a contiguous line, with the scan of Hillis and Steele across its lanes.
__global__ void __launch_bounds__(threads) scan_kernel(const __grid_constant__ RunningSum<float> task) {
  const Index position = cuda::thread_index() / cuda::warp_size;
  if (position >= task.count) return;
  const int lane = static_cast<int>(threadIdx.x) % cuda::warp_size;
  const Offsets at = task.loop.locate(position);
  const Index used = task.length_of_piece(at);
  cuda::wait_for_earlier_kernels();
  double total = task.total_before(at);
  for (Index done = 0; done < used; done += Line::piece) {
    const auto place = [&](int i) { return done + (i * cuda::warp_size) + lane; };
    float values[depth];
    unrolled<depth>(
        [&](int i) { values[i] = place(i) < used ? task.from[at.of[1] + (place(i) * task.from_stride)] : 0; });
    unrolled<depth>([&](int i) {
      double sum = values[i];
      for (int step = 1; step < cuda::warp_size; step *= 2) {
        const double lower = __shfl_up_sync(cuda::whole_warp, sum, step);
        if (lane >= step) sum += lower;
      }
      if (task.to != nullptr && place(i) < used)
        task.to[at.of[0] + (place(i) * task.to_stride)] = static_cast<float>(total + sum);
      total += __shfl_sync(cuda::whole_warp, sum, cuda::warp_size - 1);
    });
  }
  if (task.to == nullptr && lane == 0) task.totals[at.of[3]] = total;
}

template <class Each>
void launch_task(const Queue& queue, const Each& task) {
  if constexpr (HasLines<Each>) {
    if (suits_lines(task)) {
      const Index pieces = ceil_div(task.loop.lengths[0], Line::piece);
      const Index warps = task.count / task.loop.lengths[0] * pieces;
      return Launch{queue, purpose, ceil_div(warps, threads / cuda::warp_size), threads}(lines_kernel<Each>, task,
                                                                                         FastDivisor(pieces));
    }
  } else if constexpr (std::is_same_v<Each, MaxPool>) {
    if (task.y.window > 0 && greater_of(task.y.window, task.x.window) <= small_pooling_window)
      return launch_small_windows(queue, task);
  } else if constexpr (std::is_same_v<Each, Resample>) {
    if (task.loop.strides[task.loop.rank - 1][2] == 0 && task.loop.rank > 1) {
      const Index slices = task.loop.lengths[task.loop.rank - 1];
      return Launch{queue, purpose, ceil_div(task.count / slices * ceil_div(slices, depth), threads), threads}(
          resample_kernel, task, FastDivisor(task.count / slices));
    }
  } else if constexpr (std::is_same_v<Each, RunningSum<float>>) {
    if (task.length >= cuda::warp_size && (task.from_stride == 1 || task.from_stride == -1))
      return Launch{queue, purpose, ceil_div(task.count, threads / cuda::warp_size), threads}(scan_kernel, task);
  }
  Launch{queue, purpose, ceil_div(task.count, threads), threads}(task_kernel<Each>, task);
}

void launch_task(const Queue& queue, const Dropout& task) {
  Launch{queue, purpose, ceil_div(task.count, Index{depth} * threads), threads}(dropout_kernel, task);
}

void launch_task(const Queue& queue, const MaxPoolGradient& task) { launch(queue, task); }

}  // namespace

void launch(const Queue& queue, const Task& task) {
  std::visit([&](const auto& each) { launch_task(queue, each); }, task);
}

}  // namespace libgpu::tensor::gpu
