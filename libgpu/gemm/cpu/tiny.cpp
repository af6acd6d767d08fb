// Products of tiny matrices, usually many of them.
#include <algorithm>
#include <array>

#include "libgpu/core/parallel.hpp"
#include "libgpu/gemm/cpu/block.hpp"

namespace libgpu::gemm {
namespace {

/// A row of C stays in registers.
template <int Columns, class T>
void multiply_narrow(const ProductOf<T>& product, Index begin, Index end) {
  const ProductOf<T> p = product;  // A copy, which the stores to C cannot change.
  const auto [a_down, a_across] =
      p.a.along_k ? std::pair<Index, Index>{p.a.leading, 1} : std::pair<Index, Index>{1, p.a.leading};
  const auto [b_down, b_across] =
      p.b.along_k ? std::pair<Index, Index>{1, p.b.leading} : std::pair<Index, Index>{p.b.leading, 1};
  for (Index batch = begin; batch < end; ++batch) {
    const T* a = p.a.matrix(batch);
    const T* b = p.b.matrix(batch);
    T* c = p.c_at(batch, 0, 0);
    for (Index row = 0; row < p.m; ++row, a += a_down, c += p.ldc) {
      T sums[Columns] = {};
      for (Index k = 0; k < p.k; ++k) {
        for (int column = 0; column < Columns; ++column)
          sums[column] += a[k * a_across] * b[(k * b_down) + (column * b_across)];
      }
      for (int column = 0; column < Columns; ++column) p.write(c + column, sums[column]);
    }
  }
}

}  // namespace

template <class T>
void multiply_tiny(Context& context, const ProductOf<T>& p) {
  constexpr Index overhead = 64;  // Of each matrix, in multiply-adds.
  constexpr Index terms_per_task = 1 << 17;
  constexpr Index most_narrow_terms = 512;
  constexpr std::array narrow{multiply_narrow<1, T>, multiply_narrow<2, T>, multiply_narrow<3, T>,
                              multiply_narrow<4, T>, multiply_narrow<5, T>, multiply_narrow<6, T>};
  const Index terms = p.m * p.n * p.k;
  const bool is_narrow = p.n <= std::ssize(narrow) && terms <= most_narrow_terms;
  parallel_ranges(context.threads(), p.batches, ceil_div(terms_per_task, terms + overhead),
                  [&](Index begin, Index end) {
                    if (is_narrow) narrow[p.n - 1](p, begin, end);
                    for (Index batch = begin; batch < end; ++batch) {
                      const Block whole{batch, 0, p.m, 0, p.n, 0, p.k};
                      if (!is_narrow) multiply_block(p, whole, context.simd());
                      apply_epilogue(p, whole);
                    }
                  });
}

template void multiply_tiny(Context&, const ProductOf<float>&);
template void multiply_tiny(Context&, const ProductOf<double>&);

}  // namespace libgpu::gemm
