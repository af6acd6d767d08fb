// Scaled dot-product attention.
#include <algorithm>
#include <array>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

Index rows_in(const Tensor& a) { return a.shape()[a.rank() - 2]; }
Index columns_in(const Tensor& a) { return a.shape()[a.rank() - 1]; }

/// Its arrays are the queries, the keys, the values, and a mask to add or an empty handle.
struct Attention {
  Dims heads;
  bool causal;
  float scale;

  [[nodiscard]] Tensor composed(const std::array<Tensor, 4>& arrays) const {
    const auto& [queries, keys, values, mask] = arrays;
    Tensor offsets = mask;
    if (causal) {
      const auto places = [](const Tensor& a) {
        return arange(a.engine(), Type::int64, 0, static_cast<double>(rows_in(a)), 1);
      };
      const Tensor later = greater(places(keys), reshape(places(queries), {rows_in(queries), 1}));
      offsets = masked_fill(mask ? mask : filled(keys.engine(), {}, 0), later, -HUGE_VAL);
    }
    // A query that sees no key would have a softmax of NaN.
    Tensor blind;
    if (mask && rows_in(keys) > 0) {
      blind = equal(max(offsets.detached(), std::array{Index{-1}}, true), -INFINITY);
      offsets = masked_fill(offsets, blind, 0);
    }
    const Tensor scores = matmul(apply<formulas::Mul>(queries, scale), transpose(keys));
    const Tensor out = matmul(softmax(offsets ? apply<formulas::Add>(scores, offsets) : scores, -1), values);
    return blind ? masked_fill(out, blind, 0) : out;
  }

  [[nodiscard]] AttentionCall call_for(std::span<const Tensor> arrays) const {
    std::array<Dims, 4> strides;
    std::array<AttentionCall::Matrices, 4> starts;
    for (int i = 0; i < 4; ++i) {
      if (!arrays[i]) continue;
      const Dims all = arrays[i].layout().broadcast_strides(matrices(heads, rows_in(arrays[i]), columns_in(arrays[i])));
      strides[i] = batch_of(all);
      starts[i] = {arrays[i].input(), all[heads.size()]};
    }
    const Dims order = Layout::contiguous(heads).strides;
    return {.heads = make_loop(heads, std::array{order, strides[0], strides[1], strides[2]}),
            .masks = make_loop(heads, std::array{order, strides[3]}),
            .query_count = rows_in(arrays[0]),
            .key_count = rows_in(arrays[1]),
            .key_width = columns_in(arrays[1]),
            .value_width = columns_in(arrays[2]),
            .scale = scale,
            .causal = causal,
            .queries = starts[0],
            .keys = starts[1],
            .values = starts[2],
            .mask = starts[3],
            .output = nullptr};
  }

  [[nodiscard]] Tensor fused(const std::array<Tensor, 4>& arrays) const {
    std::vector<Tensor> saved;
    saved.reserve(arrays.size());
    for (const Tensor& array : arrays)
      saved.push_back(!array || array.strides()[array.rank() - 1] == 1 ? array : copy_of(array));
    AttentionCall call = call_for(saved);
    const Tensor out = Tensor::empty(arrays[0].engine(), matrices(heads, call.query_count, call.value_width));
    call.output = out.output();
    out.engine().run(FusedCall(call));
    const auto derivative = [self = *this](const Tensor& gradient, std::span<const Tensor> kept) {
      const Tensor from = packed(gradient);
      AttentionCall back = self.call_for(kept);
      back.gradient = from.input();
      std::vector<Tensor> results;
      for (int i = 0; i < 3; ++i) {
        results.push_back(Tensor::empty(from.engine(), matrices(self.heads, rows_in(kept[i]), columns_in(kept[i]))));
        back.input_gradients[i] = results[i].output();
      }
      from.engine().run(FusedCall(back));
      return results;
    };
    return track_jointly(out, "attention", {arrays[0], arrays[1], arrays[2]}, std::move(saved), derivative);
  }
};

/// What to add to the scores, with two axes at least and a value for each key.
Tensor offsets_of(const Tensor& mask, const Dims& scores) {
  require(!is_integer(mask.type()),
          "attention: the mask is int64; convert it to bool if 1 marks the keys to attend to");
  require(try_broadcast(mask.shape(), scores) == scores,
          "attention: the mask of shape {} does not broadcast to the scores of shape {}", mask.shape().text(),
          scores.text());
  const Tensor offsets =
      mask.type() == Type::float32 ? mask : masked_fill(filled(mask.engine(), {}, -HUGE_VAL), mask, 0);
  return expand(offsets, broadcast("attention", mask.shape(), {1, scores[scores.size() - 1]}));
}

}  // namespace

Tensor attention(const Tensor& queries, const Tensor& keys, const Tensor& values, const Tensor& mask, bool causal,
                 float scale) {
  constexpr auto name = "attention";
  for (const Tensor& other : {keys, values, mask}) {
    if (other) check_same_context(name, queries, other);
  }
  auto heads = try_broadcast(batch_of(queries.shape()), batch_of(keys.shape()));
  if (heads) heads = try_broadcast(*heads, batch_of(values.shape()));
  if (!heads || std::min({queries.rank(), keys.rank(), values.rank()}) < 2 || columns_in(queries) != columns_in(keys) ||
      rows_in(keys) != rows_in(values)) {
    fail(Status::bad_argument,
         "attention: queries of shape {}, keys of shape {} and values of shape {} are not [..., queries, width], [..., "
         "keys, width] and [..., keys, outputs]",
         queries.shape().text(), keys.shape().text(), values.shape().text());
  }
  require(std::isfinite(scale), "attention: the scale is {}; it must be finite", scale);
  const Attention layer{*heads, causal, scale != 0 ? scale : 1 / std::sqrt(static_cast<float>(columns_in(keys)))};
  const std::array arrays{as_float(name, queries), as_float(name, keys), as_float(name, values),
                          mask ? offsets_of(mask, matrices(*heads, rows_in(queries), rows_in(keys))) : Tensor()};
  const bool is_empty = queries.size() == 0 || keys.size() == 0 || values.size() == 0;
  return queries.engine().has(Routine::attention) && !is_empty && !is_tracked(mask) ? layer.fused(arrays)
                                                                                    : layer.composed(arrays);
}

}  // namespace libgpu::tensor
