// Batch norm. A block sums over its part of a channel and then writes that part. Where a channel has several parts,
// those are two launches, which go through the images in opposite directions so that the second begins in the cache.
#include "libgpu/tensor/cuda/rows.cuh"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;
/// The values of each array that a thread has in flight.
constexpr int depth = 16;
constexpr int tile = threads * depth;

struct Plan {
  FastDivisor channels;
  FastDivisor length;
  int count;  ///< The values in a channel.
  int part_length;
  int parts;         ///< At most one for each thread.
  float2* partials;  ///< [channels, parts]
  bool sums;
  bool writes;

  [[nodiscard]] __device__ int count_of(int part) const { return min(part_length, count - (part * part_length)); }
};

/// A block's part of a channel.
template <int Width>
class Part {
 public:
  using Values = float[depth];

  __device__ Part(const NormCall& call, const Plan& plan) : plan_(plan), gap_((call.groups - 1) * call.length) {
    const auto [part, group] = plan.channels.divide(plan.writes ? blockIdx.x : gridDim.x - 1 - blockIdx.x);
    number = static_cast<int>(part);
    channel = group;
    start_ = channel * call.length;
    end_ = (number * plan.part_length) + plan.count_of(number);
  }

  /// Calls visit() for each tile of the part, which the other members then refer to.
  template <class Visit>
  __device__ void for_tiles(const Visit& visit) {
    for (first_ = (number * plan_.part_length) + static_cast<int>(threadIdx.x * Width); first_ < end_; first_ += tile)
      visit();
  }
  [[nodiscard]] __device__ bool has(int i) const { return first_ + (i / Width * Width * threads) < end_; }
  __device__ void read(Values& values, const float* array) const {
    unrolled<depth>([&](int i) { values[i] = 0; });
    unrolled<depth, Width>([&](int i) {
      if (has(i)) load<Width>(values + i, array + offset_of(i));
    });
  }
  __device__ void write(float* array, const Values& values) const {
    unrolled<depth, Width>([&](int i) {
      if (has(i)) store<Width>(array + offset_of(i), values + i);
    });
  }

  [[nodiscard]] __device__ float2& partial(int part) const { return plan_.partials[(channel * plan_.parts) + part]; }

  int number;
  Index channel;

 private:
  [[nodiscard]] __device__ Index offset_of(int i) const {
    const int place = first_ + (i * threads);
    return start_ + place + (plan_.length.narrow_quotient(place) * gap_);
  }

  const Plan& plan_;
  Index gap_;
  Index start_;
  int first_ = 0;
  int end_;
};

/// The forward pass of one channel. The backward pass repeats it exactly, to find what a ReLU let through.
struct Affine {
  __device__ Affine(const NormCall& call, Index channel, float its_mean, float variance)
      : mean(its_mean),
        scale(call.scale_for(variance)),
        factor(scale * call.weights[channel]),
        bias(call.bias == nullptr ? 0 : call.bias[channel]) {}
  __device__ float operator()(float x) const { return fmaf(x - mean, factor, bias); }

  float mean;
  float scale;
  float factor;
  float bias;
};

/// Each thread has the mean of `count` values and the sum of their squared deviations. They are merged by the formula
/// of Chan, Golub and LeVeque, which has no cancellation.
__device__ float2 merged(Team& team, float2 own, int count, int count_of_all) {
  const auto weight = static_cast<float>(count);
  const float mean = team.sum(weight * own.x) / static_cast<float>(count_of_all);
  return {mean, team.sum(own.y + (weight * (own.x - mean) * (own.x - mean)))};
}

