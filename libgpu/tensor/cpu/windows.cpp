// The two products on windows. Vectors run across a panel of channels, so a small image wastes no lanes. With too few
// channels for that, they run along the source instead, and what falls between the pixels is dropped.
#include "libgpu/tensor/cpu/windows.hpp"

#include <span>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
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

std::span<const Index> part_of(const std::vector<Index>& offsets, Index first, Index end) {
  return std::span(offsets).subspan(first, std::min(block, end - first));
}

/// The part of the source that the pixels of one image span.
struct Span {
  explicit Span(const Windows& windows)
      : pixels(std::ssize(windows.pixels) / windows.images),
        length(windows.pixels[pixels - 1] + 1 - windows.pixels[0]) {}

  [[nodiscard]] bool pays(const Windows& windows) const { return windows.channels * length <= 6 * pixels; }

  Index pixels;
  Index length;
};

void filter_along_source(Context& context, const Windows& windows, const Filters& filters, const float* bias,
                         float* planes) {
  constexpr Index stretch = 8 * row_group;
  const Span span(windows);
  const Index channels = windows.groups * windows.channels;
  const Index grain = ceil_div(4 * piece, span.length * (std::ssize(windows.taps) + 8));
  parallel_ranges(context.threads(), windows.images * channels, grain, [&](Index begin, Index end) {
    const Buffer<float> sums(context.pool(), span.length, "a convolution's sums");
    with_simd(context.simd(), [&](auto) {
      for (Index task = begin; task < end; ++task) {
        const Index channel = task % channels;
        const Index group = channel / windows.channels;
        const Index* pixels = &windows.pixels[task / channels * span.pixels];
        const float* source = windows.source + (group * windows.group_stride) + pixels[0];
        const float* weights =
            filters.data + (group * filters.group_stride) + (channel % windows.channels * filters.channel_stride);
        const auto sum = [&]<Index Count>(std::integral_constant<Index, Count> /*count*/) {
          for (Index first = 0; first < span.length; first += Count) {
            const Index at = std::min(first, span.length - Count);
            float lanes[Count];
            std::ranges::fill(lanes, bias == nullptr ? 0 : bias[channel]);
            for (std::size_t tap = 0; tap < windows.taps.size(); ++tap) {
              const float weight = weights[filters.taps[tap]];
              const float* values = source + at + windows.taps[tap];
#pragma omp simd
              for (Index i = 0; i < Count; ++i) lanes[i] += weight * values[i];
            }
            std::ranges::copy(lanes, sums.data() + at);
          }
        };
        if (span.length >= stretch) {
          sum(std::integral_constant<Index, stretch>{});
        } else {
          span.length >= row_group ? sum(std::integral_constant<Index, row_group>{})
                                   : sum(std::integral_constant<Index, 1>{});
        }
        const Index* places = &windows.places[task / channels * span.pixels];
        float* to = planes + (channel * windows.plane);
        for (Index p = 0; p < span.pixels; ++p) to[places[p]] = sums.data()[pixels[p] - pixels[0]];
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
          for (Index p = 0; p < span.pixels; ++p)
            spread[pixels[p] - pixels[0]] = planes[(channel * windows.plane) + windows.places[first + p]];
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
  if (Span(windows).pays(windows)) return filter_along_source(context, windows, filters, bias, planes);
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
      for_stretches(places, [&](Index row, Index count) {
        transpose(level, sums[row], panel, planes + (part.channel * windows.plane) + places[row], windows.plane,
                  part.width, count);
      });
    }
  });
}

void correlate(Context& context, const Windows& windows, const float* planes, float* filters) {
  constexpr Index wanted_tasks = 32;
  constexpr Index most_blocks = 512;  // Short sums stay accurate.
  if (Span(windows).pays(windows)) return correlate_along_source(context, windows, planes, filters);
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
