// Which columns a model relies on, by permutation importance (Breiman, 2001).
#pragma once

#include <functional>

#include "libgpu/mlp/data/encoder.hpp"

namespace libgpu::mlp {

struct Importance {
  Index column = 0;
  /// How much the squared error grows when the column is shuffled, as a share of the baseline's.
  double value = 0;
};

/// How many rows the measurement can afford, given the operations that one prediction takes. It is 0 for pixels and for
/// very wide tables.
Index rows_for_importance(const Encoding& encoding, double work);

struct Sample;

/// The most important column comes first. `chosen` are places among the sample's rows, in random order, and `outputs`
/// predicts all rows of an encoder.
std::vector<Importance> importances_of(const Encoding& encoding, const Sample& sample,
                                       std::span<const std::int32_t> chosen,
                                       const std::function<std::vector<float>(const Encoder&, const Rows&)>& outputs);

}  // namespace libgpu::mlp
