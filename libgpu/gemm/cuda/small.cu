// The low-latency split-K kernel for small products.
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/launch.cuh"

namespace libgpu::gemm {
namespace {

constexpr int side = small_tile;
constexpr int depth = small_depth;
constexpr int threads = 256;
constexpr int loads = side * depth / threads;
/// A team of 8 by 8 threads covers the tile, each with 4 by 4 entries. The teams share out the values of k.
constexpr int own = 4;
constexpr int team_side = side / own;
constexpr int teams = threads / (team_side * team_side);

using Stage = float[side][depth + 4];

/// A thread's share of a stage: one k of every other line, or consecutive k of one line, whichever lets a warp read
/// adjacent memory. All its loads are issued before any is used, so a stage costs one trip to memory.
class Share {
 public:
  __device__ Share(const Operand& operand, Index batch, Index first_line, Index lines, int first_k)
      : along_k_(operand.along_k),
        line_(along_k_ ? thread() / depth : thread() % side),
        k_(along_k_ ? thread() % depth : thread() / side * loads),
        lines_left_(static_cast<int>(min(lines - first_line, Index{side})) - line_),
        step_(along_k_ ? lines_apart * operand.leading : operand.leading),
        next_(operand.at(batch, first_line + line_, first_k + k_)) {}

  /// Takes the next stage, of which `remaining` values of k exist.
  __device__ void load(int remaining) {
    const int k_left = remaining - k_;
    const int real =
        min(k_left, lines_left_) <= 0 ? 0 : (along_k_ ? (lines_left_ + lines_apart - 1) / lines_apart : k_left);
    const float* from = next_;
#pragma unroll
    for (int i = 0; i < loads; ++i, from += step_) values_[i] = i < real ? __ldg(from) : 0;
    next_ += along_k_ ? depth : depth * step_;
  }

  __device__ void store(Stage& stage) const {
    if (along_k_) {
#pragma unroll
      for (int i = 0; i < loads; ++i) stage[line_ + (i * lines_apart)][k_] = values_[i];
    } else {
#pragma unroll
      for (int i = 0; i < loads; i += 4) {
        *reinterpret_cast<float4*>(&stage[line_][k_ + i]) = {values_[i], values_[i + 1], values_[i + 2],
                                                             values_[i + 3]};
      }
    }
  }

 private:
  static constexpr int lines_apart = threads / depth;
  __device__ static int thread() { return static_cast<int>(threadIdx.x); }

  bool along_k_;
  int line_;
  int k_;
  int lines_left_;
  Index step_;
  const float* next_;
  float values_[loads];
};

/// Small tiles spread a small product over many multiprocessors, and deep stages leave it few trips to memory.
__global__ void __launch_bounds__(threads, 2) small_kernel(Product product, Slices slices) {
  __shared__ __align__(16) Stage a;
  __shared__ __align__(16) Stage b;
  const Index first_row = Index{blockIdx.y} * side;
  const Index first_column = Index{blockIdx.x} * side;
  const int thread = static_cast<int>(threadIdx.x);
  const int team = thread / (team_side * team_side);
  // A 128-bit load from shared memory takes half the time when each four adjacent lanes read only two addresses.
  const int row = (thread % 2) + (thread / (2 * team_side) % (team_side / 2) * 2);
  const int column = thread / 2 % team_side;
  const unsigned batch = blockIdx.z / slices.count;
  const int slice = static_cast<int>(blockIdx.z % slices.count);
  const int own_depth = min(static_cast<int>(product.k) - (slice * slices.depth), slices.depth);
  cuda::wait_for_earlier_kernels();
  Share from_a(product.a, batch, first_row, product.m, slice * slices.depth);
  Share from_b(product.b, batch, first_column, product.n, slice * slices.depth);
  from_a.load(own_depth);
  from_b.load(own_depth);

  // Multiply, while the next stage is on its way.
  float sums[own][own] = {};
  for (int remaining = own_depth; remaining > 0; remaining -= depth) {
    from_a.store(a);
    from_b.store(b);
    __syncthreads();
    if (remaining > depth) {
      from_a.load(remaining - depth);
      from_b.load(remaining - depth);
    }
#pragma unroll 2
    for (int k = 4 * team; k < min(remaining, depth); k += 4 * teams) {
#pragma unroll
      for (int at = 0; at < own * own; ++at) {
        const float4 x = *reinterpret_cast<const float4*>(&a[row + (at / own * team_side)][k]);
        const float4 y = *reinterpret_cast<const float4*>(&b[column + (at % own * team_side)][k]);
        float& sum = sums[at / own][at % own];
        sum = fmaf(x.w, y.w, fmaf(x.z, y.z, fmaf(x.y, y.y, fmaf(x.x, y.x, sum))));
      }
    }
    __syncthreads();
  }

  // Add up the teams' sums, side by side in the stage of A.
  static_assert(teams * side <= depth);
#pragma unroll
  for (int at = 0; at < own * own; ++at) {
    a[row + (at / own * team_side)][(team * side) + column + (at % own * team_side)] = sums[at / own][at % own];
  }
  __syncthreads();
  constexpr int entries = side * side / threads;
  float totals[entries] = {};
  for (int i = 0; i < entries; ++i) {
    const int at = thread + (i * threads);
    for (int part = 0; part < teams; ++part) totals[i] += a[at / side][(part * side) + (at % side)];
  }

  // The last block to finish a tile adds up its slices, in a fixed order so that the result is repeatable.
  if (slices.count > 1) {
    const unsigned tile = (((batch * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
    auto* partials = reinterpret_cast<float4*>(slices.partials) + (Index{tile} * slices.count * threads) + thread;
    static_assert(entries == 4);
    partials[slice * threads] = {totals[0], totals[1], totals[2], totals[3]};
    if (!cuda::is_last_block(slices.counters + tile, slices.count)) return;
    for (float& total : totals) total = 0;
#pragma unroll 8
    for (int other = 0; other < slices.count; ++other) {
      const float4 partial = __ldcg(partials + (other * threads));
      totals[0] += partial.x;
      totals[1] += partial.y;
      totals[2] += partial.z;
      totals[3] += partial.w;
    }
  }
  for (int i = 0; i < entries; ++i) {
    const Index entry_row = first_row + ((thread + (i * threads)) / side);
    const Index entry_column = first_column + (thread % side);
    if (entry_row < product.m && entry_column < product.n) product.finish(batch, entry_row, entry_column, totals[i]);
  }
}

}  // namespace

void launch_small(const Product& product, const Slices& slices, const Target& target) {
  const dim3 grid(ceil_div(product.n, side), ceil_div(product.m, side), product.batches * slices.count);
  Launch{grid, threads, 0, target}(small_kernel, product, slices);
}

}  // namespace libgpu::gemm
