// Reductions. A block's threads span the kept inner axis (x), the reduced axis (y) and the outer axis (z), in whatever
// shares suit the shape. Where that leaves too few blocks, the reduced axis is cut into parts for a second launch.
#include <type_traits>

#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/tensor/cuda/launchers.hpp"
#include "libgpu/tensor/kernels/reducers.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;
/// Loads that a thread has in flight.
constexpr int depth = 4;
constexpr Index wanted_blocks_per_processor = 64;
constexpr Index most_loads_per_thread = 2048;

/// Along which axis a thread loads four values at once.
enum class Vectors : std::uint8_t { none, reduced, inner };

struct Plan {
  Vectors vectors;
  dim3 block;
  Index outer;
  Index length;  ///< Counted in loads and not in values, as is `inner`.
  Index inner;
  Index part_length;
  FastDivisor bands;  ///< Of the inner axis.
  FastDivisor parts;
  Index blocks;
};

Plan plan_for(Index outer, Index length, Index inner, bool aligned, int processors) {
  Plan plan{Vectors::none, {}, outer, length, inner, 0, {}, {}, 0};
  if (aligned && (inner == 1 ? length : inner) % 4 == 0) {
    plan.vectors = inner == 1 ? Vectors::reduced : Vectors::inner;
    (inner == 1 ? plan.length : plan.inner) /= 4;
  }
  const int wanted_y = lanes_for(ceil_div(plan.length, depth), threads);
  const int x = lanes_for(plan.inner, static_cast<int>(greater_of(cuda::warp_size, threads / wanted_y)));
  const int y = static_cast<int>(lesser_of(wanted_y, threads / x));
  plan.block = dim3(x, y, lesser_of(threads / x / y, 64));
  plan.bands = FastDivisor(ceil_div(plan.inner, x));

  // The reduced axis is cut into enough parts for several waves of blocks, so that the last wave matters little. Each
  // thread still gets some loads, but not so many that its running total loses accuracy.
  const Index whole_blocks = plan.bands.divisor() * ceil_div(outer, plan.block.z);
  const Index each = ceil_div(plan.length, y);
  const Index parts =
      processors == 0 || each <= 8 * depth
          ? 1
          : greater_of(lesser_of(ceil_div(wanted_blocks_per_processor * processors, whole_blocks), each / (2 * depth)),
                       each / most_loads_per_thread);
  plan.part_length = round_up(ceil_div(plan.length, parts), Index{y} * depth);
  plan.parts = FastDivisor(ceil_div(plan.length, plan.part_length));
  plan.blocks = whole_blocks * plan.parts.divisor();
  return plan;
}

Plan first_plan(const ReduceCall& call, int processors) {
  return plan_for(call.outer, call.length, call.inner, call.type == Type::float32 && is_aligned(call.from), processors);
}

template <class Reducer, Vectors Along, class Load, class State>
__device__ void take(State* totals, const Load& values, Index position) {
  if constexpr (Along == Vectors::none) {
    totals[0] = Reducer::combine(totals[0], Reducer::of(values, position));
  } else {
    const float each[4] = {values.x, values.y, values.z, values.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      totals[i] =
          Reducer::combine(totals[i], Reducer::of(each[i], Along == Vectors::reduced ? (4 * position) + i : position));
    }
  }
}

