// Two passes over A and B: one finds each line's largest value, the other scales, cuts and stores the blocks.
#include <cuda_fp16.h>

#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/gemm/cuda/split.hpp"

namespace libgpu::gemm::split {
namespace {

constexpr int threads = 512;
constexpr int octet = 8;  ///< Values of k in the 16 bytes that a line has in a core matrix.
constexpr int octets_per_block = block_depth / octet;
constexpr int blocks_per_task = 4;
static_assert(threads == block_lines * octets_per_block);

struct Side {
  Operand operand;
  Index lines;
  Parts parts;

  [[nodiscard]] GPU_HOST_DEVICE Index tasks_deep() const { return ceil_div(parts.blocks_deep, blocks_per_task); }
  [[nodiscard]] GPU_HOST_DEVICE Index tasks() const { return parts.batches * parts.groups * tasks_deep(); }
};

/// A thread's share of a task: one octet of one line in each of four blocks. Lanes lie along whichever way the operand
/// is contiguous, and eight adjacent ones always store adjacent lines.
class Share {
 public:
  __device__ Share(const Side& side, Index depth, Index task) : parts_(side.parts) {
    const int thread = static_cast<int>(threadIdx.x);
    const bool along_k = side.operand.along_k;
    line_ = along_k ? (thread / cuda::warp_size * 8) + (thread % 8) : thread % block_lines;
    octet_ = along_k ? thread % cuda::warp_size / 8 : thread / block_lines;
    // Tasks follow each other as the memory does.
    const Index within = task % (parts_.groups * side.tasks_deep());
    const Index batch = task / (parts_.groups * side.tasks_deep());
    const Index group = along_k ? within / side.tasks_deep() : within % parts_.groups;
    group_ = (batch * parts_.groups) + group;
    first_block_ = (along_k ? within % side.tasks_deep() : within / parts_.groups) * blocks_per_task;

    const Index line = (group * block_lines) + line_;
    const Index first_k = (first_block_ * block_depth) + (octet_ * octet);
    const float* from = side.operand.at(batch, line, first_k);
    const int real =
        line < side.lines ? static_cast<int>(min(depth - first_k, Index{blocks_per_task} * block_depth)) : 0;
    const bool whole = real >= ((blocks_per_task - 1) * block_depth) + octet;
    if (along_k && whole && reinterpret_cast<std::uintptr_t>(from) % 16 == 0) {
#pragma unroll
      for (int i = 0; i < blocks_per_task * octet; i += 4) {
        *reinterpret_cast<float4*>(values_ + i) = __ldg(reinterpret_cast<const float4*>(from + k_of(i)));
      }
    } else {
      const Index step = along_k ? 1 : side.operand.leading;
#pragma unroll
      for (int i = 0; i < blocks_per_task * octet; ++i)
        values_[i] = k_of(i) < real ? __ldg(from + (k_of(i) * step)) : 0;
    }
  }

  [[nodiscard]] __device__ int line_in_group() const { return line_; }
  [[nodiscard]] __device__ Line& line(int in_group) const { return parts_.lines[(group_ * block_lines) + in_group]; }

  [[nodiscard]] __device__ std::uint32_t largest() const {
    std::uint32_t largest = 0;
#pragma unroll
    for (const float value : values_) largest = max(largest, __float_as_uint(value) & 0x7fffffffU);
    return largest;
  }

  __device__ void cut_and_store() const {
    const float scale = __uint_as_float(Line{.largest = line(line_).largest}.scale_bits());
    std::uint32_t losses = 0;
#pragma unroll
    for (int block = 0; block < blocks_per_task; ++block) {
      if (first_block_ + block >= parts_.blocks_deep) break;
      alignas(16) __half2 high[octet / 2];
      alignas(16) __half2 low[octet / 2];
#pragma unroll
      for (int i = 0; i < octet / 2; ++i) {
        const float2 pair{values_[(block * octet) + (2 * i)], values_[(block * octet) + (2 * i) + 1]};
        const float2 scaled{pair.x * scale, pair.y * scale};
        high[i] = __float22half2_rn(scaled);
        low[i] = __floats2half2_rn(scaled.x - __low2float(high[i]), scaled.y - __high2float(high[i]));
        losses += (pair.x != 0 && fabsf(scaled.x) < 0.25F ? 1 : 0) + (pair.y != 0 && fabsf(scaled.y) < 0.25F ? 1 : 0);
      }
      auto* to = reinterpret_cast<uint4*>(parts_.blocks +
                                          (((group_ * parts_.blocks_deep) + first_block_ + block) * block_bytes));
      to[(octet_ * block_lines) + line_] = *reinterpret_cast<const uint4*>(high);
      to[((octets_per_block + octet_) * block_lines) + line_] = *reinterpret_cast<const uint4*>(low);
    }
    if (losses > 0) atomicAdd(&line(line_).losses, losses);
  }

 private:
  __device__ static constexpr int k_of(int i) { return (i / octet * block_depth) + (i % octet); }

  const Parts& parts_;
  int line_;
  int octet_;
  Index group_;
  Index first_block_;
  alignas(16) float values_[blocks_per_task * octet];
};

__global__ void __launch_bounds__(threads, 2)
    measure_kernel(const __grid_constant__ Side a, const __grid_constant__ Side b, Index depth) {
  __shared__ std::uint32_t largest[block_lines];
  const int thread = static_cast<int>(threadIdx.x);
  for (Index task = blockIdx.x; task < a.tasks() + b.tasks(); task += gridDim.x) {
    const Share share(task < a.tasks() ? a : b, depth, task < a.tasks() ? task : task - a.tasks());
    if (thread < block_lines) largest[thread] = 0;
    __syncthreads();
    atomicMax(&largest[share.line_in_group()], share.largest());
    __syncthreads();
    if (thread < block_lines) atomicMax(&share.line(thread).largest, largest[thread]);
  }
}

/// Goes backwards, to start with what the first pass has left in the L2 cache.
__global__ void __launch_bounds__(threads, 2)
    cut_kernel(const __grid_constant__ Side a, const __grid_constant__ Side b, Index depth) {
  for (Index task = a.tasks() + b.tasks() - 1 - blockIdx.x; task >= 0; task -= gridDim.x) {
    Share(task < a.tasks() ? a : b, depth, task < a.tasks() ? task : task - a.tasks()).cut_and_store();
  }
}

}  // namespace

void launch_split(const Product& product, const Parts& a, const Parts& b, cudaStream_t stream) {
  const Side rows{product.a, product.m, a};
  const Side columns{product.b, product.n, b};
  const unsigned grid = cuda::grid_for(rows.tasks() + columns.tasks());
  measure_kernel<<<grid, threads, 0, stream>>>(rows, columns, product.k);
  cut_kernel<<<grid, threads, 0, stream>>>(rows, columns, product.k);
  cuda::check_launch("splitting matrices");
}

}  // namespace libgpu::gemm::split
