#include "libgpu/gemm/cuda/implicit/queue.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/gemm/cuda/workspace.hpp"

namespace libgpu::gemm::implicit {
namespace {

// These are microseconds, as in costs.hpp.
constexpr double launching = 6;
constexpr double adding = 8;
/// A step takes this many times as long as one of the split product with prepared operands, by the number of panels.
constexpr std::array step_shares{1.55, 1.45};
constexpr double steps_to_write = 0.7;
/// With fewer steps, a block's partial sums would cost more than its help saves.
constexpr Index least_steps = 3;

/// Where tiles are few, each is shared by the same number of blocks, if that leaves few idle. Concurrent blocks then
/// read the same steps of B.
Index sharing_blocks(Index tiles, Index steps, Index processors) {
  const Index most = std::clamp<Index>(tiles * steps / least_steps, 1, processors);
  const Index even = most / tiles * tiles;
  return 13 * even >= 12 * most ? even : most;
}

}  // namespace

Plan plan_product(const cuda::Context& context, const Product& product, const Rates& rates) {
  const Index processors = context.multiprocessors();
  Plan best{.cut = {}, .microseconds = INFINITY};
  for (int panels = 1; panels <= (context.hopper_kernels() ? 2 : 1); ++panels) {
    const Schedule whole(product, {.panels = panels});
    const Index tiles = whole.tiles();
    const Index steps = whole.steps();
    if (real(tiles) * real(steps) >= split::size_limit) continue;
    const double preparing = 2 * real(whole.strips() * steps * block_bytes(panels)) / rates.bytes_per_microsecond;
    const auto consider = [&](Index blocks, bool shares_tiles) {
      const Index own_tiles = ceil_div(tiles, blocks);
      const Index own_steps = shares_tiles ? ceil_div(tiles * steps, blocks) : own_tiles * steps;
      const double work = (real(own_steps) + (steps_to_write * real(own_tiles))) * step_shares.at(panels - 1);
      const double time = launching + preparing + (work * rates.prepared) + (shares_tiles ? adding : 0);
      if (time < best.microseconds) best = {{panels, static_cast<int>(blocks), shares_tiles}, time};
    };
    consider(std::min(tiles, processors), false);
    if (const Index blocks = sharing_blocks(tiles, steps, processors); blocks > 1) consider(blocks, true);
  }
  return best;
}

void queue(cuda::Context& context, const Product& product, const Cut& cut) {
  const Schedule schedule(product, cut);
  const Index columns = Index{cut.panels} * panel_columns;
  const Index of_blocks = schedule.strips() * schedule.steps() * block_bytes(cut.panels);
  const Index of_a = Index{schedule.steps()} * step_depth;
  const Index places = of_a + (schedule.across() * columns);
  const Index sums = cut.shares_tiles ? 2 * columns * warps_for(cut.panels) * warp_rows * cut.blocks : 0;
  const Workspace workspace(context, of_blocks + (places * Index{sizeof(Place)}) + (sums * Index{sizeof(float)}),
                            "the convolution's workspace");
  auto* table = reinterpret_cast<Place*>(workspace.data() + of_blocks);
  const Job job{product, schedule, workspace.data(), table, table + of_a, reinterpret_cast<float*>(table + places)};
  const Target target = target_of(context);
  launch_prepare(job, target);
  (target.hopper ? launch_hopper : launch_portable)(job, target);
  if (cut.shares_tiles) launch_add_partials(job, target);
}

}  // namespace libgpu::gemm::implicit
