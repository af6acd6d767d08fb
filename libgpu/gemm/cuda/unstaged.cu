// Hopper's kernel for small products with many terms. Its warps share out k, and load their operands straight into
// the registers of three TF32 products, so nothing waits at a barrier until the sums are added up.
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/cuda/mma.cuh"
#include "libgpu/gemm/cuda/launch.cuh"

namespace libgpu::gemm {
namespace {

constexpr int side = small_tile;
constexpr int depth = unstaged_depth;
constexpr int warps = unstaged_warps;
constexpr int threads = warps * cuda::warp_size;
/// Each value is scaled up by this, so that two parts hold a subnormal one too.
constexpr float scale = 1 << 13;

__device__ int group() { return static_cast<int>(threadIdx.x % cuda::warp_size / 4); }
__device__ int member() { return static_cast<int>(threadIdx.x % 4); }

/// Lane 4 g + t has the lines from 4 g, and of a step's values of k those from 4 t. The order of lines and of k within
/// a tile is free, so either direction takes four loads of four adjacent values.
template <bool AlongK>
struct alignas(16) Patch {
  float runs[4][4];

  [[nodiscard]] __device__ float at(int line, int k) const { return AlongK ? runs[line][k] : runs[k][line]; }
};

template <bool AlongK>
class Loader {
 public:
  __device__ Loader(const Operand& operand, Index batch, Index first_line, Index lines, int terms)
      : leading_(operand.leading),
        lines_left_(static_cast<int>(min(lines - first_line, Index{side})) - (4 * group())),
        terms_(terms - (4 * member())),
        corner_(operand.at(batch, first_line + (4 * group()), 4 * member())),
        is_aligned_((reinterpret_cast<std::uintptr_t>(corner_) / sizeof(float) | leading_) % 4 == 0) {}

  __device__ void prefetch(int k) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (length_of(i, k) > 0) cuda::prefetch_to_l2(run(i, k));
    }
  }

  [[nodiscard]] __device__ Patch<AlongK> load(int k) const {
    Patch<AlongK> patch;
    if (is_aligned_ && length_of(3, k) >= 4) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        reinterpret_cast<float4&>(patch.runs[i]) = __ldg(reinterpret_cast<const float4*>(run(i, k)));
      return patch;
    }
#pragma unroll
    for (int i = 0; i < 16; ++i)
      patch.runs[i / 4][i % 4] = i % 4 < length_of(i / 4, k) ? __ldg(run(i / 4, k) + (i % 4)) : 0;
    return patch;
  }

 private:
  [[nodiscard]] __device__ const float* run(int i, int k) const {
    return corner_ + (AlongK ? (i * leading_) + k : (k + i) * leading_);
  }
  [[nodiscard]] __device__ int length_of(int i, int k) const {
    return AlongK ? (i < lines_left_ ? terms_ - k : 0) : (k + i < terms_ ? lines_left_ : 0);
  }

  Index leading_;
  int lines_left_;
  int terms_;
  const float* corner_;
  bool is_aligned_;
};

template <class... Values>
__device__ cuda::Tf32Parts<4> parts_of(Values... values) {
  return cuda::Tf32Parts<4>((values * scale)...);
}

/// A lane's totals are rows 4 g to 4 g + 3 by columns 8 t to 8 t + 7. Tensor cores truncate as they add, so float32
/// adds up the steps.
template <class A, class B>
__device__ __forceinline__ void add_step(const A& a, const B& b, float (&totals)[4][8]) {
#pragma unroll
  for (int row = 0; row < 4; row += 2) {
    const auto left = [&](int k) {
      return parts_of(a.at(row, k), a.at(row + 1, k), a.at(row, k + 1), a.at(row + 1, k + 1));
    };
    const cuda::Tf32Parts<4> x[] = {left(0), left(2)};
#pragma unroll
    for (int column = 0; column < 4; ++column) {
      const auto y = parts_of(b.at(column, 0), b.at(column, 1), b.at(column, 2), b.at(column, 3));
      float sums[4] = {};
      cuda::mma_parts(sums, x, y);
#pragma unroll
      for (int i = 0; i < 4; ++i) totals[row + (i / 2)][column + (i % 2 * 4)] += sums[i];
    }
  }
}

