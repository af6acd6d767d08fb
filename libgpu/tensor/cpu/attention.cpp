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

/// One head's matrices, and the memory for working on them.
class Head {
 public:
  Head(Context& context, const AttentionCall& call, Index number)
      : call_(call),
        level_(context.simd()),
        number_(number),
        stride_(round_up(call.key_count, row_group) | row_group),
        memory_(context.pool(), ((2 * block_rows(call)) + call.key_width + call.value_width) * stride_,
                "attention scores"),
        shares_(memory_.data()),
        slopes_(shares_ + (block_rows(call) * stride_)),
        key_columns_(slopes_ + (block_rows(call) * stride_)),
        value_columns_(key_columns_ + (call.key_width * stride_)) {
    const Loop::Offsets at = call.heads.locate(number);
    queries_ = {call.queries.data + at.of[1], call.queries.row_stride};
    keys_ = {call.keys.data + at.of[2], call.keys.row_stride};
    values_ = {call.values.data + at.of[3], call.values.row_stride};
    if (call.mask.data != nullptr) mask_ = {call.mask.data + call.masks.locate(number).of[1], call.mask.row_stride};
    transpose(level_, keys_.data, keys_.row_stride, key_columns_, stride_, call.key_width, call.key_count);
  }

  static Index block_rows(const AttentionCall& call) {
    return std::min<Index>(call.query_count, call.causal || call.key_count > 1024 ? 64 : 128);
  }

  void forward(Index begin, Index end) const {
    for (Index first = begin; first < end; first += block_rows(call_)) {
      const Index rows = std::min(block_rows(call_), end - first);
      const Index seen = find_shares(first, rows);
      multiply(rows, call_.value_width, seen, {shares_, stride_}, values_, output_row(call_.output, first),
               call_.value_width);
    }
  }

  void backward() const {
    const Index key_width = call_.key_width;
    const Index value_width = call_.value_width;
    float* key_gradient = call_.input_gradients[1] + (number_ * call_.key_count * key_width);
    float* value_gradient = call_.input_gradients[2] + (number_ * call_.key_count * value_width);
    std::fill_n(key_gradient, call_.key_count * key_width, 0.0F);
    std::fill_n(value_gradient, call_.key_count * value_width, 0.0F);
    transpose(level_, values_.data, values_.row_stride, value_columns_, stride_, value_width, call_.key_count);
    for (Index first = 0; first < call_.query_count; first += block_rows(call_)) {
      const Index rows = std::min(block_rows(call_), call_.query_count - first);
      const Index seen = find_shares(first, rows);
      const Matrices gradient{output_row(call_.gradient, first), value_width};
      multiply(rows, seen, value_width, {gradient.data, value_width}, {value_columns_, stride_}, slopes_, stride_);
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
      float* query_gradient = call_.input_gradients[0] + (((number_ * call_.query_count) + first) * key_width);
      multiply(rows, key_width, seen, {slopes_, stride_}, keys_, query_gradient, key_width);
      multiply(seen, key_width, rows, {slopes_, stride_, 0, false}, queries_from(first), key_gradient, key_width, 1);
      multiply(seen, value_width, rows, {shares_, stride_, 0, false}, gradient, value_gradient, value_width, 1);
    }
  }

 private:
  template <class T>
  [[nodiscard]] T* output_row(T* outputs, Index row) const {
    return outputs + (((number_ * call_.query_count) + row) * call_.value_width);
  }
  [[nodiscard]] Matrices queries_from(Index row) const {
    return {queries_.data + (row * queries_.row_stride), queries_.row_stride};
  }

  void multiply(Index m, Index n, Index k, const gemm::Operand& a, const Matrices& b, float* c, Index c_stride,
                float beta = 0, float alpha = 1) const {
    const gemm::Product product{.m = m,
                                .n = n,
                                .k = k,
                                .alpha = alpha,
                                .beta = beta,
                                .a = a,
                                .b = {b.data, b.row_stride, 0, false},
                                .c = c,
                                .ldc = c_stride};
    gemm::multiply_block(product, {0, 0, m, 0, n, 0, k}, level_);
  }

  /// Writes the softmax of some queries' scores, and returns how many keys any of them sees.
  [[nodiscard]] Index find_shares(Index first, Index rows) const {
    const Index seen = call_.causal ? std::min(call_.key_count, first + rows) : call_.key_count;
    const Index padded = round_up(seen, row_group);
    multiply(rows, seen, call_.key_width, {queries_from(first).data, queries_.row_stride}, {key_columns_, stride_},
             shares_, stride_, 0, call_.scale);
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
  Index number_;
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
};

}  // namespace

void run(Context& context, const AttentionCall& call) {
  const Index heads = call.heads.size;
  if (call.gradient != nullptr)
    return parallel_for(context.threads(), heads, [&](Index head) { Head(context, call, head).backward(); });
  const Index rows = 4 * Head::block_rows(call);
  const Index parts = ceil_div(call.query_count, rows);
  parallel_for(context.threads(), heads * parts, [&](Index task) {
    const Index first = task % parts * rows;
    Head(context, call, task / parts).forward(first, std::min(call.query_count, first + rows));
  });
}

}  // namespace libgpu::tensor::cpu
