// A block's head of attention, and its own rows of it.
#pragma once

#include "libgpu/tensor/cuda/attention/tiles.cuh"

namespace libgpu::tensor::gpu::attention {

template <Role Own>
class Head {
 public:
  static constexpr bool has_keys = Own == Role::keys;

  __device__ explicit Head(const Job& job)
      : call_(job.call), number_(job.blocks.narrow_quotient(static_cast<int>(blockIdx.x))) {
    const auto blocks = static_cast<int>(job.blocks.divisor());
    const int block = static_cast<int>(blockIdx.x) - (number_ * blocks);
    // Under a causal mask the longest blocks then start first.
    first_ = (has_keys ? block : blocks - 1 - block) * own_rows;
    inputs_ = call_.heads.locate(number_);
    others_ = call_.others.locate(number_);
  }

  /// Of its own rows.
  [[nodiscard]] __device__ int first() const { return first_; }
  /// The other rows that any of its own meets.
  [[nodiscard]] __device__ int begin() const { return has_keys && call_.causal ? first_ : 0; }
  [[nodiscard]] __device__ int end() const {
    if (has_keys) return query_count();
    return call_.causal ? min(key_count(), first_ + own_rows) : key_count();
  }
  [[nodiscard]] __device__ int query_count() const { return static_cast<int>(call_.query_count); }
  /// Among the queries of all heads.
  [[nodiscard]] __device__ Index query_number(int query) const { return (number_ * call_.query_count) + query; }

  [[nodiscard]] __device__ auto queries() const { return of(call_.queries, inputs_.of[1], false, call_.key_width); }
  [[nodiscard]] __device__ auto keys() const { return of(call_.keys, inputs_.of[2], true, call_.key_width); }
  [[nodiscard]] __device__ auto values() const { return of(call_.values, inputs_.of[3], true, call_.value_width); }
  [[nodiscard]] __device__ auto output() const { return of(call_.output, others_.of[2], false, call_.value_width); }
  [[nodiscard]] __device__ auto gradient() const { return of(call_.gradient, others_.of[3], false, call_.value_width); }
  [[nodiscard]] __device__ auto input_gradient(int input) const {
    return of(call_.input_gradients[input], call_.results.locate(number_).of[input + 1], input > 0,
              input == 2 ? call_.value_width : call_.key_width);
  }

  /// Turns dot products with the rows from `other` on into scores, which are minus infinity where the query does not
  /// see the key.
  __device__ void make_scores(Sums& dots, int other) const {
#pragma unroll
    for (float& dot : dots) dot = __fmul_rn(dot, call_.scale);
    if (call_.mask.data != nullptr) {
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const int query = min(has_keys ? other + column_of(i) : first_ + row_of(i), query_count() - 1);
        const int key = min(has_keys ? first_ + row_of(i) : other + column_of(i), key_count() - 1);
        dots[i] += __ldg(call_.mask.data + others_.of[1] + (query * call_.mask.row_stride) + key);
      }
    }
    const int others = has_keys ? query_count() : key_count();
    if (other + other_rows <= others && !(call_.causal && other >= first_ && other < first_ + own_rows)) return;
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      const int row = first_ + row_of(i);
      const int least = has_keys && call_.causal ? row : 0;
      const int limit = !has_keys && call_.causal ? min(row + 1, others) : others;
      if (other + column_of(i) < least || other + column_of(i) >= limit) dots[i] = -INFINITY;
    }
  }

 private:
  [[nodiscard]] __device__ int key_count() const { return static_cast<int>(call_.key_count); }

  template <class T>
  [[nodiscard]] __device__ HeadMatrix<T> of(const AttentionCall::MatricesOf<T>& all, Index offset, bool by_key,
                                            Index width) const {
    return {all.data + offset, all.row_stride, by_key ? key_count() : query_count(), static_cast<int>(width)};
  }

  const AttentionCall& call_;
  int number_;
  int first_;
  Loop::Offsets inputs_;
  Loop::Offsets others_;
};

}  // namespace libgpu::tensor::gpu::attention