template <int Width>
__global__ void __launch_bounds__(threads, 4)
    forward_kernel(const __grid_constant__ NormCall call, const __grid_constant__ Plan plan) {
  Part<Width> part(call, plan);
  const int thread = static_cast<int>(threadIdx.x);
  Team team;
  float x[depth];
  float2 moments{};
  int count = 0;
  cuda::wait_for_earlier_kernels();
  if (plan.sums) {
    // A thread measures its few values from the first of them.
    float origin = 0;
    part.for_tiles([&] {
      part.read(x, call.input);
      if (count == 0) origin = x[0];
      unrolled<depth>([&](int i) {
        const float deviation = part.has(i) ? x[i] - origin : 0;
        moments.x += deviation;
        moments.y += deviation * deviation;
        count += part.has(i) ? 1 : 0;
      });
    });
    const float shift = moments.x / static_cast<float>(max(count, 1));
    const float squares = moments.y - (moments.x * shift);
    moments = {origin + shift, squares < 0 ? 0 : squares};
  } else if (thread < plan.parts) {
    moments = part.partial(thread);
    count = plan.count_of(thread);
  }
  moments = merged(team, moments, count, plan.sums ? plan.count_of(part.number) : plan.count);
  if (!plan.writes) {
    if (thread == 0) part.partial(part.number) = moments;
    return;
  }

  const float variance = moments.y / static_cast<float>(plan.count);
  if (thread == 0 && part.number == 0) call.set_statistics(part.channel, moments.x, variance);
  const Affine affine(call, part.channel, moments.x, variance);
  part.for_tiles([&] {
    float addend[depth] = {};
    part.read(x, call.input);
    if (call.result_addend != nullptr) part.read(addend, call.result_addend);
    unrolled<depth>([&](int i) {
      x[i] = affine(x[i]) + addend[i];
      if (call.rectified && x[i] <= 0) x[i] = 0;
    });
    part.write(call.result, x);
  });
}

template <int Width>
__global__ void __launch_bounds__(threads, 3)
    backward_kernel(const __grid_constant__ NormCall call, const __grid_constant__ Plan plan) {
  Part<Width> part(call, plan);
  const int thread = static_cast<int>(threadIdx.x);
  cuda::wait_for_earlier_kernels();
  const Affine affine(call, part.channel, call.means[part.channel], call.variances[part.channel]);
  float normal[depth];
  float g[depth];
  const auto read = [&] {
    part.read(normal, call.input);
    part.read(g, call.gradient);
    unrolled<depth>([&](int i) {
      if (call.rectified && affine(normal[i]) <= 0) g[i] = 0;
      normal[i] = (normal[i] - affine.mean) * affine.scale;
    });
  };

  // These are the gradients of the weight and of the bias.
  float2 sums{};
  if (plan.sums) {
    part.for_tiles([&] {
      read();
      unrolled<depth>([&](int i) {
        sums.x += g[i] * normal[i];
        sums.y += g[i];
      });
    });
  } else if (thread < plan.parts) {
    sums = part.partial(thread);
  }
  Team team;
  sums.x = team.sum(sums.x);
  sums.y = team.sum(sums.y);
  if (!plan.writes) {
    if (thread == 0) part.partial(part.number) = sums;
    return;
  }

  if (thread == 0 && part.number == 0) {
    call.parameter_gradients[part.channel] = sums.x;
    call.parameter_gradients[call.groups + part.channel] = sums.y;
  }
  const float slope = sums.x / static_cast<float>(plan.count);
  const float level = sums.y / static_cast<float>(plan.count);
  part.for_tiles([&] {
    read();
    unrolled<depth>([&](int i) { g[i] = affine.factor * (g[i] - level - (normal[i] * slope)); });
    part.write(call.result, g);
  });
}

}  // namespace

void launch_batch_norm(const Queue& queue, const NormCall& call) {
  constexpr Index most_tiles_in_one_launch = 4;
  constexpr Index wanted_blocks_per_processor = 32;
  const Index count = call.runs * call.length;
  const Index tiles = ceil_div(count, tile);
  const Index wanted =
      tiles <= most_tiles_in_one_launch
          ? 1
          : lesser_of(greater_of(ceil_div(wanted_blocks_per_processor * queue.processors, call.groups), tiles / 64),
                      threads);
  const Index part_length = ceil_div(tiles, wanted) * tile;
  const Index parts = ceil_div(count, part_length);
  const Buffer<float2> partials(queue.pool, parts > 1 ? call.groups * parts : 0, "partial results");
  const bool in_vectors = call.length % 4 == 0 && has_aligned_arrays(call);
  const auto kernel = call.gradient == nullptr ? (in_vectors ? forward_kernel<4> : forward_kernel<1>)
                                               : (in_vectors ? backward_kernel<4> : backward_kernel<1>);
  const auto pass = [&](bool sums, bool writes) {
    Launch{queue, "normalising channels", call.groups * parts, threads}(
        kernel, call,
        {FastDivisor(call.groups), FastDivisor(call.length), static_cast<int>(count), static_cast<int>(part_length),
         static_cast<int>(parts), partials.data(), sums, writes});
  };
  pass(true, parts == 1);
  if (parts > 1) pass(false, true);
}

}  // namespace libgpu::tensor::gpu
