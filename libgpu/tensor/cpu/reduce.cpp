// Blocked reductions: a long axis is cut into parts whose results are reduced in turn. Like pairwise summation, that
// also keeps a sum accurate.
#include <algorithm>

#include "libgpu/core/buffer.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/transpose.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/kernels/reducers.hpp"

namespace libgpu::tensor::cpu {
namespace {

/// No running total takes more values than this.
constexpr Index longest_chain = 256;
constexpr Index row_lanes = 64;
constexpr Index most_columns = 2048;

/// Rows that are shorter than this are transposed a block at a time, and reduced as columns.
constexpr Index short_row = 64;

template <class Reducer, class In>
concept FindsPositions = std::is_same_v<In, typename Reducer::Input> && requires { typename Reducer::Extreme; };

template <class Reducer, class In>
typename Reducer::State reduce_row(const In* from, Index first, Index count) {
  if constexpr (FindsPositions<Reducer, In>) {
    // Two passes are faster: finding the value vectorises, and the search for its position then reads from the cache.
    const In most = reduce_row<typename Reducer::Extreme>(from, first, count);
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

/// Values and positions are kept apart, so that the loop vectorises.
template <class Reducer, class In>
  requires FindsPositions<Reducer, In>
void reduce_columns(const In* from, Index stride, Index first, Index count, Index columns,
                    typename Reducer::State* totals) {
  In best[most_columns];
  int rows[most_columns];
  std::copy_n(from, columns, best);
  std::fill_n(rows, columns, 0);
  for (int row = 1; row < count; ++row) {
#pragma omp simd
    for (Index i = 0; i < columns; ++i) {
      const In better = Reducer::Extreme::combine(best[i], from[(row * stride) + i]);
      const int changed = better == best[i] ? rows[i] : row;
      rows[i] = is_nan(best[i]) ? rows[i] : changed;
      best[i] = better;
    }
  }
  for (Index i = 0; i < columns; ++i) totals[i] = {best[i], first + rows[i]};
}

template <class Reducer, class In>
  requires(!FindsPositions<Reducer, In>)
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

template <class Reducer>
void finish(const ReduceCall& call, const typename Reducer::State* totals, Index count, Index at) {
  const ReduceCall own = call;  // So that the compiler knows that no write changes it.
  auto* to = static_cast<typename Reducer::Result*>(call.to) + at;
  for (Index i = 0; i < count; ++i) to[i] = Reducer::finish(totals[i], own);
}

/// Reduces a packed matrix of few columns as a wider one, whose columns then fold together.
template <class Reducer, class In>
void reduce_few_columns(const In* from, Index count, Index columns, typename Reducer::State* totals) {
  const Index folds = row_lanes;
  const Index whole = count / folds;
  reduce_columns<Reducer>(from, folds * columns, 0, whole, folds * columns, totals);
  for (Index i = 0; i < count % folds * columns; ++i)
    totals[i] = Reducer::combine(totals[i], Reducer::of(from[(whole * folds * columns) + i], 0));
  for (Index half = folds / 2 * columns; half >= columns; half /= 2) {
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the wider matrix has most_columns at most.
    for (Index i = 0; i < half; ++i) totals[i] = Reducer::combine(totals[i], totals[half + i]);
  }
}

template <class Reducer>
void reduce_short_rows(Context& context, const ReduceCall& call) {
  constexpr Index block_values = short_row * 64;
  const Index block = std::min(most_columns, block_values / call.length / 16 * 16);
  parallel_ranges(context.threads(), call.outer, 16 * block, [&](Index begin, Index end) {
    with_simd(context.simd(), [&](auto) {
      alignas(64) float columns[block_values];
      typename Reducer::State totals[most_columns];
      for (Index first = begin; first < end; first += block) {
        const Index rows = std::min(block, end - first);
        transpose(context.simd(), static_cast<const float*>(call.from) + (first * call.length), call.length, columns,
                  block, call.length, rows);
        reduce_columns<Reducer>(&columns[0], block, 0, call.length, rows, totals);
        finish<Reducer>(call, totals, rows, first);
      }
    });
  });
}

template <class Reducer, class In>
// NOLINTNEXTLINE(misc-no-recursion): each level is hundreds of times shorter.
void reduce_parts(Context& context, const ReduceCall& call, const In* from, Index length) {
  using State = typename Reducer::State;
  const Index inner = call.inner;
  const bool folds = !finds_positions(call.reduction) && inner <= most_columns / row_lanes && length >= 4 * row_lanes;
  const Index part_length = std::min(length, inner == 1 || folds ? longest_chain * row_lanes : longest_chain);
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
        } else if (folds) {
          reduce_few_columns<Reducer>(start, count, columns, totals);
        } else {
          reduce_columns<Reducer>(start, inner, first, count, columns, totals);
        }
        const Index at = (line * inner) + column;
        if (parts > 1) {
          std::copy_n(totals, columns, partials.data() + at);
        } else {
          finish<Reducer>(call, totals, columns, at);
        }
      }
    });
  });
  if (parts > 1) reduce_parts<Reducer>(context, call, partials.data(), parts);
}

}  // namespace

void run(Context& context, const ReduceCall& call) {
  with_reducer(call, [&]<class Reducer>(Reducer) {
    if constexpr (std::is_same_v<typename Reducer::Input, float>) {
      if (call.inner == 1 && call.length < short_row && call.outer >= 16)
        return reduce_short_rows<Reducer>(context, call);
    }
    reduce_parts<Reducer>(context, call, static_cast<const typename Reducer::Input*>(call.from), call.length);
  });
}

}  // namespace libgpu::tensor::cpu
