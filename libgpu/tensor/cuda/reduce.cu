// Reductions. A block's threads span the kept inner axis (x), the reduced axis (y) and the outer axis (z), in whatever
// shares suit the shape. Where that leaves too few blocks, the reduced axis is cut into parts for a second launch.
// Short rows go through shared memory instead.
#include <type_traits>

#include "libgpu/tensor/cuda/rows.cuh"
#include "libgpu/tensor/kernels/reducers.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;
/// The loads that a thread has in flight.
GPU_HOST_DEVICE constexpr int depth_for(std::size_t bytes) { return bytes == sizeof(float) ? 16 : 4; }
constexpr Index wanted_blocks_per_processor = 12;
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

/// With 0 processors there is one part.
template <class In>
Plan plan_for(const In* from, Index outer, Index length, Index inner, int processors) {
  Plan plan{Vectors::none, {}, outer, length, inner, 0, {}, {}, 0};
  // The second pass uses scalar loads, which gives it four times as many blocks.
  if (std::is_same_v<In, float> && processors > 0 && is_aligned(from) && (inner == 1 ? length : inner) % 4 == 0) {
    plan.vectors = inner == 1 ? Vectors::reduced : Vectors::inner;
    (inner == 1 ? plan.length : plan.inner) /= 4;
  }
  const int depth = depth_for(plan.vectors == Vectors::none ? sizeof(In) : sizeof(float4));
  const int wanted_y = lanes_for(ceil_div(plan.length, depth), threads);
  const Index widest = greater_of(processors > 0 ? cuda::warp_size : 8, threads / wanted_y);
  const Index x = lesser_of(plan.inner, widest);
  const int y = static_cast<int>(lesser_of(wanted_y, threads / lanes_for(x, threads)));
  plan.block = dim3(x, y, lesser_of(threads / x / y, 64));
  plan.bands = FastDivisor(ceil_div(plan.inner, x));

  // The reduced axis is cut into enough parts to fill the GPU. Each thread still gets some loads, but not so many that
  // its running total loses accuracy.
  const Index whole_blocks = plan.bands.divisor() * ceil_div(outer, plan.block.z);
  const Index each = ceil_div(plan.length, y);
  const Index parts =
      processors == 0 || each <= 4 * depth
          ? 1
          : greater_of(lesser_of(ceil_div(wanted_blocks_per_processor * processors, whole_blocks), each / depth),
                       each / most_loads_per_thread);
  plan.part_length = round_up(ceil_div(plan.length, parts), Index{y} * depth);
  plan.parts = FastDivisor(ceil_div(plan.length, plan.part_length));
  plan.blocks = whole_blocks * plan.parts.divisor();
  return plan;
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
  const auto [above, band] = plan.bands.divide(blockIdx.x);
  const auto [layer, part] = plan.parts.divide(above);
  const Index outer = (layer * blockDim.z) + threadIdx.z;
  const Index column = (band * blockDim.x) + threadIdx.x;
  const bool real = outer < plan.outer && column < plan.inner;
  cuda::wait_for_earlier_kernels();

  // Each thread reduces its own values.
  constexpr int depth = depth_for(sizeof(Load));
  State totals[4] = {Reducer::nothing(), Reducer::nothing(), Reducer::nothing(), Reducer::nothing()};
  const Index end = real ? lesser_of(plan.length, (part + 1) * plan.part_length) : 0;
  const Index step = blockDim.y * plan.inner;
  Index position = (part * plan.part_length) + threadIdx.y;
  const Load* next = from + (((outer * plan.length) + position) * plan.inner) + column;
#pragma unroll 1
  for (; position < end; position += depth * blockDim.y) {
    const auto left = static_cast<unsigned>(lesser_of(end - position, depth * threads));
    Load loaded[depth] = {};
    unrolled<depth>([&](int i) {
      if (i * blockDim.y < left) loaded[i] = *next;
      next += step;
    });
    unrolled<depth>([&](int i) {
      if (i * blockDim.y < left)
        take<Reducer, Along>(totals + (depth > 4 ? i % 4 : 0), loaded[i], position + (i * blockDim.y));
    });
  }
  if (Along == Vectors::reduced || depth > 4) {
    totals[0] = Reducer::combine(Reducer::combine(totals[0], totals[1]), Reducer::combine(totals[2], totals[3]));
  }

  // A tree reduction in shared memory combines the threads along y.
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    if (threadIdx.y >= half && threadIdx.y < 2 * half) {
      for (int i = 0; i < width; ++i) shared[i][thread] = totals[i];
    }
    __syncthreads();
    if (threadIdx.y < half) {
      for (int i = 0; i < width; ++i) totals[i] = Reducer::combine(totals[i], shared[i][thread + (half * blockDim.x)]);
    }
  }
  if (!real || threadIdx.y != 0) return;
  const Index at = ((((outer * plan.parts.divisor()) + part) * plan.inner) + column) * width;
  for (int i = 0; i < width; ++i) {
    if (plan.parts.divisor() > 1) {
      partials[at + i] = totals[i];
    } else {
      static_cast<typename Reducer::Result*>(call.to)[at + i] = Reducer::finish(totals[i], call);
    }
  }
}

