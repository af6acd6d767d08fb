// The three passes of a convolution, as products on windows.
#include <algorithm>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/windows.hpp"

namespace libgpu::tensor::cpu {
namespace {

using Places = std::vector<Index>;

Places evenly(Index count, Index step, Index first = 0) {
  Places places(count);
  for (Index i = 0; i < count; ++i) places[i] = first + (i * step);
  return places;
}

/// The offsets of some rows and columns of each of `count` planes, which are `width` wide and `stride` apart.
Places grid(Index count, Index stride, const Places& rows, Index width, const Places& columns) {
  Places offsets(count * rows.size() * columns.size());
  Index* next = offsets.data();
  for (Index plane = 0; plane < count; ++plane) {
    for (const Index row : rows) {
      for (const Index column : columns) *next++ = (plane * stride) + (row * width) + column;
    }
  }
  return offsets;
}

struct Margins {
  Index before;
  Index length;
  Index after;

  [[nodiscard]] Index total() const { return before + length + after; }
};

/// Planes with zeros around them. They are copied only if there are margins.
class Padded {
 public:
  Padded(Context& context, const float* planes, Index count, Margins y, Margins x)
      : width(x.total()),
        plane(y.total() * width),
        copy_(context.pool(), plane == y.length * x.length ? 0 : count * plane, "a convolution's padding"),
        data_(copy_.size() == 0 ? planes : copy_.data()) {
    if (copy_.size() == 0) return;
    parallel_ranges(context.threads(), count, ceil_div(piece, plane), [&](Index begin, Index end) {
      for (Index each = begin; each < end; ++each) {
        float* to = copy_.data() + (each * plane);
        std::fill_n(to, plane, 0.0F);
        for (Index row = 0; row < y.length; ++row)
          std::copy_n(planes + (((each * y.length) + row) * x.length), x.length,
                      to + ((y.before + row) * width) + x.before);
      }
    });
  }

  [[nodiscard]] const float* data() const { return data_; }

  Index width;
  Index plane;

 private:
  Buffer<float> copy_;
  const float* data_;
};

Index reach_of(const WindowAxis& axis) { return Index{axis.window - 1} * axis.dilation; }

/// The forward pass and the weights' gradient, which both read the input's windows.
void read_input(Context& context, const ConvolveCall& call) {
  const auto& [images, channels, filters, y, x, groups] = call.shape;
  const auto margins = [](const WindowAxis& axis) { return Margins{axis.padding, axis.length, axis.padding}; };
  const Padded input(context, call.input, images * channels, margins(y), margins(x));
  const Index pixels = call.shape.pixels_out();
  const Windows windows{
      .source = input.data(),
      .groups = groups,
      .group_stride = channels / groups * input.plane,
      .images = images,
      .width = x.positions,
      .pixels = grid(images, channels * input.plane, evenly(y.positions, y.stride), input.width,
                     evenly(x.positions, x.stride)),
      .taps =
          grid(channels / groups, input.plane, evenly(y.window, y.dilation), input.width, evenly(x.window, x.dilation)),
      .channels = filters / groups,
      .plane = pixels,
      .places = grid(images, filters * pixels, evenly(y.positions, 1), x.positions, evenly(x.positions, 1))};
  if (call.pass == Pass::weight_gradient) return correlate(context, windows, call.output, call.result);
  const Index taps = std::ssize(windows.taps);
  apply_filters(context, windows, {call.weights, windows.channels * taps, taps, evenly(taps, 1)}, call.bias,
                call.result);
}

/// What the output needs around it, so that every tap of every place of the input falls within it.
Margins output_margins(const WindowAxis& axis) {
  return {ceil_div(greater_of(reach_of(axis) - axis.padding, 0), axis.stride), axis.positions,
          greater_of(((axis.length - 1 + axis.padding) / axis.stride) + 1 - axis.positions, 0)};
}

/// The places of an input's axis that are a whole number of strides apart. The same taps reach them all.
struct Phase {
  Phase(const WindowAxis& axis, Index first)
      : places(evenly(ceil_div(axis.length - first, axis.stride), axis.stride, first)) {
    for (Index tap = 0; tap < axis.window; ++tap) {
      const Index start = first + axis.padding - (tap * axis.dilation);
      if (start % axis.stride != 0) continue;
      taps.push_back(tap);
      positions.push_back(output_margins(axis).before + (start / axis.stride));
    }
  }

  Places places;
  Places taps;
  Places positions;  ///< In the padded output, of each tap of the first place.
};

/// Each phase of the input's gradient is a convolution of the output's gradient, with a stride of 1.
void read_output(Context& context, const ConvolveCall& call) {
  const auto& [images, channels, filters, y, x, groups] = call.shape;
  const Padded output(context, call.output, images * filters, output_margins(y), output_margins(x));
  const Index filter_size = Index{channels / groups} * call.shape.taps();
  const Index pixels = call.shape.pixels_in();
  for (Index top = 0; top < std::min(y.stride, y.length); ++top) {
    const Phase rows(y, top);
    for (Index left = 0; left < std::min(x.stride, x.length); ++left) {
      const Phase columns(x, left);
      const Windows windows{
          .source = output.data(),
          .groups = groups,
          .group_stride = filters / groups * output.plane,
          .images = images,
          .width = std::ssize(columns.places),
          .pixels = grid(images, filters * output.plane, evenly(std::ssize(rows.places), 1), output.width,
                         evenly(std::ssize(columns.places), 1)),
          .taps = grid(filters / groups, output.plane, rows.positions, output.width, columns.positions),
          .channels = channels / groups,
          .plane = pixels,
          .places = grid(images, channels * pixels, rows.places, x.length, columns.places)};
      const Filters weights{call.weights, filters / groups * filter_size, call.shape.taps(),
                            grid(filters / groups, filter_size, rows.taps, x.window, columns.taps)};
      apply_filters(context, windows, weights, nullptr, call.result);
    }
  }
}

}  // namespace

void run(Context& context, const ConvolveCall& call) {
  call.pass == Pass::input_gradient ? read_output(context, call) : read_input(context, call);
}

}  // namespace libgpu::tensor::cpu
