// Softmax. A row that fits on the chip is read once. Any other line is read twice, by the online softmax of Milakov and
// Gimelshein (2018), and the second reading goes backwards, so that it begins with what is still in the cache.
#include "libgpu/tensor/cuda/rows.cuh"

namespace libgpu::tensor::gpu {
namespace {

constexpr auto purpose = "taking a softmax";

/// Turns the values of a line into its results in two steps, the second of which needs the sum of the powers. The
/// maximum ignores a NaN, but that sum propagates it.
struct Normaliser {
  bool logarithm;
  float most;
  float total = 0;

  __device__ float shifted(float value) {
    const float power = expf(value - most);
    total += power;
    return logarithm ? value - most : power;
  }
  [[nodiscard]] __device__ auto finisher() const {
    return [factor = logarithm ? 1 : 1 / total, shift = logarithm ? -logf(total) : 0](float value) {
      return fmaf(value, factor, shift);
    };
  }
};

__global__ void __launch_bounds__(ShortRows::threads) short_rows_kernel(SoftmaxCall call, ShortRows rows) {
  cuda::wait_for_earlier_kernels();
  rows.read(call.from);
  rows.for_each([&](Index /*row*/, float* values) {
    const auto length = static_cast<int>(call.length);
    Normaliser row{call.logarithm, -INFINITY};
    for (int i = 0; i < length; ++i) row.most = fmaxf(row.most, values[i]);
    for (int i = 0; i < length; ++i) values[i] = row.shifted(values[i]);
    const auto finish = row.finisher();
    for (int i = 0; i < length; ++i) values[i] = finish(values[i]);
  });
  rows.write(call.to);
}

template <int Count, int Width>
__global__ void __launch_bounds__(1024) rows_kernel(SoftmaxCall call) {
  const Index number = (Index{blockIdx.x} * blockDim.y) + threadIdx.y;
  const int length = number < call.rows ? static_cast<int>(call.length) : 0;
  cuda::wait_for_earlier_kernels();
  auto part = RowPart<Count, Width>::of(call.from + (number * call.length), length, -INFINITY);
  Team team;
  Normaliser row{call.logarithm, -INFINITY};
  unrolled<Count>([&](int i) { row.most = fmaxf(row.most, part[i]); });
  row.most = team.max(row.most);
  unrolled<Count>([&](int i) { part[i] = row.shifted(part[i]); });
  row.total = team.sum(row.total);
  const auto finish = row.finisher();
  unrolled<Count>([&](int i) { part[i] = finish(part[i]); });
  part.write(call.to + (number * call.length), length);
}

/// The maximum of some values, and the sum of their exponentials relative to it.
struct Summary {
  float most;
  float total;

  /// What to subtract from a value. Where all so far are minus infinity, their sum stays 0.
  [[nodiscard]] __device__ float origin() const { return most == -INFINITY ? 0 : most; }
  __device__ void raise(float value) {
    const float before = most;
    most = fmaxf(most, value);
    total *= expf(before - origin());
  }
  __device__ void add(Summary other) {
    raise(other.most);
    total += other.total * expf(other.most - origin());
  }
};

constexpr int line_threads = 512;
constexpr int depth = 16;

/// A block's threads span neighbouring lines (x) and places on them (y). Lines may be cut into parts, and then one
/// launch summarises those and a second writes the results.
struct LinePlan {
  Index lines;
  FastDivisor inner;
  FastDivisor parts;
  Index part_length;
  Summary* summaries;  ///< [parts, lines]
  bool summarises;
  bool writes;
};

/// Combines the summaries along y, and gives each thread the result.
__device__ Summary of_block(Summary own) {
  __shared__ Summary shared[line_threads];
  const unsigned thread = (threadIdx.y * blockDim.x) + threadIdx.x;
  if (blockDim.y == 1) return own;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) shared[thread] = own;
    __syncthreads();
    if (threadIdx.y < half) own.add(shared[thread + (half * blockDim.x)]);
  }
  if (threadIdx.y == 0) shared[thread] = own;
  __syncthreads();
  return shared[threadIdx.x];
}