/// For a sum that has a value that is not finite, or overflows when it is scaled.
__device__ __noinline__ float plain_sum(const Product& product, Index batch, Index row, Index column) {
  float sum = 0;
  for (Index k = 0; k < product.k; ++k) sum = fmaf(*product.a.at(batch, row, k), *product.b.at(batch, column, k), sum);
  return sum;
}

/// The blocks of a cluster share one tile.
template <bool AlongA, bool AlongB>
__global__ void __launch_bounds__(threads, 2) unstaged_kernel(const __grid_constant__ Product product, int slices) {
  __shared__ __align__(16) float sums[warps][side * side];
  const Index first_row = Index{blockIdx.y} * side;
  const Index first_column = Index{blockIdx.x / slices} * side;
  const unsigned batch = blockIdx.z;
  const int slice = static_cast<int>(blockIdx.x % slices);
  const int warp = static_cast<int>(threadIdx.x / cuda::warp_size);
  const int terms = static_cast<int>(product.k);
  const int first = ((slice * warps) + warp) * depth;
  const int stride = slices * warps * depth;
  const Index column = first_column + (threadIdx.x % side);

  // A layer's weights are seldom in the cache, and may be fetched while the layer before it still runs.
  if (product.b.table == nullptr && blockIdx.y == 0) {
    const Loader<AlongB> weights(product.b, batch, first_column, product.n, terms);
    for (int k = first; k < terms; k += stride) weights.prefetch(k);
    if (product.epilogue.bias != nullptr && !product.epilogue.by_row && column < product.n && warp == 0)
      cuda::prefetch_to_l2(product.epilogue.bias + column);
  }
  cuda::wait_for_earlier_kernels();

  const Loader<AlongA> from_a(product.a, batch, first_row, product.m, terms);
  const Loader<AlongB> from_b(product.b, batch, first_column, product.n, terms);
  float totals[4][8] = {};
#pragma unroll 1
  for (int k = first; k < terms; k += stride) add_step(from_a.load(k), from_b.load(k), totals);

  // The halves of a lane's row change places in every other group, which avoids bank conflicts.
  const auto swizzled = [](int at) { return at ^ (at / side & 4); };
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const float* four = totals[i / 2] + (i % 2 * 4);
    const int at = (((4 * group()) + (i / 2)) * side) + (8 * member()) + (i % 2 * 4);
    reinterpret_cast<float4&>(sums[warp][swizzled(at)]) = {four[0], four[1], four[2], four[3]};
  }
  __syncthreads();
  const auto of_block = [&](int at) {
    float sum = 0;
#pragma unroll
    for (const auto& of_warp : sums) sum += of_warp[swizzled(at)];
    return sum;
  };
  const int thread = static_cast<int>(threadIdx.x);
  if (slices > 1) {
    for (int at = thread; at < side * side; at += threads) sums[0][swizzled(at)] = of_block(at);
    cuda::cluster_sync();
  }
#pragma unroll 1
  for (int at = (slice * threads) + thread; at < side * side; at += slices * threads) {
    float sum = slices > 1 ? 0 : of_block(at);
    for (int other = 0; slices > 1 && other < slices; ++other)
      sum += *static_cast<float*>(__cluster_map_shared_rank(&sums[0][swizzled(at)], other));
    const Index row = first_row + (at / side);
    if (row < product.m && column < product.n)
      product.finish(batch, row, column,
                     isfinite(sum) ? sum / (scale * scale) : plain_sum(product, batch, row, column));
  }
  // A block's shared memory ends with it.
  if (slices > 1) cuda::cluster_meet();
}

}  // namespace

void launch_unstaged(const Product& product, int slices, const Target& target) {
  const dim3 grid(ceil_div(product.n, side) * slices, ceil_div(product.m, side), product.batches);
  Launch{grid, threads, 0, target, slices}(GPU_KERNEL_FOR(unstaged_kernel, product), product, slices);
}

}  // namespace libgpu::gemm
