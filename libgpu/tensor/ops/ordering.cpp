// The operations that depend on the order along an axis: running sums and sorting.
#include <array>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/tensor/ops/ops.hpp"

namespace libgpu::tensor {
namespace {

template <class T>
void store_running_sums(const Tensor& to, const Tensor& from, int axis) {
  using Total = typename RunningSum<T>::Total;
  if (to.size() == 0) return;
  Engine& engine = to.engine();
  const Index length = to.shape()[axis];
  // A piece adds up the totals before it, so a long line has about as many pieces as a piece has values. One CPU thread
  // is faster on a whole line than several are in two passes.
  const Context& context = *engine.context();
  const bool cuts = context.backend() != Backend::cpu || context.portable_kernels();
  // A GPU gives a warp to a contiguous piece, so some thousands of those fill it.
  const Index filling = std::abs(from.strides()[axis]) == 1 ? to.size() / 8192 : 0;
  const Index piece_length =
      greater_of(cuts ? greater_of(1024, filling) : length, static_cast<Index>(std::sqrt(length)));
  const Layout pieces = Layout::contiguous(to.shape().with(axis, ceil_div(length, piece_length)));
  const bool is_cut = length > piece_length;
  const Tensor totals =
      Tensor::empty(engine, {is_cut ? pieces.shape.product() : 0, sizeof(Total) / sizeof(Index)}, Type::int64);
  const auto starts = [&](const Tensor& tensor) {
    return tensor.layout().sliced(axis, 0, pieces.shape[axis], piece_length).strides;
  };
  const std::array strides{starts(to), starts(from), pieces.shape.all(0).with(axis, 1), pieces.strides};
  RunningSum<T> task{over(make_loop(pieces.shape, strides), lesser_of(length, piece_length)),
                     length,
                     piece_length,
                     to.strides()[axis],
                     from.strides()[axis],
                     pieces.strides[axis],
                     nullptr,
                     from.input<T>(),
                     totals.output<Total>(),
                     engine.fault()};
  if (is_cut) engine.run(Task(task));
  task.to = to.output<T>();
  std::is_integral_v<T> ? engine.run_checked("cumsum", Task(task)) : engine.run(Task(task));
}

/// The positions of the first `count` values in order, or of all.
Tensor first_positions(const char* name, const Tensor& a, Index axis, std::optional<Index> count, bool descending) {
  Engine& engine = a.engine();
  const int along = axis_of(name, axis, a.shape());
  const Index length = a.shape()[along];
  const Index kept = count.value_or(length);
  require(kept >= 0 && kept <= length, "{}: k is {}, and axis {} of the shape {} has {} values", name, kept, along,
          a.shape().text(), length);
  Tensor out = Tensor::empty(engine, a.shape().with(along, kept), Type::int64);
  if (out.size() == 0) return out;
  const Tensor rows = packed(transpose(as_number(a).detached(), along, -1));
  const Tensor target = transpose(out, along, -1);
  const Tensor sorted = target.layout().is_contiguous() ? target : Tensor::empty(engine, target.shape(), Type::int64);
  engine.run(FusedCall(SortCall{rows.type(), rows.input<void>(), sorted.output<Index>(), rows.size() / length, length,
                                kept, descending}));
  if (sorted != target) store(target, sorted);
  out.storage().bounds = {0, length - 1};
  return out;
}

}  // namespace

Tensor cumsum(const Tensor& a, Index axis) {
  const int along = axis_of("cumsum", axis, a.shape());
  const Tensor values = as_number(a);
  const Tensor out = Tensor::empty(a.engine(), a.shape(), values.type());
  with_number_type(out.type(), [&]<class T>(T /*element*/) { store_running_sums<T>(out, values, along); });
  return track(out, "cumsum", {a}, {}, [along](const Tensor& gradient, int, auto) {
    const Index length = gradient.shape()[along];
    const auto reversed = [&](const Tensor& tensor) {
      return tensor.alias(tensor.layout().sliced(along, length - 1, length, -1));
    };
    Tensor result = Tensor::empty(gradient.engine(), gradient.shape());
    store_running_sums<float>(reversed(result), reversed(gradient), along);
    return result;
  });
}

Tensor sort(const Tensor& a, Index axis, bool descending) {
  return select(a, axis, first_positions("sort", a, axis, {}, descending));
}

Tensor argsort(const Tensor& a, Index axis, bool descending) {
  return first_positions("argsort", a, axis, {}, descending);
}

Tensor top_k(const Tensor& a, Index k, Index axis, bool smallest) {
  return select(a, axis, first_positions("top_k", a, axis, k, !smallest));
}

Tensor arg_top_k(const Tensor& a, Index k, Index axis, bool smallest) {
  return first_positions("arg_top_k", a, axis, k, !smallest);
}

}  // namespace libgpu::tensor
