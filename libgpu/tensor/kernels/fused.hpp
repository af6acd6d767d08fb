// The calls that only some backends have. Without one, its operation is composed of the calls that all have.
#pragma once

#include <array>
#include <cmath>
#include <variant>
#include <vector>

#include "libgpu/tensor/kernels/calls.hpp"

namespace libgpu::tensor {

enum class Routine : std::uint8_t {
  chain,
  norm,
  absorption,  ///< A recording may move elementwise calls into a NormCall or a product.
  attention,
  any_convolution,
  ordered_scatter,  ///< Of several values that a Scatter stores to one place, the last stays.
};

/// Elementwise calls of one size, whose outputs are contiguous. An operand that overlaps any output is that output, so
/// they can all run on one part of the elements before the next.
struct ChainCall {
  static constexpr int in_memory = -1;
  struct Step {
    MapCall call;
    /// For each operand of the loop, the number of a temporary array that nothing outside the chain reads.
    std::array<int, Loop::operands> temporaries{in_memory, in_memory, in_memory, in_memory};
  };
  std::vector<Step> steps;
  int temporaries = 0;
};

/// Chains that may run in any order, or all at once. A chain of a single step may have any output.
struct IndependentChains {
  std::vector<ChainCall> chains;
};

/// Normalises each group of a contiguous array [runs, groups, length], then scales and shifts it.
struct NormCall {
  Index runs;
  Index groups;
  Index length;
  bool by_group;  ///< The weights and the bias have a value for each group, and otherwise for each place in a run.
  bool centred;   ///< The mean is taken away. Otherwise it counts as 0.
  float epsilon;
  const float* input;
  const float* weights;
  const float* bias;  ///< In the backward pass it is null if it has changed since the forward pass.
  float* means;       ///< Of each group. The forward pass writes these two, and the backward pass reads them.
  float* variances;
  float* result;  ///< The output, or the input's gradient. Unless by group, null asks only for the statistics.
  /// The output's gradient, for the backward pass. It also writes the gradients of the weights and then of the bias.
  const float* gradient = nullptr;
  float* parameter_gradients = nullptr;
  /// If set, the forward pass moves these by `momentum` towards its means and its unbiased variances.
  float* running_means = nullptr;
  float* running_variances = nullptr;
  float momentum = 0;

  // The rest need Routine::absorption. An array of the input's size may then be the same as another.
  const float* input_addend = nullptr;   ///< Forward, not by group: it is added to the input,
  float* input_sum = nullptr;            ///< and that sum is stored here unless this is null.
  const float* result_addend = nullptr;  ///< Forward by group, or backward not by group: it is added to the result.
  bool rectified = false;                ///< By group: a ReLU comes last. Its gradient needs the bias.

  [[nodiscard]] GPU_HOST_DEVICE float scale_for(float variance) const { return 1 / sqrtf(variance + epsilon); }
  GPU_HOST_DEVICE void set_statistics(Index group, float mean, float variance) const {
    means[group] = mean;
    variances[group] = variance;
    if (running_means == nullptr) return;
    const auto count = static_cast<float>(runs * length);
    running_means[group] = (running_means[group] * (1 - momentum)) + (mean * momentum);
    running_variances[group] =
        (running_variances[group] * (1 - momentum)) + (variance * (momentum * count / (count - 1)));
  }
};

/// softmax(scale Q K^T + mask) V for each head, without storing the scores. A row that sees no key gives zeros.
struct AttentionCall {
  /// A matrix for each head, whose rows are contiguous.
  template <class T>
  struct MatricesOf {
    T* data = nullptr;
    Index row_stride = 0;
  };
  using Matrices = MatricesOf<const float>;

  // These loops go over the heads in one order.
  Loop heads;    ///< Its operands after the first are the queries, the keys and the values.
  Loop others;   ///< Here they are the mask, the output and the output's gradient.
  Loop results;  ///< And here the inputs' gradients.
  Index query_count;
  Index key_count;
  Index key_width;
  Index value_width;
  float scale;
  bool causal;
  Matrices queries;
  Matrices keys;
  Matrices values;
  Matrices mask;  ///< It is added to the scores, unless its data is null.
  /// The forward pass writes these two, and the backward pass may read them. There are two statistics for each query,
  /// or none if no backward pass follows.
  MatricesOf<float> output;
  float* statistics;
  /// With the output's gradient set, the call is a backward pass.
  Matrices gradient;
  std::array<MatricesOf<float>, 3> input_gradients;
};

/// The positions of the first `kept` values, in stable order, of each row of a contiguous matrix. Every backend has
/// this call.
struct SortCall {
  Type type;
  const void* from;
  Index* to;
  Index rows;
  Index length;
  Index kept;
  bool descending;
};

using FusedCall = std::variant<IndependentChains, NormCall, AttentionCall, SortCall>;

}  // namespace libgpu::tensor