template <class Reducer>
__global__ void __launch_bounds__(ShortRows::threads)
    short_rows_kernel(ShortRows rows, const __grid_constant__ ReduceCall call) {
  cuda::wait_for_earlier_kernels();
  rows.read(static_cast<const float*>(call.from));
  rows.for_each([&](Index row, const float* values) {
    auto total = Reducer::of(values[0], 0);
    for (int i = 1; i < static_cast<int>(call.length); ++i) total = Reducer::combine(total, Reducer::of(values[i], i));
    static_cast<typename Reducer::Result*>(call.to)[row] = Reducer::finish(total, call);
  });
}

template <class Reducer, class In>
void launch_pass(const Queue& queue, const Plan& plan, const In* from, const ReduceCall& call,
                 typename Reducer::State* partials) {
  const auto start = [&](auto kernel, auto* loads) {
    Launch{queue, "reducing", plan.blocks, plan.block}(kernel, plan, loads, partials, call);
  };
  if constexpr (std::is_same_v<In, float>) {
    const auto* vectors = reinterpret_cast<const float4*>(from);
    if (plan.vectors == Vectors::reduced) return start(reduce_kernel<Reducer, Vectors::reduced, float4>, vectors);
    if (plan.vectors == Vectors::inner) return start(reduce_kernel<Reducer, Vectors::inner, float4>, vectors);
  }
  start(reduce_kernel<Reducer, Vectors::none, In>, from);
}

}  // namespace

void launch(const Queue& queue, const ReduceCall& call) {
  with_reducer(call, [&]<class Reducer>(Reducer) {
    if constexpr (std::is_same_v<typename Reducer::Input, float>) {
      if (call.inner == 1 && call.length <= ShortRows::longest) {
        const ShortRows rows(call.outer, call.length);
        return rows.launch(queue, "reducing")(short_rows_kernel<Reducer>, rows, call);
      }
    }
    const auto* from = static_cast<const typename Reducer::Input*>(call.from);
    const Plan plan = plan_for(from, call.outer, call.length, call.inner, queue.processors);
    const Index parts = plan.parts.divisor();
    const Buffer<typename Reducer::State> partials(queue.pool, parts > 1 ? call.outer * parts * call.inner : 0,
                                                   "partial results");
    launch_pass<Reducer>(queue, plan, from, call, partials.data());
    if (parts > 1)
      launch_pass<Reducer>(queue, plan_for(partials.data(), call.outer, parts, call.inner, 0), partials.data(), call,
                           nullptr);
  });
}

}  // namespace libgpu::tensor::gpu
