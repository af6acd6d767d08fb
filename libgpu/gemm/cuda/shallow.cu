// The kernel for products with a large C and a small k, whose time goes mostly to writing C. A warp's lanes lie along
// a row, so it writes whole cache lines at any alignment.
#include "libgpu/cuda/grid.cuh"
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/launch.cuh"

namespace libgpu::gemm {
namespace {

using cuda::warp_size;

constexpr int threads = 256;
constexpr int own_rows = shallow_rows * warp_size / threads;
constexpr int own_columns = shallow_columns / warp_size;
constexpr int depth = 16;

template <int Lines>
using Stage = float[depth][Lines + 4];

/// A thread's share of a stage: one k of several lines, or several k of one line, whichever lets a warp read adjacent
/// memory.
template <int Lines>
class Share {
 public:
  __device__ Share(const Operand& operand, Index first_line, Index lines)
      : along_k_(operand.along_k),
        line_(static_cast<int>(along_k_ ? threadIdx.x / depth : threadIdx.x % Lines)),
        k_(static_cast<int>(along_k_ ? threadIdx.x % depth : threadIdx.x / Lines)),
        lines_left_(static_cast<int>(min(lines - first_line, Index{Lines})) - line_),
        step_((along_k_ ? lines_apart : terms_apart) * operand.leading),
        next_(operand.at(blockIdx.z, first_line + line_, k_)) {}

  /// Takes the next stage, of which `remaining` values of k exist.
  __device__ void load(int remaining) {
    const int k_left = remaining - k_;
    const int left =
        min(k_left, lines_left_) <= 0 ? 0 : (along_k_ ? lines_left_ : k_left * (lines_apart / terms_apart));
    const float* from = next_;
#pragma unroll
    for (int i = 0; i < count; ++i, from += step_) values_[i] = i * lines_apart < left ? __ldg(from) : 0;
    next_ = along_k_ ? next_ + depth : from;
  }

  __device__ void store(Stage<Lines>& stage) const {
#pragma unroll
    for (int i = 0; i < count; ++i)
      (along_k_ ? stage[k_][line_ + (i * lines_apart)] : stage[k_ + (i * terms_apart)][line_]) = values_[i];
  }

 private:
  static constexpr int count = Lines * depth / threads;
  static constexpr int lines_apart = threads / depth;
  static constexpr int terms_apart = threads / Lines;

  bool along_k_;
  int line_;
  int k_;
  int lines_left_;
  Index step_;
  const float* next_;
  float values_[count];
};

__global__ void __launch_bounds__(threads, 3) shallow_kernel(const __grid_constant__ Product product) {
  __shared__ __align__(16) Stage<shallow_rows> a;
  __shared__ __align__(16) Stage<shallow_columns> b;
  const Index first_row = Index{blockIdx.y} * shallow_rows;
  const Index first_column = Index{blockIdx.x} * shallow_columns;
  const int row = static_cast<int>(threadIdx.x / warp_size) * own_rows;
  const auto column = static_cast<int>(threadIdx.x % warp_size);
  cuda::wait_for_earlier_kernels();
  Share<shallow_rows> from_a(product.a, first_row, product.m);
  Share<shallow_columns> from_b(product.b, first_column, product.n);
  from_a.load(static_cast<int>(product.k));
  from_b.load(static_cast<int>(product.k));

  float sums[own_rows][own_columns] = {};
  for (auto remaining = static_cast<int>(product.k); remaining > 0; remaining -= depth) {
    __syncthreads();
    from_a.store(a);
    from_b.store(b);
    __syncthreads();
    if (remaining > depth) {
      from_a.load(remaining - depth);
      from_b.load(remaining - depth);
    }
#pragma unroll 1
    for (int first = 0; first < min(remaining, depth); first += 2) {
#pragma unroll
      for (int k = first; k < first + 2; ++k) {
        const float4 upper = reinterpret_cast<const float4&>(a[k][row]);
        const float4 lower = reinterpret_cast<const float4&>(a[k][row + 4]);
        const float x[own_rows] = {upper.x, upper.y, upper.z, upper.w, lower.x, lower.y, lower.z, lower.w};
#pragma unroll
        for (int at = 0; at < own_rows * own_columns; ++at) {
          float& sum = sums[at % own_rows][at / own_rows];
          sum = fmaf(x[at % own_rows], b[k][column + (at / own_rows * warp_size)], sum);
        }
      }
    }
  }

  const auto rows = static_cast<int>(min(product.m - first_row, Index{shallow_rows})) - row;
  const auto columns = static_cast<int>(min(product.n - first_column, Index{shallow_columns})) - column;
  float* to = product.c_at(blockIdx.z, first_row + row, first_column + column);
  __builtin_assume(__isGlobal(to));
  const auto write = [&](const auto& entry) {
#pragma unroll
    for (int i = 0; i < own_rows; ++i, to += product.ldc) {
#pragma unroll
      for (int j = 0; j < own_columns; ++j) {
        if (i < rows && j * warp_size < columns) entry(to + (j * warp_size), sums[i][j]);
      }
    }
  };
  if (product.beta == 0) return write([&](float* entry, float sum) { *entry = product.alpha * sum; });
  write([&](float* entry, float sum) { product.write(entry, sum); });
}

}  // namespace

void launch_shallow(const Product& product, const Target& target) {
  const dim3 grid(ceil_div(product.n, shallow_columns), ceil_div(product.m, shallow_rows), product.batches);
  Launch{grid, threads, 0, target}(shallow_kernel, product);
}

}  // namespace libgpu::gemm
