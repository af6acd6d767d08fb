// Chooses the tiles of a streamed product.
#include <algorithm>
#include <limits>

#include "libgpu/gemm/cuda/on_gpu.hpp"
#include "libgpu/gemm/cuda/streaming.hpp"

namespace libgpu::gemm {
namespace {

constexpr int usual_streams = 4;
/// One tile of a matrix arrives while one is used and one leaves.
constexpr Index most_slots = 3;
/// For a smaller tile, starting a copy costs more than the copy itself.
constexpr Index least_tile_bytes = Index{4} << 20;
constexpr Index usual_panels = 8;
constexpr Index kernel_tile = 128;
constexpr Index least_side = 32;
/// Asking the driver for the free memory takes longer than a product that needs less than this.
constexpr Index unchecked_bytes = Index{16} << 20;

/// Sets the slots for the tile's size, and returns the bytes that the GPU then needs.
template <class T>
Index fit_slots(Tiling& tiling, cuda::Context& context, const ProductOf<T>& product, const Residences& residences,
                const Options& options) {
  const Index across_batches = ceil_div(product.batches, tiling.batches);
  const Index down = ceil_div(product.m, tiling.m);
  const Index across = ceil_div(product.n, tiling.n);
  const Index deep = ceil_div(product.k, tiling.k);
  const bool a_shared = product.a.stride == 0;
  const bool b_shared = product.b.stride == 0;
  const std::array tiles{(a_shared ? 1 : across_batches) * down * deep, (b_shared ? 1 : across_batches) * across * deep,
                         across_batches * down * across};
  tiling.slot_values = {(a_shared ? 1 : tiling.batches) * tiling.m * tiling.k,
                        (b_shared ? 1 : tiling.batches) * tiling.n * tiling.k, tiling.batches * tiling.m * tiling.n};
  ProductOf<T> tile = product;
  tile.batches = tiling.batches;
  tile.m = tiling.m;
  tile.n = tiling.n;
  tile.k = tiling.k;
  tile.a.parts = tile.b.parts = nullptr;
  Index bytes = wanted_workspace(context, tile, options);
  for (int matrix = 0; matrix < 3; ++matrix) {
    const bool on_gpu = residences[matrix] == cuda::Residence::gpu;
    tiling.slots[matrix] = on_gpu ? 0 : std::min({tiles[matrix], tiling.streams, most_slots});
    bytes += tiling.slots[matrix] * round_up(tiling.slot_values[matrix] * Index{sizeof(T)}, MemoryPool::granule);
  }
  return bytes;
}

Index room_on(cuda::Context& context, Index wanted) {
  const MemoryPool::Usage usage = context.pool().usage();
  Index room = context.pool().limit() > 0 ? context.pool().limit() - usage.in_use : std::numeric_limits<Index>::max();
  if (wanted > unchecked_bytes) {
    std::size_t free = 0;
    std::size_t total = 0;
    cuda::check(cudaMemGetInfo(&free, &total), "asking for the free memory");
    room = std::min(room, (static_cast<Index>(free) + usage.cached) / 8 * 7);  // An eighth stays free.
  }
  return room;
}

/// `size` cut into `parts`, in multiples of the kernels' tiles while it is larger than those.
Index part_of(Index size, Index parts) {
  const Index part = ceil_div(size, parts);
  return part > kernel_tile ? round_up(part, kernel_tile) : part;
}

}  // namespace

template <class T>
Tiling plan_tiling(cuda::Context& context, const ProductOf<T>& product, const Residences& residences,
                   const Options& options) {
  Tiling tiling{.batches = product.batches, .m = product.m, .n = product.n, .k = product.k};
  tiling.streams = options.streams > 0 ? options.streams : usual_streams;
  if (options.algorithm == Algorithm::sharedmem_multioutput_1stream) tiling.streams = 1;

  // For overlap, cut along the batches or the longer side of C. The other factor then crosses the link only once.
  if (tiling.streams > 1) {
    const Index bytes = fit_slots(tiling, context, product, residences, {.algorithm = Algorithm::tuned});
    const Index panels =
        options.streams > 0 ? options.streams : std::clamp<Index>(bytes / least_tile_bytes, 1, usual_panels);
    if (product.batches >= panels) {
      tiling.batches = ceil_div(product.batches, panels);
    } else {
      Index& side = product.m >= product.n ? tiling.m : tiling.n;
      side = part_of(side, ceil_div(panels, std::exchange(tiling.batches, 1)));
    }
  }

  // Then halve the tile until it fits. If even the smallest does not, its allocation reports the error.
  const Index room = room_on(context, fit_slots(tiling, context, product, residences, options));
  while (fit_slots(tiling, context, product, residences, options) > room) {
    Index& longest = tiling.k > std::max(tiling.m, tiling.n) ? tiling.k : (tiling.m >= tiling.n ? tiling.m : tiling.n);
    if (tiling.batches == 1 && longest <= least_side) break;
    if (tiling.batches > 1) {
      tiling.batches = ceil_div(tiling.batches, 2);
    } else {
      longest = part_of(longest, 2);
    }
  }
  return tiling;
}

#define GPU_INSTANTIATE(T) \
  template Tiling plan_tiling(cuda::Context&, const ProductOf<T>&, const Residences&, const Options&);
GPU_FOR_GEMM_TYPES(GPU_INSTANTIATE)
#undef GPU_INSTANTIATE

}  // namespace libgpu::gemm
