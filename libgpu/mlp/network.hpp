// A network's sizes and numbers, in the one layout that every backend uses.
#pragma once

#include <memory>
#include <vector>

#include "libgpu/core/spread.hpp"
#include "libgpu/mlp/pick.hpp"

namespace libgpu::mlp {

/// A row of `width` values is followed by a 1 and then by zeros up to this length. A unit's bias follows its weights in
/// the same way, so it is one more weight to every product and every update.
constexpr Index padded(Index width) { return round_up(width + 1, 32); }

struct Topology {
  std::vector<Index> widths;  ///< Of the input, each hidden layer and the classes.

  [[nodiscard]] int layers() const { return static_cast<int>(widths.size()) - 1; }
  [[nodiscard]] Index classes() const { return widths.back(); }
  /// Where a layer starts among all weights. It has a padded row for each of its units.
  [[nodiscard]] Index offset(int layer) const {
    Index sum = 0;
    for (int below = 0; below < layer; ++below) sum += widths[below + 1] * padded(widths[below]);
    return sum;
  }
  [[nodiscard]] Index size() const { return offset(layers()); }
};

/// All that a step changes.
struct State {
  std::vector<float> weights;
  std::vector<float> first;   ///< The velocity, or Adam's mean gradient; empty for plain SGD.
  std::vector<float> second;  ///< Adam's mean square; otherwise empty.
  Index steps = 0;

  auto tied() { return std::tie(weights, first, second, steps); }
};

/// Encoded samples.
struct Examples {
  Index rows = 0;
  Index stride = 0;
  std::unique_ptr<float[]> inputs;  ///< Padded rows.

  void spread(Team& team) {
    libgpu::spread(team, rows);
    libgpu::spread(team, stride);
    const Index bytes = rows * stride * Index{sizeof(float)};
    if (team.rank() > 0) {
      require_host_memory(static_cast<double>(bytes), "the samples");
      inputs = std::make_unique_for_overwrite<float[]>(rows * stride);
    }
    team.broadcast(inputs.get(), bytes, 0);
  }
};

}  // namespace libgpu::mlp
