// Attention, a block of queries at a time, whose scores stay in the cache. The backward pass computes them again.
#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/transpose.hpp"
#include "libgpu/gemm/cpu/block.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/rows.hpp"

namespace libgpu::tensor::cpu {
namespace {

using Matrices = AttentionCall::Matrices;
using Results = AttentionCall::MatricesOf<float>;

template <class T>
AttentionCall::MatricesOf<T> moved(const AttentionCall::MatricesOf<T>& matrices, Index offset) {
  return {matrices.data == nullptr ? nullptr : matrices.data + offset, matrices.row_stride};
}

template <class T>
AttentionCall::MatricesOf<T> from_row(const AttentionCall::MatricesOf<T>& matrix, Index row) {
  return moved(matrix, row * matrix.row_stride);
}

/// One head's matrices, and the memory for working on them.
class Head {
 public:
  Head(Context& context, const AttentionCall& call, Index number)
      : call_(call),
        level_(context.simd()),
        stride_(round_up(call.key_count, row_group) | row_group),
        memory_(context.pool(), ((2 * block_rows(call)) + call.key_width + call.value_width) * stride_,
                "attention scores"),
        shares_(memory_.data()),
        slopes_(shares_ + (block_rows(call) * stride_)),
        key_columns_(slopes_ + (block_rows(call) * stride_)),
        value_columns_(key_columns_ + (call.key_width * stride_)) {
    const Loop::Offsets at = call.heads.locate(number);
    queries_ = moved(call.queries, at.of[1]);
    keys_ = moved(call.keys, at.of[2]);
    values_ = moved(call.values, at.of[3]);
    const Loop::Offsets others = call.others.locate(number);
    mask_ = moved(call.mask, others.of[1]);
    output_ = moved(call.output, others.of[2]);
    gradient_ = moved(call.gradient, others.of[3]);
    const Loop::Offsets results = call.results.locate(number);
    for (int i = 0; i < 3; ++i) input_gradients_[i] = moved(call.input_gradients[i], results.of[i + 1]);
    transpose(level_, keys_.data, keys_.row_stride, key_columns_, stride_, call.key_width, call.key_count);
  }

  static Index block_rows(const AttentionCall& call) {
    return std::min<Index>(call.query_count, call.causal || call.key_count > 1024 ? 64 : 128);
  }

  void forward(Index begin, Index end) const {
    for (Index first = begin; first < end; first += block_rows(call_)) {
      const Index rows = std::min(block_rows(call_), end - first);
      const Index seen = find_shares(first, rows);
      multiply(rows, call_.value_width, seen, {shares_, stride_}, values_, from_row(output_, first));
    }
  }

  void backward() const {
    const Index key_width = call_.key_width;
    const Index value_width = call_.value_width;
    const auto& [query_gradient, key_gradient, value_gradient] = input_gradients_;
    for (Index key = 0; key < call_.key_count; ++key) {
      std::fill_n(from_row(key_gradient, key).data, key_width, 0.0F);
      std::fill_n(from_row(value_gradient, key).data, value_width, 0.0F);
    }
    transpose(level_, values_.data, values_.row_stride, value_columns_, stride_, value_width, call_.key_count);
    for (Index first = 0; first < call_.query_count; first += block_rows(call_)) {
      const Index rows = std::min(block_rows(call_), call_.query_count - first);
      const Index seen = find_shares(first, rows);
      const Matrices gradient = from_row(gradient_, first);
      multiply(rows, seen, value_width, {gradient.data, gradient.row_stride}, {value_columns_, stride_},
               {slopes_, stride_});
      with_simd(level_, [&](auto) {
        for (Index row = 0; row < rows; ++row) {
          const float* shares = shares_ + (row * stride_);
          float* slopes = slopes_ + (row * stride_);
          const auto level = static_cast<float>(sum_over(seen, [=](Index i) { return shares[i] * slopes[i]; }));
          const float scale = call_.scale;
#pragma omp simd
          for (Index i = 0; i < seen; ++i) slopes[i] = scale * shares[i] * (slopes[i] - level);
        }
      });
      multiply(rows, key_width, seen, {slopes_, stride_}, keys_, from_row(query_gradient, first));
      multiply(seen, key_width, rows, {slopes_, stride_, 0, false}, from_row(queries_, first), key_gradient, 1);
      multiply(seen, value_width, rows, {shares_, stride_, 0, false}, gradient, value_gradient, 1);
    }
  }

 private:
  void multiply(Index m, Index n, Index k, const gemm::Operand& a, const Matrices& b, const Results& c, float beta = 0,
                float alpha = 1) const {
    const gemm::Product product{.m = m,
                                .n = n,
                                .k = k,
                                .alpha = alpha,
                                .beta = beta,
                                .a = a,
                                .b = {b.data, b.row_stride, 0, false},
                                .c = c.data,
                                .ldc = c.row_stride};
    gemm::multiply_block(product, {0, 0, m, 0, n, 0, k}, level_);
  }

  /// Writes the softmax of some queries' scores, and returns how many keys any of them sees.
  [[nodiscard]] Index find_shares(Index first, Index rows) const {
    const Index seen = call_.causal ? std::min(call_.key_count, first + rows) : call_.key_count;
    const Index padded = round_up(seen, row_group);
    multiply(rows, seen, call_.key_width, {from_row(queries_, first).data, queries_.row_stride},
             {key_columns_, stride_}, {shares_, stride_}, 0, call_.scale);
    with_simd(level_, [&](auto) {
      for (Index row = 0; row < rows; ++row) {
        float* scores = shares_ + (row * stride_);
        const Index own = call_.causal ? std::min(seen, first + row + 1) : seen;
        if (mask_.data != nullptr) {
          const float* mask = mask_.data + ((first + row) * mask_.row_stride);
#pragma omp simd
          for (Index i = 0; i < own; ++i) scores[i] += mask[i];
        }
        std::fill(scores + own, scores + padded, -INFINITY);
        const float most = largest_of(scores, padded);
        const double total = exponentiate(scores, scores, padded, most == -INFINITY ? 0 : most);
        const float factor = total == 0 ? 0.0F : static_cast<float>(1 / total);
#pragma omp simd
        for (Index i = 0; i < padded; ++i) scores[i] *= factor;
      }
    });
    return seen;
  }

  const AttentionCall& call_;
  SimdLevel level_;
  Index stride_;  ///< An odd number of cache lines, so that a column does not evict itself.
  Buffer<float> memory_;
  float* shares_;
  float* slopes_;  ///< The gradient of the shares, and then of the products of queries and keys.
  float* key_columns_;
  float* value_columns_;
  Matrices queries_;
  Matrices keys_;
  Matrices values_;
  Matrices mask_;
  Matrices gradient_;
  Results output_;
  std::array<Results, 3> input_gradients_;
};

}  // namespace

void run(Context& context, const AttentionCall& call) {
  const Index heads = call.heads.size;
  if (call.gradient.data != nullptr)
    return parallel_for(context.threads(), heads, [&](Index head) { Head(context, call, head).backward(); });
  const Index rows = 4 * Head::block_rows(call);
  const Index parts = ceil_div(call.query_count, rows);
  parallel_for(context.threads(), heads * parts, [&](Index task) {
    const Index first = task % parts * rows;
    Head(context, call, task / parts).forward(first, std::min(call.query_count, first + rows));
  });
}

}  // namespace libgpu::tensor::cpu
