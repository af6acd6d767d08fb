// The kernel for products with a large C and a small k, whose time goes mostly to writing C.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/tile_product.cuh"
#include "libgpu/gemm/cuda/kernels.hpp"

namespace libgpu::gemm {
namespace {

__global__ void __launch_bounds__(cuda::product_threads) shallow_kernel(Product product, bool vectors) {
  using Share = cuda::Staged<shallow_tile>;
  const Index first_row = Index{blockIdx.y} * shallow_tile;
  const Index first_column = Index{blockIdx.x} * shallow_tile;
  const auto load = [&](Share& share, const Operand& operand, Index first_line, Index lines, int stage) {
    const int k = (stage * cuda::stage_depth) + Share::own_k();
    const float* from = operand.at(blockIdx.z, first_line + Share::first_line(), k);
    const Index step = Share::line_step * (operand.along_k ? operand.leading : 1);
    const auto left =
        static_cast<int>(k < product.k ? lesser_of(lines - first_line, shallow_tile) : 0) - Share::first_line();
#pragma unroll
    for (int i = 0; i < Share::count; ++i, from += step)
      share.values[i] = i * Share::line_step < left ? __ldg(from) : 0;
  };

  Share a;
  Share b;
  cuda::TileProduct<shallow_tile, shallow_tile> tile;
  tile.multiply(
      static_cast<int>(ceil_div(product.k, cuda::stage_depth)),
      [&](int stage) {
        load(a, product.a, first_row, product.m, stage);
        load(b, product.b, first_column, product.n, stage);
      },
      [&](auto& a_stage, auto& b_stage) {
        a.store_lines(a_stage);
        b.store_lines(b_stage);
      });

  static_assert(tile.columns == 4);
  const Index column = first_column + tile.column_of(0);
#pragma unroll
  for (int i = 0; i < tile.rows; ++i) {
    if (first_row + tile.row_of(i) >= product.m) break;
    float* to = product.c_at(blockIdx.z, first_row + tile.row_of(i), column);
    const float (&sums)[4] = tile.sums[i];
    if (vectors && column + 4 <= product.n) {
      const float alpha = product.alpha;
      *reinterpret_cast<float4*>(to) = {alpha * sums[0], alpha * sums[1], alpha * sums[2], alpha * sums[3]};
      continue;
    }
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      if (column + j < product.n) product.write(to + j, sums[j]);
    }
  }
}

}  // namespace

void launch_shallow(const Product& product, cudaStream_t stream) {
  const bool vectors = product.beta == 0 && product.c_table == nullptr &&
                       reinterpret_cast<std::uintptr_t>(product.c) % 16 == 0 && product.ldc % 4 == 0 &&
                       (product.batches == 1 || product.stride_c % 4 == 0);
  const dim3 grid(ceil_div(product.n, shallow_tile), ceil_div(product.m, shallow_tile), product.batches);
  shallow_kernel<<<grid, cuda::product_threads, 0, stream>>>(product, vectors);
  cuda::check_launch("multiplying matrices");
}

}  // namespace libgpu::gemm
