// The two products on windows. Vectors run across a panel of channels, so a small image wastes no lanes. With too few
// channels for that, they run along the source instead, and what falls between the pixels is dropped.
#include "libgpu/tensor/cpu/windows.hpp"

#include <span>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/transpose.hpp"
#include "libgpu/gemm/cpu/tile.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/rows.hpp"

namespace libgpu::tensor::cpu {
namespace {

constexpr Index panel = 32;
/// The pixels whose panel is held at once.
constexpr Index block = 192;

/// Some channels of one group.
struct Panel {
  Panel(const Windows& windows, Index number)
      : group(number / ceil_div(windows.channels, panel)),
        first(number % ceil_div(windows.channels, panel) * panel),
        width(std::min(panel, windows.channels - first)),
        channel((group * windows.channels) + first),
        source(windows.source + (group * windows.group_stride)) {}

  static Index count(const Windows& windows) { return windows.groups * ceil_div(windows.channels, panel); }

  Index group;
  Index first;
  Index width;
  Index channel;  ///< The first, among those of all groups.
  const float* source;
};

/// sums[r][c] += the sum over k of source[rows[r] + depth[k]] * factors[k][c]. Both matrices are a panel wide.
void accumulate(SimdLevel level, const Panel& part, std::span<const Index> rows, std::span<const Index> depth,
                const float* factors, float* sums) {
  const auto strip = [&]<class Tile>(Tile /*kind*/, Index column) {
    for (Index top = 0; top < std::ssize(rows); top += Tile::rows) {
      const Index used = std::min<Index>(Tile::rows, std::ssize(rows) - top);
      const float* lines[Tile::rows];
      for (int row = 0; row < Tile::rows; ++row) lines[row] = part.source + rows[top + std::min<Index>(row, used - 1)];
      Tile tile;
      tile.add(lines, [=](Index k) { return depth[k]; }, factors + column, panel, std::ssize(depth));
      tile.for_rows(used, [&](Index row, const float* values) {
        float* to = sums + ((top + row) * panel) + column;
#pragma omp simd
        for (int i = 0; i < Tile::columns; ++i) to[i] += values[i];
      });
    }
  };
  with_simd(level, [&](auto bytes) {
    using Wide = gemm::Tile<bytes()>;
    for (Index column = 0; column < part.width; column += Wide::columns)
      part.width - column > Wide::lanes ? strip(Wide{}, column) : strip(gemm::Tile<bytes(), float, 1>{}, column);
  });
}

/// Calls visit(first, count) for each stretch of offsets that follow one another.
template <class Visit>
void for_stretches(std::span<const Index> offsets, const Visit& visit) {
  for (Index first = 0, last = 0; first < std::ssize(offsets); first = last) {
    for (++last; last < std::ssize(offsets) && offsets[last] == offsets[last - 1] + 1;) ++last;
    visit(first, last - first);
  }
}

/// to[k][c] = from[c * stride + offsets[k]], with zeros in the rest of the panel.
void pack(SimdLevel level, const float* from, Index stride, std::span<const Index> offsets, Index width, float* to) {
  if (width < panel) std::fill_n(to, std::ssize(offsets) * panel, 0.0F);
  for_stretches(offsets, [&](Index first, Index count) {
    transpose(level, from + offsets[first], stride, to + (first * panel), panel, count, width);
  });
}

/// The reverse, for a block of pixels at most.
void unpack(SimdLevel level, const float* from, Index width, float* to, Index stride, std::span<const Index> offsets) {
  if (offsets.size() < 2 || offsets[1] == offsets[0] + 1) {
    return for_stretches(offsets, [&](Index first, Index count) {
      transpose(level, from + (first * panel), panel, to + offsets[first], stride, width, count);
    });
  }
  // The pixels lie apart, so going a plane at a time keeps the writes within a few cache lines.
  for (Index c = 0; c < width; ++c) {
    for (Index k = 0; k < std::ssize(offsets); ++k) to[(c * stride) + offsets[k]] = from[(k * panel) + c];
  }
}

std::span<const Index> part_of(const std::vector<Index>& offsets, Index first, Index end) {
  return std::span(offsets).subspan(first, std::min(block, end - first));
}

/// The part of the source that the pixels of one image span.
class Span {
 public:
  explicit Span(const Windows& windows)
      : pixels(std::ssize(windows.pixels) / windows.images),
        length(windows.pixels[pixels - 1] + 1 - windows.pixels[0]),
        windows_(windows) {}

  [[nodiscard]] bool pays() const { return windows_.channels * length <= 6 * pixels; }

