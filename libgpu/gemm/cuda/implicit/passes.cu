// The passes before and after the product of implicit GEMM.
#include "libgpu/cuda/hopper.cuh"
#include "libgpu/gemm/cuda/implicit/unfit.cuh"
#include "libgpu/gemm/cuda/launch.cuh"

namespace libgpu::gemm::implicit {
namespace {

using split::patch_lines;

constexpr int threads = 4 * warp_size;

/// A warp makes one patch of B, with its lanes along k.
template <int Panels>
__global__ void __launch_bounds__(threads) prepare_kernel(const __grid_constant__ Job job) {
  constexpr int patches = Panels * panel_columns / patch_lines;
  const Product& product = job.product;
  const Schedule& schedule = job.schedule;
  const auto number =
      static_cast<int>((blockIdx.x * (threads / warp_size / patches)) + (split::warp_index() / patches));
  const int index = split::warp_index() % patches;
  const int strip = schedule.tile_of(number);
  const int k = ((number - (strip * schedule.steps())) * step_depth) + lane();
  const int group = strip / schedule.across();
  const int first_column = ((strip % schedule.across() * patches) + index) * patch_lines;
  const Place rows[] = {product.b.position(k), product.b.position(k + warp_size)};
  const Place own = product.b.tap(first_column + lane());
  cuda::wait_for_earlier_kernels();
  if (strip >= schedule.strips()) return;

  if (strip == 0 && index < 2) job.columns_of_a[k + (index * warp_size)] = product.column_of_a(k + (index * warp_size));
  if (group == 0 && k == lane()) job.columns_of_c[first_column + lane()] = product.c.tap(first_column + lane());
  auto& block = reinterpret_cast<Block<Panels>*>(job.blocks)[number];
  if (patches < split::patches) block.unfit[index + patches] = 0;
  // What the place of an empty patch holds only reaches entries that do not exist.
  if (first_column >= product.n()) {
    block.unfit[index] = 0;
    return;
  }
  const float* data = product.b.data + (group * product.b.group_stride);
  Patch<2> patch(index);
#pragma unroll
  for (int line = 0; line < patch_lines; ++line) {
    const int offset = __shfl_sync(cuda::whole_warp, own.offset, line);
    const unsigned conflicts = __shfl_sync(cuda::whole_warp, own.conflicts, line);
#pragma unroll
    for (int chunk = 0; chunk < 2; ++chunk) {
      const bool exists = (rows[chunk].conflicts & conflicts) == 0;
      const float value = exists ? __ldg(data + (rows[chunk].offset + offset)) : __uint_as_float(outside_bits);
      // Adding a positive zero makes every zero positive, and adding a negative one changes nothing.
      patch.values[(chunk * patch_lines) + line] = __fadd_rn(value, __uint_as_float(exists ? 0 : outside_bits));
    }
  }
  patch.measure();
  patch.store_whole(block);
}

/// A row of the grid has a tile or, if there are more of them, the one in which a block of the product ends. A warp has
/// 8 columns of one warp's share of it.
template <int Batch>
__global__ void __launch_bounds__(threads) add_partials_kernel(const __grid_constant__ Job job) {
  const Schedule& schedule = job.schedule;
  const auto row = static_cast<int>(blockIdx.y);
  const int number = schedule.tiles() < schedule.blocks() ? row : schedule.tile_of(schedule.first_step(row + 1));
  const int start = number * schedule.steps();
  const int first = schedule.first_block_from(start + 1) - 1;
  const int end = schedule.first_block_from(start + schedule.steps());
  const int piece = static_cast<int>((blockIdx.x * threads) + threadIdx.x) / warp_size;
  const int warp = piece % warps_for(schedule.panels());
  const int j = piece / warps_for(schedule.panels());
  const Tile tile = schedule[number];
  cuda::wait_for_earlier_kernels();
  if (end == first + 1 || tile.row + (warp * warp_rows) >= job.product.m() || tile.column + (8 * j) >= job.product.n())
    return;

  float totals[4] = {};
  const auto add = [&](auto count, int block, bool is_last) {
    // All loads start before any is added.
    float values[count][4];
#pragma unroll
    for (int i = 0; i < 4 * count; ++i) {
      const float* partials = partials_of(job, block + (i / 4), is_last, warp);
      values[i / 4][i % 4] = block + (i / 4) < end ? __ldcg(partials + (((4 * j) + (i % 4)) * warp_size)) : 0;
    }
#pragma unroll
    for (int i = 0; i < 4 * count; ++i) totals[i % 4] += values[i / 4][i % 4];
  };
  add(std::integral_constant<int, 1>(), first, schedule.first_step(first) < start);
  for (int block = first + 1; block < end; block += Batch) add(std::integral_constant<int, Batch>(), block, false);
  RowsOfC(job.product, tile, warp).write(job, tile, 8 * j, totals);
}

}  // namespace

void launch_prepare(const Job& job, const Target& target) {
  const Schedule& schedule = job.schedule;
  const Index patches = schedule.strips() * schedule.steps() * schedule.panels() * panel_columns / patch_lines;
  Launch{static_cast<unsigned>(ceil_div(patches * warp_size, threads)), threads, 0, target}(
      schedule.panels() == 1 ? prepare_kernel<1> : prepare_kernel<2>, job);
}

void launch_add_partials(const Job& job, const Target& target) {
  const int panels = job.schedule.panels();
  const dim3 grid(warps_for(panels) * panels * (panel_columns / 8) * warp_size / threads,
                  lesser_of(job.schedule.tiles(), job.schedule.blocks() - 1));
  Launch{grid, threads, 0, target}(
      job.schedule.blocks() > 4 * job.schedule.tiles() ? add_partials_kernel<22> : add_partials_kernel<2>, job);
}

}  // namespace libgpu::gemm::implicit
