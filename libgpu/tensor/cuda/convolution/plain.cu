// Convolution and its gradients as implicit GEMMs in plain float32: the im2col matrix is gathered as it is needed, and
// never stored. A tap is one position of the window.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/tile_product.cuh"
#include "libgpu/tensor/cuda/convolution/convolution.hpp"

namespace libgpu::tensor::gpu {
namespace {

using cuda::product_threads, cuda::stage_depth, cuda::Staged, cuda::TileProduct;

/// A row index so negative that no offset brings it inside an image. It marks a tap that reads as zero.
constexpr int nowhere = -(1 << 30);

/// A place in a stack of planes.
struct Place {
  Index plane;
  int within;
  int y;
  int x;
};

/// Numbers the places of planes of one size: the pixels of images, or the taps of channels.
struct Planes {
  Planes(int height, int width) : area(Index{height} * width), row(width) {}

  [[nodiscard]] __device__ Place operator[](Index number) const {
    const auto [plane, within] = area.divide(number);
    const auto [y, x] = row.divide(within);
    return {plane, static_cast<int>(within), static_cast<int>(y), static_cast<int>(x)};
  }

  FastDivisor area;
  FastDivisor row;
};

__device__ bool is_inside(int y, int x, int height, int width) {
  return static_cast<unsigned>(y) < static_cast<unsigned>(height) &&
         static_cast<unsigned>(x) < static_cast<unsigned>(width);
}

/// The arguments of the forward pass or of the input's gradient, which is the same convolution over the output's
/// gradient with the taps reversed. The product's rows are the channels that are written (`made`), its columns are
/// pixels, and k runs over the taps of the channels that are read.
struct Spatial {
  const float* source;
  const float* weights;
  const float* bias;
  float* result;
  bool backwards;
  int groups;
  int made;  ///< These two are of one group.
  int read;
  int height;  ///< The source's height and width.
  int width;
  int made_stride;  ///< The weights' strides between written channels and between read ones.
  int read_stride;
  Index pixels;  ///< The number of pixels in all result images.
  WindowAxis y;
  WindowAxis x;
  Planes places;
  Planes taps;
  FastDivisor stride_y;
  FastDivisor stride_x;
};

/// `Gaps` is set for the input's gradient of a strided convolution, where only some taps meet each pixel.
template <int Rows, bool Gaps>
__global__ void __launch_bounds__(product_threads) spatial_kernel(const __grid_constant__ Spatial job) {
  constexpr int columns = product_threads;
  const auto row_tiles = static_cast<unsigned>(ceil_div(job.made, Rows));
  const int first_row = static_cast<int>(blockIdx.x % row_tiles) * Rows;
  const auto group = static_cast<int>(blockIdx.x / row_tiles % job.groups);
  const Index first_pixel = Index{blockIdx.x / row_tiles / job.groups} * columns;
  const int area = job.height * job.width;
  const int depth = job.read * static_cast<int>(job.taps.area.divisor());

  // Each thread gathers the window of one pixel.
  const Place pixel = job.places[first_pixel + threadIdx.x];
  const bool real = first_pixel + threadIdx.x < job.pixels;
  const int top = job.backwards ? pixel.y + job.y.padding : (pixel.y * job.y.stride) - job.y.padding;
  const int left = job.backwards ? pixel.x + job.x.padding : (pixel.x * job.x.stride) - job.x.padding;
  const float* image = job.source + (((pixel.plane * job.groups) + group) * job.read * area);
  const int sign = job.backwards ? -1 : 1;
  const int height = real ? job.height : 0;

  Staged<Rows> weights;
  Staged<columns> windows;
  const auto load = [&](int stage) {
    // Each of sixteen lanes computes one tap's offsets, and shares them by warp shuffles.
    const int k = (stage * stage_depth) + weights.own_k();
    const Place tap = job.taps[k];
    const int own_down = k < depth ? sign * tap.y * job.y.dilation : nowhere;
    const int own_plane = k < depth ? static_cast<int>(tap.plane) * area : 0;
    const float* weight = job.weights + (group * job.made * depth) + (tap.plane * job.read_stride) + tap.within;
#pragma unroll
    for (int i = 0; i < weights.count; ++i) {
      const int row = first_row + weights.first_line() + (i * weights.line_step);
      weights.values[i] = k < depth && row < job.made ? __ldg(weight + (row * job.made_stride)) : 0;
    }
#pragma unroll
    for (int i = 0; i < stage_depth; ++i) {
      int y = top + __shfl_sync(cuda::whole_warp, own_down, i);
      int x = left + __shfl_sync(cuda::whole_warp, sign * tap.x * job.x.dilation, i);
      const int plane = __shfl_sync(cuda::whole_warp, own_plane, i);
      if (Gaps && y >= 0 && x >= 0) {
        const auto [row, row_gap] = job.stride_y.divide(y);
        const auto [column, column_gap] = job.stride_x.divide(x);
        y = row_gap == 0 && column_gap == 0 ? static_cast<int>(row) : nowhere;
        x = static_cast<int>(column);
      }
      windows.values[i] = is_inside(y, x, height, job.width) ? __ldg(image + (plane + (y * job.width) + x)) : 0;
    }
  };
  TileProduct<Rows, columns> tile;
  tile.multiply(static_cast<int>(ceil_div(depth, stage_depth)), load, [&](auto& a, auto& b) {
    weights.store_lines(a);
    windows.store_depth(b);
  });

  // Write runs of four pixels, at once where they cannot straddle two images.
  const Index plane_size = job.places.area.divisor();
  const int run = plane_size % 4 == 0 ? 4 : 1;
#pragma unroll
  for (int j = 0; j < tile.columns; ++j) {
    if (j % run != 0 || first_pixel + tile.column_of(j) >= job.pixels) continue;
    const auto [picture, within] = job.places.area.divide(first_pixel + tile.column_of(j));
    float* to = job.result + (((picture * job.groups) + group) * job.made * plane_size) + within;
#pragma unroll
    for (int i = 0; i < tile.rows; ++i) {
      const int row = first_row + tile.row_of(i);
      if (row >= job.made) continue;
      const float bias = job.bias == nullptr ? 0 : __ldg(job.bias + (group * job.made) + row);
      const float* sums = &tile.sums[i][j];
      if (j % 4 == 0 && run == 4) {
        *reinterpret_cast<float4*>(to + (row * plane_size)) = {sums[0] + bias, sums[1] + bias, sums[2] + bias,
                                                               sums[3] + bias};
      } else {
        to[row * plane_size] = sums[0] + bias;
      }
    }
  }
}

/// The weights' gradient, with split-K: rows are filters, columns are the taps of the channels, and each block's k runs
/// over one part of the output pixels.
template <int Side>
__global__ void __launch_bounds__(product_threads)
    weights_kernel(const __grid_constant__ ConvolveCall call, Planes places, Planes taps, int stages) {
  const Convolution& shape = call.shape;
  const int channels = shape.channels / shape.groups;
  const int filters = shape.filters / shape.groups;
  const int depth = channels * shape.taps();
  const auto row_tiles = static_cast<unsigned>(ceil_div(filters, Side));
  const int first_row = static_cast<int>(blockIdx.x % row_tiles) * Side;
  const auto group = static_cast<int>(blockIdx.x / row_tiles % shape.groups);
  const int first_column = static_cast<int>(blockIdx.x / row_tiles / shape.groups) * Side;

  // Each thread has one pixel of a stage, and the same few taps throughout.
  Staged<Side> gradients;
  Staged<Side> windows;
  int3 own_taps[windows.count];
#pragma unroll
  for (int i = 0; i < windows.count; ++i) {
    const int column = first_column + windows.first_line() + (i * windows.line_step);
    const Place tap = taps[column];
    own_taps[i] = {tap.x * shape.x.dilation, column < depth ? tap.y * shape.y.dilation : nowhere,
                   column < depth ? static_cast<int>(tap.plane) * shape.pixels_in() : 0};
  }
  const auto load = [&](int stage) {
    const Place pixel = places[(((Index{blockIdx.y} * stages) + stage) * stage_depth) + windows.own_k()];
    const bool real = pixel.plane < shape.images;
    const float* gradient =
        call.output + (((pixel.plane * shape.groups) + group) * filters * shape.pixels_out()) + pixel.within;
    const float* image = call.input + (((pixel.plane * shape.groups) + group) * channels * shape.pixels_in());
    const int top = (pixel.y * shape.y.stride) - shape.y.padding;
    const int left = (pixel.x * shape.x.stride) - shape.x.padding;
#pragma unroll
    for (int i = 0; i < windows.count; ++i) {
      const int row = first_row + gradients.first_line() + (i * gradients.line_step);
      gradients.values[i] = real && row < filters ? __ldg(gradient + (row * shape.pixels_out())) : 0;
      const int y = top + own_taps[i].y;
      const int x = left + own_taps[i].x;
      windows.values[i] = real && is_inside(y, x, shape.y.length, shape.x.length)
                              ? __ldg(image + (own_taps[i].z + (y * shape.x.length) + x))
                              : 0;
    }
  };
  TileProduct<Side, Side> tile;
  tile.multiply(stages, load, [&](auto& a, auto& b) {
    gradients.store_lines(a);
    windows.store_lines(b);
  });

  float* part = call.result + (((Index{blockIdx.y} * shape.groups) + group) * filters * depth);
#pragma unroll
  for (int at = 0; at < tile.rows * tile.columns; ++at) {
    const int row = first_row + tile.row_of(at / tile.columns);
    const int column = first_column + tile.column_of(at % tile.columns);
    if (row < filters && column < depth) part[(row * depth) + column] = tile.sums[at / tile.columns][at % tile.columns];
  }
}

int side_of_weight_tiles(const Convolution& shape) {
  return shape.filters / shape.groups > 32 && shape.weight_count() / shape.filters > 32 ? 64 : 32;
}

Index weight_tiles(const Convolution& shape) {
  const int side = side_of_weight_tiles(shape);
  return shape.groups * ceil_div(shape.filters / shape.groups, side) *
         ceil_div(shape.weight_count() / shape.filters, side);
}

Index weight_stages(const Convolution& shape) { return ceil_div(shape.images * shape.pixels_out(), stage_depth); }

Spatial spatial_job(const ConvolveCall& call) {
  const auto& [images, all_channels, all_filters, y, x, groups] = call.shape;
  const int channels = all_channels / groups;
  const int filters = all_filters / groups;
  const bool back = call.pass == Pass::input_gradient;
  const int taps = call.shape.taps();
  return {.source = back ? call.output : call.input,
          .weights = call.weights,
          .bias = call.bias,
          .result = call.result,
          .backwards = back,
          .groups = groups,
          .made = back ? channels : filters,
          .read = back ? filters : channels,
          .height = back ? y.positions : y.length,
          .width = back ? x.positions : x.length,
          .made_stride = back ? taps : channels * taps,
          .read_stride = back ? channels * taps : taps,
          .pixels = images * (back ? call.shape.pixels_in() : call.shape.pixels_out()),
          .y = y,
          .x = x,
          .places = back ? Planes(y.length, x.length) : Planes(y.positions, x.positions),
          .taps = Planes(y.window, x.window),
          .stride_y = FastDivisor(y.stride),
          .stride_x = FastDivisor(x.stride)};
}

bool has_gaps(const Spatial& job) { return job.backwards && (job.y.stride > 1 || job.x.stride > 1); }
int rows_of_tiles(const Spatial& job) { return has_gaps(job) || job.made > 32 ? 64 : 32; }
Index spatial_tiles(const Spatial& job) {
  return ceil_div(job.made, rows_of_tiles(job)) * job.groups * ceil_div(job.pixels, product_threads);
}

Index parts_of(const Convolution& shape, int processors) {
  constexpr Index fewest_stages = 4;
  constexpr Index most_stages = 512;  // Short sums stay accurate.
  constexpr Index most_parts = 2048;
  const Index stages = weight_stages(shape);
  const Index blocks_per_processor = side_of_weight_tiles(shape) == 64 ? 3 : 6;
  const Index filling = processors * blocks_per_processor / weight_tiles(shape);
  return lesser_of(greater_of(lesser_of(filling, stages / fewest_stages), ceil_div(stages, most_stages)), most_parts);
}

}  // namespace

ConvolutionPlan plan_plain(const ConvolveCall& call, int processors) {
  constexpr double start = 3;
  const auto time_of = [&](Index blocks, Index stages, double per_stage) {
    return start + (static_cast<double>(ceil_div(blocks, processors) * (stages + 1)) * per_stage);
  };
  const Convolution& shape = call.shape;
  if (call.pass != Pass::weight_gradient) {
    const Spatial job = spatial_job(call);
    const Index stages = ceil_div(Index{job.read} * shape.taps(), stage_depth);
    return {time_of(spatial_tiles(job), stages, rows_of_tiles(job) == 64 ? 1.1 : 0.7)};
  }
  const Index parts = parts_of(shape, processors);
  const double per_stage = side_of_weight_tiles(shape) == 64 ? 0.7 : 0.3;
  return {start + time_of(weight_tiles(shape) * parts, ceil_div(weight_stages(shape), parts), per_stage), parts};
}

void launch_plain(const ConvolveCall& call, Index parts, cudaStream_t stream) {
  const Convolution& shape = call.shape;
  if (call.pass == Pass::weight_gradient) {
    auto* kernel = side_of_weight_tiles(shape) == 64 ? weights_kernel<64> : weights_kernel<32>;
    kernel<<<dim3(weight_tiles(shape), parts), product_threads, 0, stream>>>(
        call, Planes(shape.y.positions, shape.x.positions), Planes(shape.y.window, shape.x.window),
        static_cast<int>(ceil_div(weight_stages(shape), parts)));
  } else {
    const Spatial job = spatial_job(call);
    auto* kernel = rows_of_tiles(job) == 32 ? spatial_kernel<32, false>
                                            : (has_gaps(job) ? spatial_kernel<64, true> : spatial_kernel<64, false>);
    // A block makes hundreds of values, so no memory holds a result that needs more blocks than a grid has.
    kernel<<<spatial_tiles(job), product_threads, 0, stream>>>(job);
  }
  cuda::check_launch("convolving");
}

}  // namespace libgpu::tensor::gpu