template <bool Rows>
__global__ void __launch_bounds__(line_threads, 2) lines_kernel(SoftmaxCall call, LinePlan plan) {
  const auto [band, part] = plan.parts.divide(plan.summarises ? blockIdx.x : gridDim.x - 1 - blockIdx.x);
  const Index line = (band * blockDim.x) + threadIdx.x;
  const bool real = line < plan.lines;
  const auto [outer, column] = plan.inner.divide(line);
  const int team = Rows ? line_threads : static_cast<int>(blockDim.y);
  const Index step = Rows ? line_threads : team * call.inner;
  const Index first = (part * plan.part_length) + threadIdx.y;
  const Index start = (((outer * call.length) + first) * call.inner) + column;
  const Index end = lesser_of(call.length, (part + 1) * plan.part_length);
  const int count = real && first < end ? static_cast<int>((end - first - 1) >> (__ffs(team) - 1)) + 1 : 0;
  const auto read = [&](float (&values)[depth], int done) {
    const float* from = call.from + start + (done * step);
    unrolled<depth>([&](int i) { values[i] = i < count - done ? from[i * step] : -INFINITY; });
  };
  cuda::wait_for_earlier_kernels();

  Summary summary{-INFINITY, 0};
  float values[depth];
  if (plan.summarises) {
    for (int done = 0; done < count; done += depth) {
      read(values, done);
      float most = -INFINITY;
      unrolled<depth>([&](int i) { most = fmaxf(most, values[i]); });
      summary.raise(most);
      float total = 0;
      unrolled<depth>([&](int i) { total += expf(values[i] - summary.origin()); });
      summary.total += total;
    }
  } else if (real) {
    for (Index other = threadIdx.y; other < plan.parts.divisor(); other += team)
      summary.add(plan.summaries[(other * plan.lines) + line]);
  }
  summary = of_block(summary);
  if (!plan.writes) {
    if (real && threadIdx.y == 0) plan.summaries[(part * plan.lines) + line] = summary;
    return;
  }

  Normaliser normaliser{call.logarithm, summary.most, summary.total};
  const auto finish = normaliser.finisher();
  for (int done = (count - 1) & -depth; done >= 0; done -= depth) {
    read(values, done);
    float* to = call.to + start + (done * step);
    unrolled<depth>([&](int i) {
      if (i < count - done) to[i * step] = finish(normaliser.shifted(values[i]));
    });
  }
}

void launch_lines(const Queue& queue, const SoftmaxCall& call) {
  const int widest = lanes_for(call.inner, cuda::warp_size);
  const int team = call.inner == 1 ? line_threads : lanes_for(ceil_div(call.length, 2 * depth), line_threads / widest);
  const dim3 block(line_threads / team, team);
  const Index lines = call.rows * call.inner;
  const Index bands = ceil_div(lines, block.x);
  // Lines stay whole if there are enough of them for several waves of blocks.
  const Index wanted = bands >= Index{6} * queue.processors ? 1 : ceil_div(Index{8} * queue.processors, bands);
  const Index part_length = round_up(ceil_div(call.length, wanted), Index{team} * depth);
  const Index parts = ceil_div(call.length, part_length);
  const Buffer<Summary> summaries(queue.pool, parts > 1 ? parts * lines : 0, "partial results");
  const auto pass = [&](bool summarises, bool writes) {
    Launch{queue, purpose, bands * parts, block}(
        call.inner == 1 ? lines_kernel<true> : lines_kernel<false>, call,
        {lines, FastDivisor(call.inner), FastDivisor(parts), part_length, summaries.data(), summarises, writes});
  };
  pass(true, parts == 1);
  if (parts > 1) pass(false, true);
}

}  // namespace

void launch(const Queue& queue, const SoftmaxCall& call) {
  constexpr int most_in_a_thread = 32;
  if (call.inner > 1 || call.length > 1024 * most_in_a_thread) return launch_lines(queue, call);
  if (call.length <= ShortRows::longest) {
    const ShortRows rows(call.rows, call.length);
    return rows.launch(queue, purpose)(short_rows_kernel, call, rows);
  }
  with_row_parts<most_in_a_thread>(call.length, is_aligned(call.from) && is_aligned(call.to),
                                   [&]<int Count, int Width>(RowPart<Count, Width>, dim3 block) {
                                     Launch{queue, purpose, ceil_div(call.rows, block.y), block}(
                                         rows_kernel<Count, Width>, call);
                                   });
}

}  // namespace libgpu::tensor::gpu
