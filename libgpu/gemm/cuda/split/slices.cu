// The second half of split-K: it adds up the partial sums of the tiles that were cut along k.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/launch.cuh"
#include "libgpu/gemm/cuda/split/job.hpp"

namespace libgpu::gemm::split {
namespace {

constexpr int threads = 256;
constexpr int rows_apart = threads / side;

/// A thread has `Entries` entries of one column.
template <int Entries>
__global__ void __launch_bounds__(threads) add_slices_kernel(const __grid_constant__ Job job) {
  const Schedule& schedule = job.schedule;
  const Product& product = job.product;
  const Unit unit = schedule[schedule.whole_tiles() + static_cast<int>(blockIdx.y)];
  const int first = static_cast<int>((blockIdx.x * Entries * threads) + threadIdx.x);
  const int row = unit.row + (first / side);
  const int column = unit.column + (first % side);
  const int rows = column < product.n ? static_cast<int>(product.m) - row : 0;
  const float* partials = job.partials + (unit.slot * side * side) + first;
  cuda::wait_for_earlier_kernels();

  float sums[Entries] = {};
#pragma unroll(16 / Entries)
  for (int slice = 0; slice < schedule.slices(); ++slice, partials += schedule.sliced_tiles() * side * side) {
#pragma unroll
    for (int i = 0; i < Entries; ++i) sums[i] += i * rows_apart < rows ? __ldcg(partials + (i * threads)) : 0;
  }
  float* entries = product.c_at(unit.batch, row, column);
#pragma unroll
  for (int i = 0; i < Entries; ++i) {
    if (i * rows_apart < rows) sums[i] = product.combine(entries + (i * rows_apart * product.ldc), sums[i]);
  }
  if (!product.epilogue.is_empty()) {
#pragma unroll
    for (int i = 0; i < Entries; ++i) {
      if (i * rows_apart < rows) sums[i] = product.epilogue(sums[i], row + (i * rows_apart), column);
    }
  }
#pragma unroll
  for (int i = 0; i < Entries; ++i) {
    if (i * rows_apart < rows) entries[i * rows_apart * product.ldc] = sums[i];
  }
}

}  // namespace

void launch_add_slices(const Job& job, const Target& target) {
  // With many slices there are few tiles, which need more blocks each.
  const bool many = job.schedule.slices() > 4;
  const dim3 grid(side / rows_apart / (many ? 1 : 8), job.schedule.sliced_tiles());
  Launch{grid, threads, 0, target}(many ? add_slices_kernel<1> : add_slices_kernel<8>, job);
}

}  // namespace libgpu::gemm::split
