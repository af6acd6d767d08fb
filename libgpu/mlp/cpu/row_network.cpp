#include "libgpu/mlp/cpu/row_network.hpp"

#include <algorithm>

#include "libgpu/core/host_memory.hpp"

namespace libgpu::mlp {
namespace {

/// So many inputs are added in one pass over the sums.
constexpr Index inputs_at_once = 4;

}  // namespace

RowNetwork::RowNetwork(const Topology& topology, const float* weights) : widths_(topology.widths) {
  require_host_memory(static_cast<double>(topology.size()) * sizeof(float), "the network");
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const Index inputs = widths_[layer];
    const Index units = widths_[layer + 1];
    const Index lines = ceil_div(units, lanes);
    const Index start = std::ssize(weights_);
    weights_.resize(start + ((inputs + 1) * lines));
    for (Index line = 0; line < lines; ++line) {
      for (Index input = 0; input <= inputs; ++input) {
        for (Index unit = line * lanes; unit < std::min(units, (line + 1) * lanes); ++unit)
          weights_[start + (input * lines) + line].values[unit % lanes] = weights[(unit * padded(inputs)) + input];
      }
    }
    weights += units * padded(inputs);
  }
}

void RowNetwork::forward(SimdLevel simd, const float* inputs, float* outputs) const {
  [[maybe_unused]] const FlushSubnormals flush;
  const Index widest = std::ranges::max(widths_);
  std::vector<Line> sums(ceil_div(widest, lanes));
  std::vector<float> factors(widest + inputs_at_once);
  std::vector<const Line*> rows(factors.size());
  const auto sum_of = [&](Index unit) { return sums[unit / lanes].values[unit % lanes]; };
  const Line* weights = weights_.data();
  for (std::size_t layer = 0; layer + 1 < widths_.size(); ++layer) {
    const Index width = widths_[layer];
    const Index lines = ceil_div(widths_[layer + 1], lanes);
    // An input of 0, such as that of a unit which ReLU has shut, adds nothing.
    Index count = 0;
    for (Index input = 0; input < width; ++input) {
      rows[count] = weights + (input * lines);
      factors[count] = layer == 0 ? inputs[input] : sum_of(input);
      count += (layer == 0 ? factors[count] == 0 : factors[count] <= 0) ? 0 : 1;
    }
    std::fill_n(&rows[count], inputs_at_once, weights + (width * lines));
    std::fill_n(&factors[count], inputs_at_once, 0.0F);
    factors[count++] = 1;
    std::fill_n(sums.begin(), lines, Line{});
    with_simd(simd, [=, rows = rows.data(), factors = factors.data(), sums = sums.data()](auto bytes) {
      constexpr Index step = bytes / sizeof(float);
      using Lanes = Pack<float, step>;
      for (Index first = 0; first < count; first += inputs_at_once) {
        for (Index line = 0; line < lines; ++line) {
          for (Index lane = 0; lane < lanes; lane += step) {
            Lanes sum = Lanes::load(sums[line].values + lane);
#pragma GCC unroll 4
            for (Index i = first; i < first + inputs_at_once; ++i)
              sum.lanes += factors[i] * Lanes::load(rows[i][line].values + lane).lanes;
            sum.store(sums[line].values + lane);
          }
        }
      }
    });
    weights += (width + 1) * lines;
  }
  for (Index unit = 0; unit < widths_.back(); ++unit) outputs[unit] = sum_of(unit);
}

}  // namespace libgpu::mlp
