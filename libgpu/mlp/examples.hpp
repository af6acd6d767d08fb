// Encoded samples.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "libgpu/core/communicator.hpp"
#include "libgpu/mlp/network.hpp"

namespace libgpu::mlp {

/// What a loss needs of each sample beside its class. Either vector may be empty.
struct Goals {
  std::vector<float> weights;
  std::vector<float> targets;  ///< The standardised numbers of a regression, a row for each sample.

  [[nodiscard]] bool empty() const { return weights.empty() && targets.empty(); }
  [[nodiscard]] float weight(Index row) const { return weights.empty() ? 1 : weights[row]; }
  /// The goals of the picked rows, each of which has `outputs` targets or none.
  [[nodiscard]] Goals of(std::span<const Pick> picks, Index outputs) const;
  auto tied() { return std::tie(weights, targets); }
};

/// Learners take only dense examples. One-hot categories can make those a thousand times as large as their file, so
/// such examples are kept sparse, in ELLPACK form, and a window of them at a time is made dense.
struct Examples {
  struct Entry {
    std::int32_t input;
    float value;
  };

  Examples() = default;
  /// Leaves the values unset. It is sparse if a row has at most `most_set` inputs that are not 0, and that pays.
  Examples(Index row_count, Index row_stride, Index most_set);
  /// Dense.
  Examples(Index row_count, Index row_stride) : Examples(row_count, row_stride, row_stride) {}

  [[nodiscard]] bool is_sparse() const { return entries_in_a_row > 0; }
  /// How many rows of sparse examples should be expanded at a time.
  [[nodiscard]] Index window_rows() const;
  [[nodiscard]] float at(Index row, Index input) const;
  /// Writes a row as `stride` values.
  void expand(Index row, float* to) const;
  void broadcast(Communicator& communicator);

  Index rows = 0;
  Index stride = 0;
  std::unique_ptr<float[]> inputs;  ///< Padded rows, if it is dense.
  Index entries_in_a_row = 0;
  std::vector<Entry> entries;
  Goals goals;  ///< Only training examples have them.
};

}  // namespace libgpu::mlp