/// Writes `partials` if there are several parts, and otherwise the call's results.
template <class Reducer, Vectors Along, class Load>
__global__ void __launch_bounds__(threads) reduce_kernel(Plan plan, const Load* from, typename Reducer::State* partials,
                                                         const __grid_constant__ ReduceCall call) {
  using State = typename Reducer::State;
  constexpr int width = Along == Vectors::inner ? 4 : 1;
  __shared__ State shared[width][threads];
  const unsigned thread = (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
  for (Index block = blockIdx.x; block < plan.blocks; block += gridDim.x) {
    const auto [above, band] = plan.bands.divide(block);
    const auto [layer, part] = plan.parts.divide(above);
    const Index outer = (layer * blockDim.z) + threadIdx.z;
    const Index column = (band * blockDim.x) + threadIdx.x;
    const bool real = outer < plan.outer && column < plan.inner;

    // Each thread reduces its own values.
    State totals[4] = {Reducer::nothing(), Reducer::nothing(), Reducer::nothing(), Reducer::nothing()};
    const Index end = real ? lesser_of(plan.length, (part + 1) * plan.part_length) : 0;
    const Index step = blockDim.y * plan.inner;
    Index position = (part * plan.part_length) + threadIdx.y;
    const Load* next = from + (((outer * plan.length) + position) * plan.inner) + column;
    for (; position + ((depth - 1) * blockDim.y) < end; position += depth * blockDim.y, next += depth * step) {
      Load loaded[depth];
#pragma unroll
      for (int i = 0; i < depth; ++i) loaded[i] = next[i * step];
#pragma unroll
      for (int i = 0; i < depth; ++i) take<Reducer, Along>(totals, loaded[i], position + (i * blockDim.y));
    }
#pragma unroll 1
    for (; position < end; position += blockDim.y, next += step) take<Reducer, Along>(totals, Load(*next), position);
    if (Along == Vectors::reduced) {
      totals[0] = Reducer::combine(Reducer::combine(totals[0], totals[1]), Reducer::combine(totals[2], totals[3]));
    }

    // A tree reduction in shared memory combines the threads along y.
    for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
      if (threadIdx.y >= half && threadIdx.y < 2 * half) {
        for (int i = 0; i < width; ++i) shared[i][thread] = totals[i];
      }
      __syncthreads();
      if (threadIdx.y < half) {
        for (int i = 0; i < width; ++i)
          totals[i] = Reducer::combine(totals[i], shared[i][thread + (half * blockDim.x)]);
      }
    }
    __syncthreads();
    if (!real || threadIdx.y != 0) continue;
    const Index at = ((((outer * plan.parts.divisor()) + part) * plan.inner) + column) * width;
    for (int i = 0; i < width; ++i) {
      if (plan.parts.divisor() > 1) {
        partials[at + i] = totals[i];
      } else {
        static_cast<typename Reducer::Result*>(call.to)[at + i] = Reducer::finish(totals[i], call);
      }
    }
  }
}

template <class Reducer, class In>
void launch_pass(const Plan& plan, const In* from, const ReduceCall& call, void* workspace, cudaStream_t stream) {
  const auto start = [&](auto kernel, auto* loads) {
    kernel<<<cuda::grid_for(plan.blocks), plan.block, 0, stream>>>(
        plan, loads, static_cast<typename Reducer::State*>(workspace), call);
    cuda::check_launch("reducing");
  };
  if constexpr (std::is_same_v<In, float>) {
    const auto* vectors = reinterpret_cast<const float4*>(from);
    if (plan.vectors == Vectors::reduced) return start(reduce_kernel<Reducer, Vectors::reduced, float4>, vectors);
    if (plan.vectors == Vectors::inner) return start(reduce_kernel<Reducer, Vectors::inner, float4>, vectors);
  }
  start(reduce_kernel<Reducer, Vectors::none, In>, from);
}

}  // namespace

Index workspace_of(const ReduceCall& call, int processors) {
  const Index parts = first_plan(call, processors).parts.divisor();
  Index each = 0;
  with_reducer(call, [&]<class Reducer>(Reducer) { each = sizeof(typename Reducer::State); });
  return parts > 1 ? call.outer * parts * call.inner * each : 0;
}

void launch(const ReduceCall& call, int processors, void* workspace, cudaStream_t stream) {
  with_reducer(call, [&]<class Reducer>(Reducer) {
    const Plan plan = first_plan(call, processors);
    launch_pass<Reducer>(plan, static_cast<const typename Reducer::Input*>(call.from), call, workspace, stream);
    if (plan.parts.divisor() == 1) return;
    // The second pass uses scalar loads, which gives it four times as many blocks. With 0 processors it has one part.
    launch_pass<Reducer>(plan_for(call.outer, plan.parts.divisor(), call.inner, false, 0),
                         static_cast<const typename Reducer::State*>(workspace), call, nullptr, stream);
  });
}

}  // namespace libgpu::tensor::gpu
