// Which way a product on the CPU takes.
#include <algorithm>

#include "libgpu/core/parallel.hpp"
#include "libgpu/gemm/complex.hpp"
#include "libgpu/gemm/cpu/block.hpp"
#include "libgpu/gemm/gemm.hpp"

namespace libgpu::gemm {
namespace {

constexpr Index values_per_task = 1 << 16;

template <class T>
void multiply_with_terms(Context& context, const ProductOf<T>& product) {
  constexpr double most_tiny = 32 * 32 * 32;
  constexpr Index least_vector = 64;
  const double terms = static_cast<double>(product.m) * static_cast<double>(product.n) * static_cast<double>(product.k);
  if (std::min(product.m, product.n) == 1 && terms >= least_vector) return multiply_vector(context, product);
  terms <= most_tiny ? multiply_tiny(context, product) : multiply_in_blocks(context, product);
}

void multiply_with_terms(Context& context, const ProductOf<Complex>& product) {
  Embedding embedding{product};
  const Buffer<float> a(context.pool(), embedding.a_values(), "the real form of a complex matrix");
  const Buffer<float> b(context.pool(), embedding.b_values(), "the real form of a complex matrix");
  embedding.a = a.data();
  embedding.b = b.data();
  parallel_ranges(context.threads(), embedding.steps(), values_per_task, [&](Index begin, Index end) {
    for (Index step = begin; step < end; ++step) embedding(step);
  });
  multiply_with_terms(context, embedding.real_product());
}

}  // namespace

template <class T>
void scale_on_host(const ProductOf<T>& product, int threads) {
  const Index rows_per_task = std::max<Index>(1, values_per_task / product.n);
  parallel_ranges(threads, product.batches * product.m, rows_per_task, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      T* entries = product.c_at(row / product.m, row % product.m, 0);
      for (Index column = 0; column < product.n; ++column) product.scale(entries + column);
      apply_epilogue(product, {row / product.m, row % product.m, 1, 0, product.n, 0, 0});
    }
  });
}

template <class T>
void multiply_on_cpu(Context& context, const ProductOf<T>& product) {
  product.k == 0 ? scale_on_host(product, context.threads()) : multiply_with_terms(context, product);
}

#define GPU_INSTANTIATE(T)                                      \
  template void multiply_on_cpu(Context&, const ProductOf<T>&); \
  template void scale_on_host(const ProductOf<T>&, int);
GPU_FOR_GEMM_TYPES(GPU_INSTANTIATE)
#undef GPU_INSTANTIATE

}  // namespace libgpu::gemm