  /// Calls visit(offset in the span, offset in the plane from the first place) for each pixel.
  template <class Visit>
  void for_pixels(const Visit& visit) const {
    const Index width = windows_.width;
    const Index pixel_step = width > 1 ? windows_.pixels[1] - windows_.pixels[0] : 1;
    const Index place_step = width > 1 ? windows_.places[1] - windows_.places[0] : 1;
    for (Index first = 0; first < pixels; first += width) {
      const Index pixel = windows_.pixels[first] - windows_.pixels[0];
      const Index place = windows_.places[first] - windows_.places[0];
      for (Index i = 0; i < width; ++i) visit(pixel + (i * pixel_step), place + (i * place_step));
    }
  }

  Index pixels;
  Index length;

 private:
  const Windows& windows_;
};

/// sums[c][i] = start[c] + the sum over t of weights[t][c] * source[i + taps[t]], for a length of `Vectors` vectors or
/// more. The channels share each load.
template <int Lanes, int Vectors, int Channels>
void filter_stretches(const float* source, Index length, std::span<const Index> taps, const float* weights,
                      const float* start, float* sums) {
  using Vector = Pack<float, Lanes>;
  for (Index first = 0; first < length; first += Index{Lanes} * Vectors) {
    const Index at = std::min(first, length - (Index{Lanes} * Vectors));
    Vector totals[Channels * Vectors];
    for (std::size_t tap = 0; tap < taps.size(); ++tap) {
#pragma GCC unroll 8
      for (Index vector = 0; vector < Vectors; ++vector) {
        const Vector values = Vector::load(source + at + taps[tap] + (vector * Lanes));
#pragma GCC unroll 3
        for (int c = 0; c < Channels; ++c)
          totals[(vector * Channels) + c].lanes += weights[(tap * Channels) + c] * values.lanes;
      }
    }
#pragma GCC unroll 24
    for (Index i = 0; i < Index{Channels} * Vectors; ++i) {
      totals[i].lanes += start[i % Channels];
      totals[i].store(sums + (i % Channels * length) + at + (i / Channels * Lanes));
    }
  }
}

/// A task takes `Channels` channels of one image and group.
template <int Channels>
void filter_along_source(Context& context, const Windows& windows, const Filters& filters, const float* bias,
                         float* planes) {
  const Span span(windows);
  const Index sets = windows.groups * windows.channels / Channels;
  const Index taps = std::ssize(windows.taps);
  parallel_ranges(
      context.threads(), windows.images * sets, ceil_div(8 * piece, span.length * (taps + 8)),
      [&](Index begin, Index end) {
        const Buffer<float> memory(context.pool(), Channels * (span.length + taps), "a convolution's sums");
        float* sums = memory.data();
        float* weights = sums + (Channels * span.length);
        with_simd(context.simd(), [&](auto bytes) {
          constexpr int lanes = bytes() / sizeof(float);
          constexpr int vectors = bytes() == 64 || Channels == 1 ? 8 : 4;
          for (Index task = begin; task < end; ++task) {
            const Index channel = task % sets * Channels;
            const Index group = channel / windows.channels;
            const Index image = task / sets * span.pixels;
            const float* source = windows.source + (group * windows.group_stride) + windows.pixels[image];
            const float* own =
                filters.data + (group * filters.group_stride) + (channel % windows.channels * filters.channel_stride);
            for (Index i = 0; i < taps * Channels; ++i)
              weights[i] = own[(i % Channels * filters.channel_stride) + filters.taps[i / Channels]];
            float start[Channels] = {};
            if (bias != nullptr) std::copy_n(bias + channel, Channels, start);
            if (span.length >= lanes * vectors) {
              filter_stretches<lanes, vectors, Channels>(source, span.length, windows.taps, weights, start, sums);
            } else if (span.length >= lanes) {
              filter_stretches<lanes, 1, Channels>(source, span.length, windows.taps, weights, start, sums);
            } else {
              filter_stretches<1, 1, Channels>(source, span.length, windows.taps, weights, start, sums);
            }
            for (Index c = 0; c < Channels; ++c) {
              float* to = planes + ((channel + c) * windows.plane) + windows.places[image];
              span.for_pixels(
                  [=, from = sums + (c * span.length)](Index pixel, Index place) { to[place] = from[pixel]; });
            }
          }
        });
      });
}

void correlate_along_source(Context& context, const Windows& windows, const float* planes, float* filters) {
  const Span span(windows);
  const Index taps = std::ssize(windows.taps);
  const Index grain = ceil_div(4 * piece, windows.images * span.length * (taps + 8));
  parallel_ranges(context.threads(), windows.groups * windows.channels, grain, [&](Index begin, Index end) {
    const Buffer<float> memory(context.pool(), span.length, "a convolution's sums");
    float* spread = memory.data();
    std::fill_n(spread, span.length, 0.0F);
    std::vector<double> totals(taps);
    with_simd(context.simd(), [&](auto) {
      for (Index channel = begin; channel < end; ++channel) {
        std::ranges::fill(totals, 0);
        for (Index first = 0; first < std::ssize(windows.pixels); first += span.pixels) {
          const Index* pixels = &windows.pixels[first];
          const float* from = planes + (channel * windows.plane) + windows.places[first];
          span.for_pixels([=](Index pixel, Index place) { spread[pixel] = from[place]; });
          for (Index tap = 0; tap < taps; ++tap) {
            const float* values =
                windows.source + (channel / windows.channels * windows.group_stride) + pixels[0] + windows.taps[tap];
            // An infinity between the pixels must not count.
            totals[tap] += sum_over(span.length, [=](Index i) {
              const float term = spread[i] * values[i];
              return spread[i] == 0 ? 0.0F : term;
            });
          }
        }
        std::ranges::transform(totals, filters + (channel * taps),
                               [](double total) { return static_cast<float>(total); });
      }
    });
  });
}

}  // namespace

void apply_filters(Context& context, const Windows& windows, const Filters& filters, const float* bias, float* planes) {
  if (Span(windows).pays()) {
    const auto filter = windows.channels % 3 == 0
                            ? filter_along_source<3>
                            : (windows.channels % 2 == 0 ? filter_along_source<2> : filter_along_source<1>);
    return filter(context, windows, filters, bias, planes);
  }
  const SimdLevel level = context.simd();
  const Index pixels = std::ssize(windows.pixels);
  const Index panels = Panel::count(windows);
  // Each task packs its filters, which this many pixels repay.
  const Index run = round_up(ceil_div(pixels, ceil_div(pixels, 4 * block)), 24);
  parallel_for(context.threads(), panels * ceil_div(pixels, run), [&](Index task) {
    const Panel part(windows, task % panels);
    const Buffer<float> factors(context.pool(), std::ssize(filters.taps) * panel, "a convolution's weights");
    pack(level, filters.data + (part.group * filters.group_stride) + (part.first * filters.channel_stride),
         filters.channel_stride, filters.taps, part.width, factors.data());
    float start[panel] = {};
    if (bias != nullptr) std::copy_n(bias + part.channel, part.width, start);
    alignas(64) float sums[block][panel];
    const Index end = std::min(pixels, ((task / panels) + 1) * run);
    for (Index first = task / panels * run; first < end; first += block) {
      const std::span places = part_of(windows.places, first, end);
      for (Index row = 0; row < std::ssize(places); ++row) std::ranges::copy(start, sums[row]);
      accumulate(level, part, part_of(windows.pixels, first, end), windows.taps, factors.data(), sums[0]);
      unpack(level, sums[0], part.width, planes + (part.channel * windows.plane), windows.plane, places);
    }
  });
}

void correlate(Context& context, const Windows& windows, const float* planes, float* filters) {
  constexpr Index wanted_tasks = 32;
  constexpr Index most_blocks = 512;  // Short sums stay accurate.
  if (Span(windows).pays()) return correlate_along_source(context, windows, planes, filters);
  const SimdLevel level = context.simd();
  const Index pixels = std::ssize(windows.pixels);
  const Index taps = std::ssize(windows.taps);
  const Index panels = Panel::count(windows);
  const Index run = block * std::clamp<Index>(ceil_div(pixels * panels, block * wanted_tasks), 4, most_blocks);
  const Index parts = ceil_div(pixels, run);
  const Index size = windows.groups * windows.channels * taps;
  const Buffer<float> partials(context.pool(), parts > 1 ? parts * size : 0, "partial gradients");
  parallel_for(context.threads(), panels * parts, [&](Index task) {
    const Panel part(windows, task % panels);
    const Buffer<float> sums(context.pool(), taps * panel, "a convolution's sums");
    std::fill_n(sums.data(), taps * panel, 0.0F);
    alignas(64) float factors[block * panel];
    const Index end = std::min(pixels, ((task / panels) + 1) * run);
    for (Index first = task / panels * run; first < end; first += block) {
      pack(level, planes + (part.channel * windows.plane), windows.plane, part_of(windows.places, first, end),
           part.width, factors);
      accumulate(level, part, windows.taps, part_of(windows.pixels, first, end), factors, sums.data());
    }
    float* to = parts > 1 ? partials.data() + (task / panels * size) : filters;
    transpose(level, sums.data(), panel, to + (part.channel * taps), taps, part.width, taps);
  });
  if (parts > 1) cpu::run(context, ReduceCall{Reduction::sum, partials.data(), filters, 1, parts, size, 1});
}

}  // namespace libgpu::tensor::cpu
