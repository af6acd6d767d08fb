// The forward pass for one sample, which would leave most lanes of a tile empty. Vectors run along the units instead,
// and each sum keeps the order that it has in a tile, so a sample gets the same outputs alone as in a batch.
#pragma once

#include "libgpu/core/simd.hpp"
#include "libgpu/mlp/network.hpp"

namespace libgpu::mlp {

/// So few samples are faster one at a time.
constexpr Index most_lone_rows = 8;

class RowNetwork {
 public:
  /// Copies weights that are laid out as in State.
  RowNetwork(const Topology& topology, const float* weights);

  void forward(SimdLevel simd, const float* inputs, float* outputs) const;

 private:
  static constexpr Index lanes = 16;
  /// A vector that straddled two cache lines would take twice as long to load.
  struct alignas(lanes * sizeof(float)) Line {
    float values[lanes];
  };

  std::vector<Index> widths_;
  std::vector<Line> weights_;  ///< Each layer has a row of whole lines for each of its inputs, and one for its bias.
};

}  // namespace libgpu::mlp
