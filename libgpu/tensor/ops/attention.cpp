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

Tensor with_contiguous_rows(const Tensor& a) { return !a || a.strides()[a.rank() - 1] == 1 ? a : copy_of(a); }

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

  [[nodiscard]] AttentionCall sizes_of(std::span<const Tensor> arrays) const {
    AttentionCall call{};
    call.heads = loop_over({});
    call.query_count = rows_in(arrays[0]);
    call.key_count = rows_in(arrays[1]);
    call.key_width = columns_in(arrays[1]);
    call.value_width = columns_in(arrays[2]);
    call.scale = scale;
    call.causal = causal;
    return call;
  }

  [[nodiscard]] Tensor fused(const std::array<Tensor, 4>& arrays) const {
    std::vector<Tensor> saved;
    saved.reserve(arrays.size() + 2);
    for (const Tensor& array : arrays) saved.push_back(with_contiguous_rows(array));
    Engine& engine = arrays[0].engine();
    const Tensor out = laid_out_as(saved[0], columns_in(arrays[2]));
    const Tensor statistics = std::ranges::any_of(arrays, is_tracked)
                                  ? Tensor::empty(engine, matrices(heads, rows_in(arrays[0]), 2))
                                  : Tensor();
    AttentionCall call = call_for(saved, out, {});
    call.output = written(out);
    call.statistics = statistics ? statistics.output() : nullptr;
    engine.run(FusedCall(call));
    saved.insert(saved.end(), {out.detached(), statistics});
    return track_jointly(out, "attention", {arrays[0], arrays[1], arrays[2]}, std::move(saved),
                         [self = *this](const Tensor& gradient, std::span<const Tensor> kept) {
                           return self.gradients(with_contiguous_rows(gradient), kept);
                         });
  }

  /// After the four arrays, `saved` has the output and the statistics.
  [[nodiscard]] std::vector<Tensor> gradients(const Tensor& gradient, std::span<const Tensor> saved) const {
    AttentionCall call = call_for(saved, saved[4], gradient);
    call.output = {const_cast<float*>(saved[4].input()), strides_of(saved[4])[heads.size()]};
    call.statistics = const_cast<float*>(saved[5].input());
    std::vector<Tensor> results;
    for (int i = 0; i < 3; ++i) {
      results.push_back(laid_out_as(saved[i], columns_in(saved[i])));
      call.input_gradients[i] = written(results[i]);
    }
    call.results = loop_over({results[0], results[1], results[2]});
    gradient.engine().run(FusedCall(call));
    return results;
  }

  [[nodiscard]] AttentionCall call_for(std::span<const Tensor> arrays, const Tensor& out,
                                       const Tensor& gradient) const {
    AttentionCall call = sizes_of(arrays);
    call.heads = loop_over({arrays[0], arrays[1], arrays[2]});
    call.others = loop_over({arrays[3], out, gradient});
    call.queries = read(arrays[0]);
    call.keys = read(arrays[1]);
    call.values = read(arrays[2]);
    call.mask = read(arrays[3]);
    call.gradient = read(gradient);
    return call;
  }

  /// An empty matrix for each head, with axes in the same order in memory as those of `model`. Heads that were cut from
  /// the rows of one matrix are then joined again without a copy.
  [[nodiscard]] Tensor laid_out_as(const Tensor& model, Index columns) const {
    const Dims shape = matrices(heads, rows_in(model), columns);
    const Layout own{shape.with(shape.size() - 1, columns_in(model)), strides_of(model)};
    const Dims order = own.memory_order();
    if (own.overlaps_itself() || order[shape.size() - 1] != shape.size() - 1)
      return Tensor::empty(model.engine(), shape);
    const Tensor memory = Tensor::empty(model.engine(), Layout::contiguous(shape).permuted(order).shape);
    return memory.alias(memory.layout().permuted(inverse_of(order)));
  }

  [[nodiscard]] Dims strides_of(const Tensor& array) const {
    return array.layout().broadcast_strides(matrices(heads, rows_in(array), columns_in(array)));
  }
  [[nodiscard]] AttentionCall::Matrices read(const Tensor& array) const {
    return array ? AttentionCall::Matrices{array.input(), strides_of(array)[heads.size()]} : AttentionCall::Matrices{};
  }
  [[nodiscard]] AttentionCall::MatricesOf<float> written(const Tensor& array) const {
    return {array.output(), strides_of(array)[heads.size()]};
  }
  [[nodiscard]] Loop loop_over(const std::array<Tensor, 3>& arrays) const {
    std::array<Dims, 4> strides{Layout::contiguous(heads).strides};
    for (int i = 0; i < 3; ++i) strides[i + 1] = arrays[i] ? batch_of(strides_of(arrays[i])) : Dims();
    return make_loop(heads, strides);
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
  const Engine& engine = queries.engine();
  const bool fuses = engine.has(Routine::attention) && !is_empty && !is_tracked(mask) &&
                     engine.kernels().suits(layer.sizes_of(arrays));
  return fuses ? layer.fused(arrays) : layer.composed(arrays);
}

}  // namespace libgpu::tensor
