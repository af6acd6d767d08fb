// Convolution by a loop over each window, which suits depthwise ones. A thread has the same pixel of several images,
// which share its weights and its tests of bounds.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/tensor/cuda/convolution/convolution.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;
constexpr int own_images = 8;
constexpr int own_taps = 9;

/// Where a tap of a pixel's window lies along one axis, or a negative number.
struct Reach {
  WindowAxis axis;
  FastDivisor stride{axis.stride};

  [[nodiscard]] __device__ int in_input(int position, int tap) const {
    const int place = (position * axis.stride) - axis.padding + (tap * axis.dilation);
    return place < axis.length ? place : -1;
  }
  [[nodiscard]] __device__ int in_output(int place, int tap) const {
    const int start = place + axis.padding - (tap * axis.dilation);
    const int position = stride.narrow_quotient(max(start, 0));
    return position * axis.stride == start && position < axis.positions ? position : -1;
  }
};

struct Direct {
  ConvolveCall call;
  Reach y;
  Reach x;
  FastDivisor image;  ///< These four number what the threads have.
  FastDivisor plane;
  FastDivisor row;
  FastDivisor group;
};

template <bool Backwards>
__global__ void __launch_bounds__(threads) windows_kernel(const __grid_constant__ Direct job) {
  const Convolution& c = job.call.shape;
  const auto [bundle, place] = job.image.divide(cuda::thread_index());
  const auto images = static_cast<int>(min(c.images - (bundle * own_images), Index{own_images}));
  if (images <= 0) return;
  const int made = job.plane.narrow_quotient(static_cast<int>(place));
  const auto pixel = static_cast<int>(place - (made * job.plane.divisor()));
  const int y = job.row.narrow_quotient(pixel);
  const int x = pixel - (y * static_cast<int>(job.row.divisor()));
  const int group = job.group.narrow_quotient(made);
  const int channels = c.channels / c.groups;
  const int read = Backwards ? c.filters / c.groups : channels;
  const int area = Backwards ? c.pixels_out() : c.pixels_in();
  const Index image = Index{read} * c.groups * area;
  const float* source = (Backwards ? job.call.output : job.call.input) + (bundle * own_images * image);
  const float* weights =
      job.call.weights + ((Backwards ? (group * (read - 1) * channels) + made : made * channels) * c.taps());

  float sums[own_images] = {};
  for (int plane = 0; plane < read; ++plane, weights += (Backwards ? channels : 1) * c.taps()) {
    for (int down = 0; down < c.y.window; ++down) {
      const int row = Backwards ? job.y.in_output(y, down) : job.y.in_input(y, down);
      if (row < 0) continue;
      const int start = (((group * read) + plane) * area) + (row * (Backwards ? c.x.positions : c.x.length));
      for (int across = 0; across < c.x.window; ++across) {
        const int column = Backwards ? job.x.in_output(x, across) : job.x.in_input(x, across);
        if (column < 0) continue;
        const float weight = __ldg(weights + (down * c.x.window) + across);
        const float* from = source + (start + column);
#pragma unroll
        for (int i = 0; i < own_images; ++i, from += image) sums[i] += (i < images ? __ldg(from) : 0) * weight;
      }
    }
  }
  const float bias = job.call.bias == nullptr ? 0 : __ldg(job.call.bias + made);
#pragma unroll
  for (int i = 0; i < own_images; ++i) {
    if (i < images) job.call.result[(((bundle * own_images) + i) * job.image.divisor()) + place] = sums[i] + bias;
  }
}

