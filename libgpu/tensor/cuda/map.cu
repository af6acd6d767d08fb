// Elementwise kernels. They are bound by memory bandwidth, so choosing the formula at run time costs nothing, and a few
// kernels serve all formulas.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/tensor/cuda/launchers.hpp"
#include "libgpu/tensor/kernels/dispatch.hpp"

namespace libgpu::tensor::gpu {
namespace {

constexpr int threads = 256;
constexpr int slots = MapData::slots;
/// A thread handles this many groups of four values, and issues all their loads before it uses any.
constexpr int groups = 2;

struct Group {
  float4 inputs[slots];
};

__device__ float4 splat(float value) { return {value, value, value, value}; }

/// Not inlined, so that the code of all formulas exists once.
__device__ __noinline__ float4 evaluate(int number, float4 a, float4 b, float4 g) {
  float4 result{};
  with_formula(number, [&](auto formula) {
    result = {formula(a.x, b.x, g.x), formula(a.y, b.y, g.y), formula(a.z, b.z, g.z), formula(a.w, b.w, g.w)};
  });
  return result;
}

__device__ float4 evaluate(const MapData& data, const Group& group) {
  return evaluate(data.formula, group.inputs[0], group.inputs[1], group.inputs[2]);
}

/// Rows are whole aligned groups, along which each input is contiguous or constant.
template <bool Flat>
__global__ void __launch_bounds__(threads, 4) vector_kernel(const __grid_constant__ MapCall call) {
  const auto& [data, loop] = call;
  for (Index tile = blockIdx.x; tile * groups * threads * 4 < loop.size; tile += gridDim.x) {
    Group loaded[groups];
    float* out[groups];
#pragma unroll
    for (int i = 0; i < groups; ++i) {
      const Index position = 4 * ((((tile * groups) + i) * threads) + threadIdx.x);
      const bool real = position < loop.size;
      const Loop::Offsets at = Flat ? Loop::Offsets{position, position, position, position} : loop.locate(position);
      out[i] = real ? data.out + at.of[0] : nullptr;
#pragma unroll
      for (int slot = 0; slot < slots; ++slot) {
        loaded[i].inputs[slot] = splat(data.constants[slot]);
        if (!real || data.inputs[slot] == nullptr) continue;
        const float* from = data.inputs[slot] + at.of[slot + 1];
        if (Flat || loop.strides[0][slot + 1] != 0) {
          loaded[i].inputs[slot] = *reinterpret_cast<const float4*>(from);
        } else {
          loaded[i].inputs[slot].x = *from;  // Broadcasting it here would stall before the next load.
        }
      }
    }
#pragma unroll
    for (int i = 0; i < groups; ++i) {
#pragma unroll
      for (int slot = 0; slot < slots; ++slot) {
        if (!Flat && loop.strides[0][slot + 1] == 0) loaded[i].inputs[slot] = splat(loaded[i].inputs[slot].x);
      }
      if (out[i] != nullptr) *reinterpret_cast<float4*>(out[i]) = evaluate(data, loaded[i]);
    }
  }
}

/// Four elements that lie `step` apart in the loop. locate(position) gives their offsets.
template <class Position, class Locate>
__device__ void map_scattered(const MapData& data, Position first, Position step, Position size, const Locate& locate) {
  float values[slots][4];
  float* out[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const bool real = first + (i * step) < size;
    const Loop::Offsets at = locate(real ? first + (i * step) : first);
    out[i] = real ? data.out + at.of[0] : nullptr;
#pragma unroll
    for (int slot = 0; slot < slots; ++slot) {
      values[slot][i] = data.inputs[slot] == nullptr ? data.constants[slot] : data.inputs[slot][at.of[slot + 1]];
    }
  }
  const auto group = [&](int slot) {
    return float4{values[slot][0], values[slot][1], values[slot][2], values[slot][3]};
  };
  const float4 result = evaluate(data.formula, group(0), group(1), group(2));
  const float results[4] = {result.x, result.y, result.z, result.w};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (out[i] != nullptr) *out[i] = results[i];
  }
}

__global__ void __launch_bounds__(threads) strided_kernel(const __grid_constant__ MapCall call) {
  for (Index first = (Index{blockIdx.x} * 4 * threads) + threadIdx.x; first < call.loop.size;
       first += 4 * cuda::thread_count()) {
    map_scattered<Index>(call.data, first, threads, call.loop.size,
                         [&](Index position) { return call.loop.locate(position); });
  }
}

struct Batch {
  int count;
  SmallMap maps[SmallMap::most_in_a_batch];
};
static_assert(sizeof(Batch) <= 4096, "older drivers take no larger arguments");

/// It runs as a single block, so a barrier is enough for each map to see the results of the one before.
__global__ void __launch_bounds__(SmallMap::most_elements / 4) batch_kernel(const __grid_constant__ Batch batch) {
  const int thread = static_cast<int>(threadIdx.x);
  for (int i = 0; i < batch.count; ++i) {
    const SmallMap& map = batch.maps[i];
    const int step = (map.size + 3) / 4;
    if (thread < step) {
      map_scattered<int>(map.data, thread, step, map.size, [&](int position) {
        const int row = map.width == map.size ? 0 : position / map.width;
        Loop::Offsets at{};
        for (int operand = 0; operand < Loop::operands; ++operand) {
          at.of[operand] = ((position - (row * map.width)) * map.strides[0][operand]) + (row * map.strides[1][operand]);
        }
        return at;
      });
    }
    __syncthreads();
  }
}

bool takes_vectors(const MapCall& call) {
  const auto& [data, loop] = call;
  for (int operand = 0; operand < Loop::operands; ++operand) {
    const float* start = operand == 0 ? data.out : data.inputs[operand - 1];
    if (start == nullptr || (operand > 0 && loop.strides[0][operand] == 0)) continue;
    if (loop.strides[0][operand] != 1 || !is_aligned(start)) return false;
    for (int axis = 1; axis < loop.rank; ++axis) {
      if (loop.strides[axis][operand] % 4 != 0) return false;
    }
  }
  return loop.lengths[0] % 4 == 0;
}

bool is_flat(const MapCall& call) {
  for (int slot = 0; slot < slots; ++slot) {
    if (call.data.inputs[slot] != nullptr && call.loop.strides[0][slot + 1] == 0) return false;
  }
  return call.loop.rank == 1;
}

}  // namespace

void launch(const MapCall& call, cudaStream_t stream) {
  if (takes_vectors(call)) {
    const unsigned grid = cuda::grid_for(ceil_div(call.loop.size, Index{4} * groups * threads));
    (is_flat(call) ? vector_kernel<true> : vector_kernel<false>)<<<grid, threads, 0, stream>>>(call);
  } else {
    strided_kernel<<<cuda::grid_for(ceil_div(call.loop.size, Index{4} * threads)), threads, 0, stream>>>(call);
  }
  cuda::check_launch("running an elementwise operation");
}

void launch_batch(const SmallMap* maps, int count, cudaStream_t stream) {
  Batch batch{.count = count, .maps = {}};
  Index largest = 1;
  for (int i = 0; i < count; ++i) {
    batch.maps[i] = maps[i];
    largest = greater_of(largest, maps[i].size);
  }
  batch_kernel<<<1, round_up(ceil_div(largest, 4), cuda::warp_size), 0, stream>>>(batch);
  cuda::check_launch("running elementwise operations");
}

}  // namespace libgpu::tensor::gpu
