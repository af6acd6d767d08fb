// Elementwise work. Each formula has one loop, over contiguous runs; other operands pass through small buffers.
#include <algorithm>
#include <array>

#include "libgpu/core/parallel.hpp"
#include "libgpu/tensor/cpu/routines.hpp"
#include "libgpu/tensor/cpu/vector_math.hpp"
#include "libgpu/tensor/kernels/dispatch.hpp"

namespace libgpu::tensor::cpu {
namespace {

using Inputs = std::array<const float*, MapData::slots>;
using Run = void (*)(SimdLevel, const Inputs&, float*, Index);

template <class Formula>
void run_formula(SimdLevel level, const Inputs& inputs, float* out, Index count) {
  with_simd(level, [=](auto) {
    const float* a = inputs[0];
    const float* b = inputs[1];
    const float* g = inputs[2];
#pragma omp simd
    for (Index i = 0; i < count; ++i) out[i] = Formula{}(a[i], b[i], g[i]);
  });
}

void map_range(const MapCall& call, Run formula, SimdLevel level, Index begin, Index end) {
  constexpr Index longest_run = 1024;
  const auto& [data, loop] = call;
  alignas(64) float buffers[Loop::operands][longest_run];
  const Index used = std::min({longest_run, loop.lengths[0], end - begin});
  Inputs inputs{};
  for (int slot = 0; slot < MapData::slots; ++slot) {
    inputs[slot] = buffers[slot + 1];
    if (data.inputs[slot] == nullptr) std::fill_n(buffers[slot + 1], used, data.constants[slot]);
  }

  const Index* strides = loop.strides[0];
  for (Index column = begin % loop.lengths[0]; begin < end;) {
    const Index count = std::min({used, loop.lengths[0] - column, end - begin});
    const Loop::Offsets at = loop.locate(begin);
    for (int slot = 0; slot < MapData::slots; ++slot) {
      if (data.inputs[slot] == nullptr) continue;
      const float* from = data.inputs[slot] + at.of[slot + 1];
      const Index stride = strides[slot + 1];
      if (stride == 1) {
        inputs[slot] = from;
      } else if (stride == 0) {
        std::fill_n(buffers[slot + 1], count, *from);
      } else {
        for (Index i = 0; i < count; ++i) buffers[slot + 1][i] = from[i * stride];
      }
    }
    float* out = data.out + at.of[0];
    formula(level, inputs, strides[0] == 1 ? out : buffers[0], count);
    if (strides[0] != 1) {
      for (Index i = 0; i < count; ++i) out[i * strides[0]] = buffers[0][i];
    }
    begin += count;
    column = column + count == loop.lengths[0] ? 0 : column + count;
  }
}

}  // namespace

void run(Context& context, const MapCall& call) {
  Run formula = nullptr;
  with_formula(call.data.formula, [&]<class Formula>(Formula) { formula = run_formula<Formula>; });
  // A large tensor is cut into longer pieces, which keep each thread streaming through memory pages of its own.
  const Index grain = call.loop.size >= 256 * piece ? 16 * piece : piece;
  parallel_ranges(context.threads(), call.loop.size, grain,
                  [&](Index begin, Index end) { map_range(call, formula, context.simd(), begin, end); });
}

}  // namespace libgpu::tensor::cpu
