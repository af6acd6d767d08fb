// Blocked reductions: a long axis is cut into parts whose results are reduced in turn. Like pairwise summation, that
// also keeps a sum accurate.
#include <algorithm>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/kernels/reducers.hpp"

namespace libgpu::tensor::cpu {
namespace {

/// No running total takes more values than this.
constexpr Index longest_chain = 256;
constexpr Index row_lanes = 64;
constexpr Index most_columns = 2048;

template <class Reducer, class In>
typename Reducer::State reduce_row(const In* from, Index first, Index count) {
  if constexpr (std::is_same_v<Reducer, ArgmaxReducer<In>>) {
    // Two passes are faster: finding the maximum vectorises, and the search for its position then reads from the cache.
    const In most = reduce_row<MaxReducer<In>>(from, first, count);
    const In* found = is_nan(most) ? std::find_if(from, from + count, [](In value) { return is_nan(value); })
                                   : std::find(from, from + count, most);
    return {most, first + (found - from)};
  } else {
    typename Reducer::State total = Reducer::nothing();
    Index done = 0;
    if (count >= row_lanes) {
      typename Reducer::State lanes[row_lanes];
      std::ranges::fill(lanes, Reducer::nothing());
      for (; done + row_lanes <= count; done += row_lanes) {
#pragma omp simd
        for (Index i = 0; i < row_lanes; ++i) lanes[i] = Reducer::combine(lanes[i], Reducer::of(from[done + i], 0));
      }
#pragma GCC unroll 6
      for (Index half = row_lanes / 2; half > 0; half /= 2) {
#pragma omp simd
        for (Index i = 0; i < half; ++i) lanes[i] = Reducer::combine(lanes[i], lanes[half + i]);
      }
      total = lanes[0];
    }
    for (; done < count; ++done) total = Reducer::combine(total, Reducer::of(from[done], 0));
    return total;
  }
}

template <class Reducer, class In>
void reduce_columns(const In* from, Index stride, Index first, Index count, Index columns,
                    typename Reducer::State* totals) {
  std::fill_n(totals, columns, Reducer::nothing());
  Index row = 0;
  // Four rows at once are four streams from memory, and a quarter of the traffic to the totals.
  for (; row + 4 <= count; row += 4, from += 4 * stride) {
#pragma omp simd
    for (Index i = 0; i < columns; ++i) {
      const auto at = [&](Index below) { return Reducer::of(from[(below * stride) + i], first + row + below); };
      totals[i] =
          Reducer::combine(totals[i], Reducer::combine(Reducer::combine(at(0), at(1)), Reducer::combine(at(2), at(3))));
    }
  }
  for (; row < count; ++row, from += stride) {
    for (Index i = 0; i < columns; ++i) totals[i] = Reducer::combine(totals[i], Reducer::of(from[i], first + row));
  }
}

template <class Reducer, class In>
// NOLINTNEXTLINE(misc-no-recursion): each level is hundreds of times shorter.
void reduce_parts(Context& context, const ReduceCall& call, const In* from, Index length) {
  using State = typename Reducer::State;
  const Index inner = call.inner;
  const Index part_length = std::min(length, inner == 1 ? longest_chain * row_lanes : longest_chain);
  const Index parts = ceil_div(length, part_length);
  const Index bands = ceil_div(inner, most_columns);
  const Buffer<State> partials(context.pool(), parts > 1 ? call.outer * parts * inner : 0, "partial results");
  const Index tasks = call.outer * parts * bands;
  // Long runs of tasks keep the hardware prefetcher effective.
  const Index grain =
      std::max(ceil_div(piece, part_length * std::min(inner, most_columns)), tasks / (Index{16} * context.threads()));

  parallel_ranges(context.threads(), tasks, grain, [&](Index begin, Index end) {
    with_simd(context.simd(), [&](auto) {
      State totals[most_columns];
      for (Index task = begin; task < end; ++task) {
        const Index line = bands == 1 ? task : task / bands;
        const Index outer = parts == 1 ? line : line / parts;
        const Index first = (line - (outer * parts)) * part_length;
        const Index column = (task - (line * bands)) * most_columns;
        const Index count = std::min(part_length, length - first);
        const Index columns = std::min(most_columns, inner - column);
        const In* start = from + (((outer * length) + first) * inner) + column;
        if (inner == 1) {
          totals[0] = reduce_row<Reducer>(start, first, count);
        } else {
          reduce_columns<Reducer>(start, inner, first, count, columns, totals);
        }
        const Index at = (line * inner) + column;
        if (parts > 1) {
          std::copy_n(totals, columns, partials.data() + at);
        } else {
          std::transform(totals, totals + columns, static_cast<typename Reducer::Result*>(call.to) + at,
                         [&](State total) { return Reducer::finish(total, call); });
        }
      }
    });
  });
  if (parts > 1) reduce_parts<Reducer>(context, call, partials.data(), parts);
}

}  // namespace

void run(Context& context, const ReduceCall& call) {
  with_reducer(call, [&]<class Reducer>(Reducer) {
    reduce_parts<Reducer>(context, call, static_cast<const typename Reducer::Input*>(call.from), call.length);
  });
}

}  // namespace libgpu::tensor::cpu