/// A block has a few taps of one filter and channel, and one part of the output's pixels.
__global__ void __launch_bounds__(threads) taps_kernel(const __grid_constant__ Direct job) {
  const Convolution& c = job.call.shape;
  const int channels = c.channels / c.groups;
  const int runs = (c.taps() + own_taps - 1) / own_taps;
  const auto window = static_cast<int>(blockIdx.x / runs);
  const int first_tap = static_cast<int>(blockIdx.x % runs) * own_taps;
  const int filter = window / channels;
  const int channel = (job.group.narrow_quotient(filter) * channels) + (window % channels);
  int2 taps[own_taps];
#pragma unroll
  for (int t = 0; t < own_taps; ++t) taps[t] = {(first_tap + t) % c.x.window, (first_tap + t) / c.x.window};

  float sums[own_taps] = {};
  const Index items = ceil_div(c.images, own_images) * c.pixels_out();
  for (Index item = (Index{blockIdx.y} * threads) + threadIdx.x; item < items; item += Index{gridDim.y} * threads) {
    const auto [bundle, pixel] = job.plane.divide(item);
    const int y = job.row.narrow_quotient(static_cast<int>(pixel));
    const int x = static_cast<int>(pixel) - (y * c.x.positions);
    int offsets[own_taps];
#pragma unroll
    for (int t = 0; t < own_taps; ++t) {
      const int row = taps[t].y < c.y.window ? job.y.in_input(y, taps[t].y) : -1;
      const int column = job.x.in_input(x, taps[t].x);
      offsets[t] = min(row, column) < 0 ? -1 : (row * c.x.length) + column;
    }
    const Index end = min(c.images, (bundle + 1) * own_images);
#pragma unroll 2
    for (Index image = bundle * own_images; image < end; ++image) {
      const float gradient = __ldg(job.call.output + (((image * c.filters) + filter) * c.pixels_out()) + pixel);
      const float* plane = job.call.input + (((image * c.channels) + channel) * c.pixels_in());
#pragma unroll
      for (int t = 0; t < own_taps; ++t) sums[t] += (offsets[t] < 0 ? 0 : __ldg(plane + offsets[t])) * gradient;
    }
  }

  __shared__ float of_warps[threads / cuda::warp_size][own_taps];
#pragma unroll
  for (int t = 0; t < own_taps; ++t) {
    const float sum = cuda::sum_lanes(sums[t]);
    if (threadIdx.x % cuda::warp_size == 0) of_warps[threadIdx.x / cuda::warp_size][t] = sum;
  }
  __syncthreads();
  const auto tap = static_cast<int>(threadIdx.x);
  if (tap >= min(own_taps, c.taps() - first_tap)) return;
  float total = 0;
  for (const auto& each : of_warps) total += each[tap];
  job.call.result[(blockIdx.y * c.weight_count()) + (Index{window} * c.taps()) + first_tap + tap] = total;
}

Index tap_runs(const Convolution& c) { return c.weight_count() / c.taps() * ceil_div(c.taps(), own_taps); }

}  // namespace

ConvolutionPlan plan_direct(const ConvolveCall& call, int processors) {
  const Convolution& c = call.shape;
  const Index bundles = ceil_div(c.images, own_images);
  const auto waves = [&](Index blocks) { return static_cast<double>(ceil_div(blocks, processors)); };
  constexpr double start = 3;
  if (call.pass == Pass::weight_gradient) {
    constexpr Index blocks_per_processor = 8;
    constexpr Index most_rounds = 64;  // Short sums stay accurate.
    constexpr Index most_parts = 2048;
    const Index rounds = ceil_div(bundles * c.pixels_out(), threads);
    const Index filling = lesser_of(ceil_div(processors * blocks_per_processor, tap_runs(c)), rounds);
    const Index parts = lesser_of(greater_of(filling, ceil_div(rounds, most_rounds)), most_parts);
    constexpr double per_block = 0.6;
    constexpr double per_round = 0.75;
    const double block = per_block + (per_round * static_cast<double>(ceil_div(rounds, parts)));
    return {(start * (parts > 1 ? 3 : 2)) + (waves(tap_runs(c) * parts) * block), parts};
  }
  const bool back = call.pass == Pass::input_gradient;
  const Index made = back ? Index{c.channels} * c.pixels_in() : Index{c.filters} * c.pixels_out();
  const int read = (back ? c.filters : c.channels) / c.groups;
  const double terms = static_cast<double>(read) * c.taps();
  constexpr double per_term = 0.06;
  constexpr double latency = 4;  // In waves.
  return {start + (per_term * (terms + 3) * (latency + waves(ceil_div(bundles * made, threads))))};
}

void launch_direct(const ConvolveCall& call, Index parts, cudaStream_t stream) {
  const Convolution& c = call.shape;
  const bool back = call.pass == Pass::input_gradient;
  const int planes = back ? c.channels : c.filters;
  const int pixels = back ? c.pixels_in() : c.pixels_out();
  const Direct job{call,
                   {c.y},
                   {c.x},
                   FastDivisor(Index{planes} * pixels),
                   FastDivisor(pixels),
                   FastDivisor(back ? c.x.length : c.x.positions),
                   FastDivisor(planes / c.groups)};
  if (call.pass == Pass::weight_gradient) {
    taps_kernel<<<dim3(tap_runs(c), parts), threads, 0, stream>>>(job);
  } else {
    const Index blocks = ceil_div(ceil_div(c.images, own_images) * job.image.divisor(), threads);
    (back ? windows_kernel<true> : windows_kernel<false>)<<<blocks, threads, 0, stream>>>(job);
  }
  cuda::check_launch("convolving");
}

}  // namespace libgpu::tensor::gpu
