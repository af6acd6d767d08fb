// A network's sizes and numbers, in the one layout that every backend uses.
#pragma once

#include <tuple>
#include <vector>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/mlp/pick.hpp"

namespace libgpu::mlp {

/// A row of `width` values is followed by a 1 and then by zeros up to this length. A unit's bias follows its weights in
/// the same way, so products and updates treat the bias as one more weight.
constexpr Index padded(Index width) { return round_up(width + 1, 32); }

struct Topology {
  std::vector<Index> widths;  ///< Of the input, each hidden layer and the outputs.

  [[nodiscard]] int layers() const { return static_cast<int>(widths.size()) - 1; }
  [[nodiscard]] Index outputs() const { return widths.back(); }
  /// Where a layer starts among all weights. It has a padded row for each of its units.
  [[nodiscard]] Index offset(int layer) const {
    Index sum = 0;
    for (int below = 0; below < layer; ++below) sum += widths[below + 1] * padded(widths[below]);
    return sum;
  }
  [[nodiscard]] Index size() const { return offset(layers()); }
};

/// Everything that a training step changes.
struct State {
  std::vector<float> weights;
  std::vector<float> first;   ///< The velocity, or Adam's mean gradient; empty for plain SGD.
  std::vector<float> second;  ///< Adam's mean square; otherwise empty.
  Index steps = 0;

  auto tied() { return std::tie(weights, first, second, steps); }
};

}  // namespace libgpu::mlp
