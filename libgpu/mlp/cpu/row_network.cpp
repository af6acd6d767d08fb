#include "libgpu/mlp/cpu/row_network.hpp"

#include <algorithm>

#include "libgpu/core/host_memory.hpp"

namespace libgpu::mlp {
namespace {

constexpr Index lanes = 16;
/// So many inputs are added in one pass over the sums.
constexpr Index inputs_at_once = 4;

}  // namespace

RowNetwork::RowNetwork(const Topology& topology, const float* weights) : widths_(topology.widths) {
  require_host_memory(static_cast<double>(topology.size()) * sizeof(float), "the network");
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const Index inputs = widths_[layer];
    const Index units = widths_[layer + 1];
    const Index stride = round_up(units, lanes);
    const Index start = std::ssize(weights_);
    weights_.resize(start + ((inputs + 1) * stride));
    for (Index first = 0; first < units; first += lanes) {
      for (Index input = 0; input <= inputs; ++input) {
        for (Index unit = first; unit < std::min(units, first + lanes); ++unit)
          weights_[start + (input * stride) + unit] = weights[(unit * padded(inputs)) + input];
      }
    }
    weights += units * padded(inputs);
  }
}

void RowNetwork::forward(SimdLevel simd, const float* inputs, float* outputs) const {
  [[maybe_unused]] const FlushSubnormals flush;
  const Index longest = round_up(std::ranges::max(widths_), lanes) + inputs_at_once;
  std::vector<float> scratch(2 * longest);
  float* const sums = scratch.data();
  float* const factors = sums + longest;
  std::vector<const float*> rows(longest);
  const float* weights = weights_.data();
  for (std::size_t layer = 0; layer + 1 < widths_.size(); ++layer) {
    const Index width = widths_[layer];
    const Index stride = round_up(widths_[layer + 1], lanes);
    // An input of 0, such as that of a unit which ReLU has shut, adds nothing.
    Index count = 0;
    for (Index input = 0; input < width; ++input) {
      rows[count] = weights + (input * stride);
      factors[count] = layer == 0 ? inputs[input] : sums[input];
      count += (layer == 0 ? factors[count] == 0 : factors[count] <= 0) ? 0 : 1;
    }
    std::fill_n(&rows[count], inputs_at_once, weights + (width * stride));
    std::fill_n(factors + count, inputs_at_once, 0.0F);
    factors[count++] = 1;
    std::fill_n(sums, stride, 0.0F);
    with_simd(simd, [=, rows = rows.data()](auto bytes) {
      using Lanes = Pack<float, bytes / sizeof(float)>;
      for (Index first = 0; first < count; first += inputs_at_once) {
        for (Index unit = 0; unit < stride; unit += bytes / sizeof(float)) {
          Lanes sum = Lanes::load(sums + unit);
#pragma GCC unroll 4
          for (Index i = first; i < first + inputs_at_once; ++i)
            sum.lanes += factors[i] * Lanes::load(rows[i] + unit).lanes;
          sum.store(sums + unit);
        }
      }
    });
    weights += (width + 1) * stride;
  }
  std::copy_n(sums, widths_.back(), outputs);
}

}  // namespace libgpu::mlp
