// Softmax, a row at a time while it is in the cache.
#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/vector_math.hpp"

namespace libgpu::tensor::cpu {
namespace {

void normalise_row(const float* from, float* to, int length, bool logarithm) {
  // A NaN may be missed here, but it spreads through the sum.
  float most = -INFINITY;
#pragma omp simd reduction(max : most)
  for (int i = 0; i < length; ++i) most = from[i] > most ? from[i] : most;
#pragma omp simd
  for (int i = 0; i < length; ++i) to[i] = expf(from[i] - most);
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (int i = 0; i < length; ++i) total += to[i];

  const auto factor = static_cast<float>(logarithm ? std::log(total) : 1 / total);
  if (logarithm) {
    for (int i = 0; i < length; ++i) to[i] = from[i] - most - factor;
  } else {
    for (int i = 0; i < length; ++i) to[i] *= factor;
  }
}

}  // namespace

void run(Context& context, const SoftmaxCall& call) {
  parallel_ranges(context.threads(), call.rows, ceil_div(piece, call.length), [&](Index begin, Index end) {
    with_simd(context.simd(), [&](auto) {
      for (Index at = begin * call.length; at < end * call.length; at += call.length) {
        normalise_row(call.from + at, call.to + at, call.length, call.logarithm);
      }
    });
  });
}

}  // namespace libgpu::tensor::cpu
