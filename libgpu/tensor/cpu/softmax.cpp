// Softmax, a row or a band of columns at a time while it is in the cache. The maximum may miss a NaN, but it spreads
// through the sum.
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/transpose.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/rows.hpp"
#include "libgpu/tensor/cpu/vector_math.hpp"

namespace libgpu::tensor::cpu {
namespace {

constexpr Index band = 256;
/// Rows that are shorter than this are transposed a band at a time.
constexpr Index short_row = 2 * row_group;

void normalise_row(const float* from, float* to, Index length, bool logarithm) {
  const float most = largest_of(from, length);
  const double total = exponentiate(from, to, length, most);
  const auto factor = static_cast<float>(logarithm ? std::log(total) : 1 / total);
  if (logarithm) {
    cover(length, [=](Index i, Index /*lane*/) { to[i] = from[i] - most - factor; });
  } else {
    for (Index i = 0; i < length; ++i) to[i] *= factor;
  }
}

/// `from` and `to` may be one array.
void normalise_columns(const float* from, float* to, Index length, Index stride, Index columns, bool logarithm) {
  const auto for_each = [=](const auto& visit) {
    for (Index at = 0; at < length * stride; at += stride) {
#pragma omp simd
      for (Index i = 0; i < columns; ++i) visit(at + i, i);
    }
  };
  float most[band];
  float factors[band];
  double totals[band];
  std::fill_n(most, columns, -INFINITY);
  std::fill_n(totals, columns, 0);
  for_each([&](Index at, Index i) { most[i] = from[at] > most[i] ? from[at] : most[i]; });
  if (logarithm) {
    for_each([&](Index at, Index i) { totals[i] += exponential(from[at] - most[i]); });
#pragma omp simd
    for (Index i = 0; i < columns; ++i) factors[i] = logf(static_cast<float>(totals[i]));
    return for_each([&](Index at, Index i) { to[at] = from[at] - most[i] - factors[i]; });
  }
  for_each([&](Index at, Index i) { totals[i] += to[at] = exponential(from[at] - most[i]); });
  for (Index i = 0; i < columns; ++i) factors[i] = 1 / static_cast<float>(totals[i]);
  for_each([&](Index at, Index i) { to[at] *= factors[i]; });
}

/// Calls body(task) for each, within with_simd.
template <class Body>
void for_tasks(Context& context, Index tasks, Index values_in_each, const Body& body) {
  parallel_ranges(context.threads(), tasks, ceil_div(piece, values_in_each), [&](Index begin, Index end) {
    with_simd(context.simd(), [&](auto) {
      for (Index task = begin; task < end; ++task) body(task);
    });
  });
}

}  // namespace

void run(Context& context, const SoftmaxCall& call) {
  const Index length = call.length;
  if (call.inner > 1) {
    const Index bands = ceil_div(call.inner, band);
    return for_tasks(context, call.rows * bands, length * std::min(band, call.inner), [&](Index task) {
      const Index column = task % bands * band;
      const Index at = (task / bands * length * call.inner) + column;
      normalise_columns(call.from + at, call.to + at, length, call.inner, std::min(band, call.inner - column),
                        call.logarithm);
    });
  }
  if (length < short_row) {
    return for_tasks(context, ceil_div(call.rows, band), length * band, [&](Index task) {
      alignas(64) float columns[short_row * band];
      const Index rows = std::min(band, call.rows - (task * band));
      transpose(context.simd(), call.from + (task * band * length), length, columns, band, length, rows);
      normalise_columns(columns, columns, length, band, rows, call.logarithm);
      transpose(context.simd(), columns, band, call.to + (task * band * length), length, rows, length);
    });
  }
  for_tasks(context, call.rows, length, [&](Index row) {
    normalise_row(call.from + (row * length), call.to + (row * length), length, call.logarithm);
  });
}

}  // namespace libgpu::tensor::cpu
