// The CPU's kernels. Work is cut into pieces by size alone, so the number of threads never changes a result.
#pragma once

#include "libgpu/core/context.hpp"
#include "libgpu/tensor/kernels/fused.hpp"

namespace libgpu::tensor::cpu {

/// The fewest elements for which another thread pays.
constexpr Index piece = Index{1} << 15;

void run(Context& context, const MapCall& call);
void run(Context& context, const TransposeCall& call);
void run(Context& context, const ReduceCall& call);
void run(Context& context, const SoftmaxCall& call);
void run(Context& context, const ConvolveCall& call);
void run(Context& context, const IndependentChains& call);
void run(Context& context, const NormCall& call);
void run(Context& context, const AttentionCall& call);
void run(Context& context, const SortCall& call);

}  // namespace libgpu::tensor::cpu
