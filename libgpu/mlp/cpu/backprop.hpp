// Backpropagation on the CPU. A layer's three products (forward, input gradient and weight gradient) use one register
// tile. A tile of gradients is handed over at once, so the gradient need never be stored. Every sum has a fixed order,
// so the number of threads does not change the result.
#pragma once

#include <algorithm>
#include <span>

#include "libgpu/core/context.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/gemm/cpu/tile.hpp"
#include "libgpu/mlp/examples.hpp"
#include "libgpu/mlp/step_rule.hpp"

namespace libgpu::mlp {

Buffer<float> host_zeros(Context& context, Index count);

/// The activations of a batch. Weights are laid out as in State.
class Backprop {
 public:
  /// Samples lie side by side in panels of this many, so that vectors run along them.
  static constexpr Index panel = Mask::panel;

  Backprop(Context& context, const Topology& topology, Index samples, int threads);

  [[nodiscard]] Index capacity() const { return capacity_; }
  /// A padded row that the caller may fill, and give to forward().
  [[nodiscard]] float* input_row(Index sample) const { return levels_[0].row(sample); }
  /// Takes a batch of padded rows.
  void forward(const float* weights, std::span<const float* const> rows, const Dropout& dropout = {});
  [[nodiscard]] std::span<const float> outputs(Index sample) const {
    return {levels_.back().row(sample), static_cast<std::size_t>(levels_.back().width)};
  }
  /// Writes each sample's weighted loss, and starts the backward pass of their mean. The loss is the squared error if
  /// there are targets, and otherwise the cross-entropy.
  void compute_loss(std::span<const Pick> batch, const Goals& goals, std::span<float> losses);

  /// Calls use(position, gradient) for each weight, once the pass is done with it.
  template <class Use>
  void backward(const float* weights, bool to_inputs, const Use& use) const {
    for (int layer = topology_.layers() - 1; layer >= 0; --layer) {
      if (layer > 0 || to_inputs) backward_layer(weights, layer);
      use_gradient(layer, use);
    }
  }
  /// The gradient of a sample's first input. Those of the others follow it, `panel` floats apart.
  [[nodiscard]] const float* input_errors(Index sample) const {
    return levels_[0].errors.data() + levels_[0].at(sample, 0);
  }

 private:
  /// One layer's activations, in both layouts that the products need, and their gradients.
  struct Activations {
    Index width;
    Buffer<float> rows;    ///< A padded row for each sample.
    Buffer<float> panels;  ///< The same values, and the 1, by panel and unit.
    Buffer<float> errors;  ///< Their gradients, laid out as the panels are.

    [[nodiscard]] float* row(Index sample) const { return rows.data() + (sample * padded(width)); }
    [[nodiscard]] Index at(Index sample, Index unit) const { return Mask::hidden_place(sample, unit, width); }
  };

  void load(std::span<const float* const> rows) const;
  void forward_layer(const float* weights, int layer) const;
  void backward_layer(const float* weights, int layer) const;

  /// Calls body(tile, row, column) with an empty tile for each place in a product. A thread gets the same rows each
  /// time, so its weights stay in its cache, and takes them through a band of columns that fits beside them.
  template <class Body>
  void for_tiles(Index rows, Index columns, Index depth, const Body& body) const {
    constexpr Index least_work = 1 << 19;
    constexpr Index band_values = 1 << 16;
    const int threads = rows * round_up(columns, panel) * depth < least_work ? 1 : threads_;
    const Index band = round_up(ceil_div(band_values, depth), panel);
    parallel_shares(threads, ceil_div(rows, gemm::tile_rows(simd_)), [&](Index begin, Index end) {
      [[maybe_unused]] const FlushSubnormals flush;
      with_simd(simd_, [&](auto bytes) {
        using Own = gemm::Tile<bytes>;
        for (Index first = 0; first < columns; first += band) {
          for (Index task = begin; task < end; ++task) {
            for (Index column = first; column < std::min(columns, first + band); column += Own::columns)
              body(Own{}, task * Own::rows, column);
          }
        }
      });
    });
  }

  template <class Use>
  void use_gradient(int layer, const Use& use) const {
    const Activations& below = levels_[layer];
    const Activations& above = levels_[layer + 1];
    const Index stride = padded(below.width);
    const Index offset = topology_.offset(layer);
    for_tiles(above.width, below.width + 1, round_up(samples_, panel), [&](auto tile, Index first, Index column) {
      const Index units = std::min<Index>(tile.rows, above.width - first);
      for (Index sample = 0; sample < samples_; sample += panel) {
        tile.add({above.errors.data() + above.at(sample, first), panel, 1, units}, below.row(sample) + column, stride,
                 std::min(panel, samples_ - sample));
      }
      tile.for_rows(units, [&, own = use](Index row, const float* gradient) {
        const Index at = offset + ((first + row) * stride) + column;
#pragma omp simd
        for (int i = 0; i < tile.columns; ++i) own(at + i, gradient[i]);
      });
    });
  }

  Topology topology_;
  SimdLevel simd_;
  int threads_;
  Index capacity_;
  Index samples_ = 0;  ///< Of the present batch.
  Dropout dropout_;
  std::vector<Activations> levels_;  ///< The input comes first.
};

}  // namespace libgpu::mlp
