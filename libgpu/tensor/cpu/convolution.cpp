// Convolution by im2col and GEMM. An image's windows are unfolded a band of rows at a time, so that they stay in cache.
#include <algorithm>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/gemm/gemm.hpp"
#include "libgpu/tensor/cpu/routines.hpp"

namespace libgpu::tensor::cpu {
namespace {

/// Some rows of one image's output, and the matrix of their windows: a row for each weight, a column for each pixel.
class Band {
 public:
  Band(const Convolution& shape, float* windows, int first_row, int rows)
      : shape_(shape), windows_(windows), first_row_(first_row), rows_(rows) {}

  [[nodiscard]] Index pixels() const { return Index{rows_} * shape_.x.positions; }
  [[nodiscard]] Index first_pixel() const { return Index{first_row_} * shape_.x.positions; }

  void unfold(const float* image) const {
    if (shape_.y.padding > 0 || shape_.x.padding > 0)
      std::fill_n(windows_, pixels() * shape_.channels * shape_.taps(), 0.0F);
    for_each_pair(image, [](float& window, const float& pixel) { window = pixel; });
  }
  void fold_into(float* image) const {
    for_each_pair(image, [](const float& window, float& pixel) { pixel += window; });
  }

 private:
  /// Visits each entry of the matrix that is not padding, with its pixel.
  template <class Pixel, class Visit>
  void for_each_pair(Pixel* image, const Visit& visit) const {
    const WindowAxis y = shape_.y;
    const WindowAxis x = shape_.x;
    for (int tap = 0; tap < shape_.taps(); ++tap) {
      const int down = (tap / x.window) - y.padding;
      const int across = (tap % x.window) - x.padding;
      const Index first = ceil_div(std::max(0, -across), x.stride);
      const Index last = std::min<Index>(x.positions, ceil_div(std::max(0, x.length - across), x.stride));
      for (Index channel = 0; channel < shape_.channels; ++channel) {
        float* line = windows_ + (((channel * shape_.taps()) + tap) * pixels());
        for (int row = first_row_; row < first_row_ + rows_; ++row, line += x.positions) {
          const int source_row = (row * y.stride) + down;
          if (source_row < 0 || source_row >= y.length) continue;
          Pixel* source = image + (((channel * y.length) + source_row) * x.length);
          if (x.stride == 1) {
#pragma omp simd
            for (Index i = first; i < last; ++i) visit(line[i], source[i + across]);
          } else {
            for (Index i = first; i < last; ++i) visit(line[i], source[(i * x.stride) + across]);
          }
        }
      }
    }
  }

  const Convolution& shape_;
  float* windows_;
  int first_row_;
  int rows_;
};

/// The weights' gradient is accumulated in `totals`.
void convolve_band(Context& context, const ConvolveCall& call, Index image, const Band& band, float* windows,
                   float* totals) {
  const Convolution& shape = call.shape;
  const Index depth = Index{shape.channels} * shape.taps();
  const Index input_at = image * shape.channels * shape.pixels_in();
  const Index output_at = (image * shape.filters * shape.pixels_out()) + band.first_pixel();
  if (call.pass == Pass::input_gradient) {
    gemm::multiply_on_cpu(context, {.m = depth,
                                    .n = band.pixels(),
                                    .k = shape.filters,
                                    .a = {call.weights, depth, 0, false},
                                    .b = {call.output + output_at, shape.pixels_out(), 0, false},
                                    .c = windows,
                                    .ldc = band.pixels()});
    if (band.first_pixel() == 0) std::fill_n(call.result + input_at, shape.channels * shape.pixels_in(), 0.0F);
    return band.fold_into(call.result + input_at);
  }
  band.unfold(call.input + input_at);
  if (call.pass == Pass::weight_gradient) {
    return gemm::multiply_on_cpu(context, {.m = shape.filters,
                                           .n = depth,
                                           .k = band.pixels(),
                                           .beta = 1,
                                           .a = {call.output + output_at, shape.pixels_out(), 0, true},
                                           .b = {windows, band.pixels(), 0, true},
                                           .c = totals,
                                           .ldc = depth});
  }
  float* out = call.result + output_at;
  for (Index filter = 0; filter < shape.filters; ++filter) {
    std::fill_n(out + (filter * shape.pixels_out()), band.pixels(), call.bias == nullptr ? 0 : call.bias[filter]);
  }
  gemm::multiply_on_cpu(context, {.m = shape.filters,
                                  .n = band.pixels(),
                                  .k = depth,
                                  .beta = 1,
                                  .a = {call.weights, depth, 0, true},
                                  .b = {windows, band.pixels(), 0, false},
                                  .c = out,
                                  .ldc = shape.pixels_out()});
}

}  // namespace

void run(Context& context, const ConvolveCall& call) {
  constexpr Index band_floats = Index{1} << 17;
  constexpr Index least_pixels = 256;
  constexpr Index most_groups = 32;
  const Convolution& shape = call.shape;
  const Index depth = Index{shape.channels} * shape.taps();
  const auto rows = static_cast<int>(
      std::min<Index>(shape.y.positions, ceil_div(std::max(band_floats / depth, least_pixels), shape.x.positions)));
  const Index group_size = ceil_div(shape.images, most_groups);
  const Index groups = ceil_div(shape.images, group_size);
  const Index weights = call.pass == Pass::weight_gradient ? depth * shape.filters : 0;
  const Buffer<float> totals(context.pool(), groups * weights, "partial gradients");

  // A thread takes a group of images. With one group, the products use the threads themselves.
  parallel_ranges(context.threads(), shape.images, group_size, [&](Index begin, Index end) {
    const Buffer<float> windows(context.pool(), depth * rows * shape.x.positions, "a convolution's windows");
    float* own_totals = totals.data() + (begin / group_size * weights);
    std::fill_n(own_totals, weights, 0.0F);
    for (Index image = begin; image < end; ++image) {
      for (int row = 0; row < shape.y.positions; row += rows) {
        const Band band(shape, windows.data(), row, std::min(rows, shape.y.positions - row));
        convolve_band(context, call, image, band, windows.data(), own_totals);
      }
    }
  });
  if (weights > 0) run(context, ReduceCall{Reduction::sum, totals.data(), call.result, 1, groups, weights, 1});
}

}  // namespace libgpu::tensor::cpu
