#include "libgpu/mlp/cpu/backprop.hpp"

#include <cmath>

#include "libgpu/mlp/loss.hpp"

namespace libgpu::mlp {
namespace {

constexpr Index panel = Backprop::panel;
/// A batch of up to this many input values is gathered by one thread.
constexpr Index most_serial_inputs = 8192;

/// A Row of loss.hpp. It keeps a sum's terms in the places where their gradients will go.
struct PanelRow {
  std::span<const float> outputs;
  float* terms;  ///< `panel` floats apart.

  [[nodiscard]] float max() const { return std::ranges::max(outputs); }
  [[nodiscard]] float sum(const auto& f) const {
    float total = 0;
    for (Index i = 0; i < std::ssize(outputs); ++i) total += terms[i * panel] = f(outputs[i]);
    return total;
  }
  [[nodiscard]] float term(Index i, const auto& /*f*/) const { return terms[i * panel]; }
  static float divide(float a, float b) { return a / b; }
};

}  // namespace

Buffer<float> host_zeros(Context& context, Index count) {
  Buffer<float> buffer(context.pool(), count, "the network");
  std::fill_n(buffer.data(), count, 0.0F);
  return buffer;
}

Backprop::Backprop(Context& context, const Topology& topology, Index samples, int threads)
    : topology_(topology), simd_(context.simd()), threads_(threads), capacity_(round_up(samples, panel)) {
  for (const Index width : topology.widths) {
    const Activations& level = levels_.emplace_back(Activations{width, host_zeros(context, capacity_ * padded(width)),
                                                                host_zeros(context, capacity_ * (width + 1)),
                                                                host_zeros(context, capacity_ * (width + 1))});
    for (Index sample = 0; sample < capacity_; ++sample)
      level.row(sample)[width] = level.panels.data()[level.at(sample, width)] = 1;
  }
}

void Backprop::forward(const float* weights, std::span<const float* const> rows, const Dropout& dropout) {
  samples_ = std::ssize(rows);
  dropout_ = dropout;
  load(rows);
  for (int layer = 0; layer < topology_.layers(); ++layer) forward_layer(weights, layer);
}

void Backprop::load(std::span<const float* const> rows) const {
  const Activations& input = levels_[0];
  const Mask mask(dropout_, 0);
  constexpr Index run = 16;
  const int threads = samples_ * padded(input.width) > most_serial_inputs ? threads_ : 1;
  parallel_shares(threads, ceil_div(input.width, run), [&](Index begin, Index end) {
    with_simd(simd_, [&, mask](auto /*bytes*/) {
      for (Index first = begin * run; first < end * run; first += run) {
        const auto count = static_cast<int>(std::min(run, input.width - first));
        for (Index sample = 0; sample < samples_; ++sample) {
          const float* from = rows[sample] + first;
          float* own = input.row(sample) + first;
          __builtin_prefetch(from + (2 * run));
          if (own != from) std::copy_n(from, run, own);
          if (mask.drops()) {
            const auto place = static_cast<std::uint32_t>((sample * input.width) + first);
#pragma omp simd
            for (int i = 0; i < count; ++i) own[i] *= mask(place + i);
          }
          float* to = input.panels.data() + input.at(sample, first);
          for (int i = 0; i < count; ++i) to[i * panel] = own[i];
        }
      }
    });
  });
}

void Backprop::forward_layer(const float* weights, int layer) const {
  const Activations& below = levels_[layer];
  const Activations& above = levels_[layer + 1];
  const Index stride = padded(below.width);
  const bool is_last = layer + 1 == topology_.layers();
  const float floor = is_last ? -INFINITY : 0;
  const Mask mask(is_last ? Dropout() : dropout_, layer + 1);
  weights += topology_.offset(layer);
  for_tiles(above.width, samples_, below.width + 1, [&](auto tile, Index first, Index sample) {
    const Index units = std::min<Index>(tile.rows, above.width - first);
    tile.add({weights + (first * stride), stride, 1, units}, below.panels.data() + below.at(sample, 0), panel,
             below.width + 1);
    const Index at = above.at(sample, first);
    float* const panels = above.panels.data() + at;
    tile.for_rows(units, [&, mask, floor](Index row, const float* sums) {
      float* out = panels + (row * panel);
#pragma omp simd
      for (int i = 0; i < tile.columns; ++i) out[i] = sums[i] <= floor ? floor : sums[i];
      if (!mask.drops()) return;
      const auto place = static_cast<std::uint32_t>(at + (row * panel));
#pragma omp simd
      for (int i = 0; i < tile.columns; ++i) out[i] *= mask(place + i);
    });
    const auto transpose = [&, rows = above.row(sample) + first, step = padded(above.width)](auto count) {
      for (int i = 0; i < tile.columns; ++i) {
        for (Index row = 0; row < count; ++row) rows[(i * step) + row] = panels[(row * panel) + i];
      }
    };
    units == tile.rows ? transpose(std::integral_constant<Index, decltype(tile)::rows>()) : transpose(units);
  });
}

void Backprop::compute_loss(std::span<const Pick> batch, const Goals& goals, std::span<float> losses) {
  const Activations& top = levels_.back();
  for (Index sample = 0; sample < samples_; ++sample) {
    const auto [source, label] = batch[sample];
    const float weight = goals.weight(source);
    float* errors = top.errors.data() + top.at(sample, 0);
    const PanelRow row{outputs(sample), errors};
    float value = 0;
    if (goals.targets.empty()) {
      const CrossEntropy loss(row);
      for (Index c = 0; c < top.width; ++c) errors[c * panel] = loss.gradient(c, c == label ? 1.0F : 0.0F);
      value = loss.value(row.outputs[label]);
    } else {
      for (Index c = 0; c < top.width; ++c) {
        const SquaredError loss(row.outputs[c], goals.targets[(source * top.width) + c], top.width);
        errors[c * panel] = loss.gradient;
        value += loss.value;
      }
    }
    for (Index c = 0; c < top.width; ++c) errors[c * panel] = errors[c * panel] * weight / static_cast<float>(samples_);
    losses[sample] = weight * value;
  }
}

void Backprop::backward_layer(const float* weights, int layer) const {
  const Activations& below = levels_[layer];
  const Activations& above = levels_[layer + 1];
  const Mask mask(dropout_, layer);
  weights += topology_.offset(layer);
  for_tiles(below.width, samples_, above.width, [&](auto tile, Index first, Index sample) {
    const Index units = std::min<Index>(tile.rows, below.width - first);
    tile.add({weights + first, 1, padded(below.width), units}, above.errors.data() + above.at(sample, 0), panel,
             above.width);
    tile.for_rows(units, [&, mask](Index row, const float* sums) {
      const Index at = below.at(sample, first + row);
      const float* active = below.panels.data() + at;
      float* out = below.errors.data() + at;
      if (layer > 0) {
#pragma omp simd
        for (int i = 0; i < tile.columns; ++i) out[i] = sums[i] * mask.scale_if(!(active[i] <= 0));
      } else {
        const auto place = static_cast<std::uint32_t>((sample * below.width) + first + row);
        const auto step = static_cast<std::uint32_t>(below.width);
#pragma omp simd
        for (int i = 0; i < tile.columns; ++i) out[i] = sums[i] * mask(place + (i * step));
      }
    });
  });
}

}  // namespace libgpu::mlp
