// Simulated annealing with multi-spin coding. The replicas of a group share each random draw, so a word of them flips
// in a few instructions. They differ only by their starting spins.
#include <climits>

#include "libgpu/cuda/check.hpp"
#include "libgpu/ising/cuda/annealing_rows.cuh"

namespace libgpu::ising::annealing {
namespace {

constexpr int block = 256;

/// What all spins of a group share in one sweep.
struct Sweep {
  __device__ Sweep(const Groups& groups, Index group, const Schedule& schedule, Index step)
      : key(groups.noise.of(group * groups.size).bits(1 + step)),
        temperature(groups.coolings[group].temperature(schedule, step)) {}

  /// The temperature times an exponential draw: the most that this place's flip may cost.
  [[nodiscard]] __device__ float allowance(int place) const {
    std::uint32_t bits = static_cast<std::uint32_t>(key) + (static_cast<std::uint32_t>(place) * 0x9e3779b9U);
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13) ^ static_cast<std::uint32_t>(key >> 32)) * 0xc2b2ae35U;
    return temperature * fmaxf(0, -__logf((static_cast<float>(bits ^ (bits >> 16)) + 0.5F) * 0x1p-32F));
  }

  std::uint64_t key;
  float temperature;
};

template <bool Unit, bool Narrow>
__device__ inline void flip(const Graph& graph, const Share<Narrow>& share, const Sweep& sweep, std::uint32_t* words) {
  with_row<Unit>(graph, share, words, [&](auto row, std::uint32_t own) {
    const std::uint32_t flips = row.flips(share, own, sweep.allowance(share.place));
    __syncwarp();  // Other lanes read this word as their own.
    if (share.leads()) words[share.place] = own ^ flips;
  });
}

/// Adds the energies of every `stride`-th slice from `first` to a group's totals. The whole warp calls it.
template <bool Unit, bool Narrow>
__device__ inline void tally(const Graph& graph, const std::uint32_t* words, float scale, Index first, Index stride,
                             long long* totals) {
  long long total = 0;
  for (Index at = first; at < Index{graph.turns} * graph.warps; at += stride) {
    const Share<Narrow> share(graph, graph.slices[at]);
    with_row<Unit>(graph, share, words, [&](auto row, std::uint32_t own) { total += row.energy(share, own, scale); });
  }
  if (total != 0) {
    atomicAdd(reinterpret_cast<unsigned long long*>(totals) + (threadIdx.x % warp_size),
              static_cast<unsigned long long>(total));
  }
}

/// Keeps the spins of the replicas whose totals are their lowest, and clears the totals. The whole block calls it.
__device__ inline void keep_best(const Graph& graph, const Groups& groups, Index group, const std::uint32_t* words,
                                 long long* totals, const Job& job, Index step) {
  __shared__ std::uint32_t better;
  if (threadIdx.x < warp_size) {
    const int replica = static_cast<int>(threadIdx.x);
    const long long total = totals[replica];
    totals[replica] = 0;
    long long& lowest = groups.lowest[(group * warp_size) + replica];
    const bool real = replica < groups.size && (group * groups.size) + replica < groups.replicas;
    const std::uint32_t ballot = __ballot_sync(whole_warp, real && total < lowest);
    if (real) lowest = min(lowest, total);
    if (real && total <= job.target) atomicCAS(reinterpret_cast<unsigned long long*>(groups.reached), 0, step + 1);
    if (replica == 0) better = ballot;
  }
  __syncthreads();
  const std::uint32_t mask = better;
  std::uint32_t* best = groups.best + (group * graph.place_count);
  for (Index place = threadIdx.x; place < graph.place_count && mask != 0; place += blockDim.x) {
    best[place] = (best[place] & ~mask) | (words[place] & mask);
  }
  __syncthreads();
}

__device__ inline bool target_is_reached(const Groups& groups) {
  return *static_cast<volatile long long*>(groups.reached) != 0;
}

template <bool Unit>
__global__ void __launch_bounds__(most_warps* warp_size) on_chip_kernel(Graph graph, Groups groups, Job job) {
  extern __shared__ std::uint32_t words[];
  __shared__ long long totals[warp_size];
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
  const auto slice_of = [&](int turn) {
    return graph.slices[((turn >= graph.turns ? turn - graph.turns : turn) * graph.warps) + warp];
  };

  for (Index group = blockIdx.x; group < groups.count; group += gridDim.x) {
    std::uint32_t* stored = groups.words + (group * graph.place_count);
    for (unsigned place = threadIdx.x; place < graph.place_count; place += blockDim.x) words[place] = stored[place];
    if (warp == 0) totals[threadIdx.x] = 0;
    __syncthreads();

    // Software pipelining: a slice is loaded two turns ahead and its first couplings one turn ahead, so that only spins
    // are read after a barrier.
    Share<true> share(graph, slice_of(0));
    Slice next = slice_of(1);
    for (Index step = job.schedule.first; step < job.schedule.first + job.schedule.count; ++step) {
      const Sweep sweep(groups, group, job.schedule, step);
      for (int turn = 0; turn < graph.turns; ++turn) {
        const Share<true> coming(graph, next);
        next = slice_of(turn + 2);
        flip<Unit>(graph, share, sweep, words);
        if (share.slice.ends_colour) __syncthreads();
        share = coming;
      }
      if (!is_recorded(job.schedule, step)) continue;
      tally<Unit, true>(graph, words, groups.scale, warp, graph.warps, totals);
      __syncthreads();
      keep_best(graph, groups, group, words, totals, job, step);
      if (__syncthreads_or(threadIdx.x == 0 && target_is_reached(groups) ? 1 : 0) != 0) break;
    }
    for (unsigned place = threadIdx.x; place < graph.place_count; place += blockDim.x) stored[place] = words[place];
  }
}

template <bool Unit>
__global__ void __launch_bounds__(block) colour_kernel(Graph graph, Groups groups, Job job, Index first, Index end) {
  if (target_is_reached(groups)) return;
  for (Index group = blockIdx.y; group < groups.count; group += gridDim.y) {
    const Sweep sweep(groups, group, job.schedule, job.schedule.first);
    for (Index at = first + (cuda::thread_index() / warp_size); at < end; at += cuda::thread_count() / warp_size) {
      flip<Unit>(graph, Share<false>(graph, graph.slices[at]), sweep, groups.words + (group * graph.place_count));
    }
  }
}

template <bool Unit, bool Narrow>
__global__ void __launch_bounds__(block) tally_kernel(Graph graph, Groups groups) {
  for (Index group = blockIdx.y; group < groups.count; group += gridDim.y) {
    tally<Unit, Narrow>(graph, groups.words + (group * graph.place_count), groups.scale,
                        cuda::thread_index() / warp_size, cuda::thread_count() / warp_size,
                        groups.totals + (group * warp_size));
  }
}

__global__ void keep_kernel(Graph graph, Groups groups, Job job) {
  for (Index group = blockIdx.x; group < groups.count; group += gridDim.x) {
    keep_best(graph, groups, group, groups.words + (group * graph.place_count), groups.totals + (group * warp_size),
              job, job.schedule.first);
  }
}

__global__ void restart_kernel(Graph graph, Groups groups, const std::int8_t* centre) {
  for (Index group = blockIdx.y; group < groups.count; group += gridDim.y) {
    const RandomStream start(groups.noise.of(group * groups.size).bits(0), 0);
    for (Index place = cuda::thread_index(); place < graph.place_count; place += cuda::thread_count()) {
      const Index at = (group * graph.place_count) + place;
      groups.best[at] = groups.words[at] =
          static_cast<std::uint32_t>(centre == nullptr ? start.bits(place) : centre[place] >> 1);
    }
    if (cuda::thread_index() < warp_size) {
      groups.lowest[(group * warp_size) + threadIdx.x] = LLONG_MAX;
      groups.totals[(group * warp_size) + threadIdx.x] = 0;
    }
  }
}

/// Enough blocks for `threads` of each group, or to fill any GPU.
dim3 grid_of(Index threads, const Groups& groups) {
  constexpr Index plenty = 4096;
  const unsigned rows = cuda::grid_for(groups.count, plenty);
  return {cuda::grid_for(ceil_div(threads, block), plenty / rows), rows};
}

}  // namespace

void launch_restart(const Graph& graph, const Groups& groups, const std::int8_t* centre, cudaStream_t stream) {
  restart_kernel<<<grid_of(graph.place_count, groups), block, 0, stream>>>(graph, groups, centre);
  cuda::check_launch("placing the replicas");
}

Index most_places_on_chip() {
  int ordinal = 0;
  cuda::check(cudaGetDevice(&ordinal), "finding the current GPU");
  int bytes = 0;
  cuda::check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, ordinal),
              "asking for the GPU's size");
  constexpr int for_the_totals = 1024;
  return lesser_of(most_narrow_places, (bytes - for_the_totals) / Index{sizeof(std::uint32_t)});
}

void launch_on_chip(const Graph& graph, const Groups& groups, const Job& job, cudaStream_t stream) {
  const auto kernel = graph.weights == nullptr ? on_chip_kernel<true> : on_chip_kernel<false>;
  // The limit is always set to the GPU's maximum, since another thread may be about to launch a larger graph.
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   static_cast<int>(most_places_on_chip() * sizeof(std::uint32_t))),
              "reserving shared memory");
  kernel<<<cuda::grid_for(groups.count), graph.warps * warp_size, graph.place_count * sizeof(std::uint32_t), stream>>>(
      graph, groups, job);
  cuda::check_launch("annealing");
}

void launch_colour(const Graph& graph, const Groups& groups, const Job& job, int first_turn, int end_turn,
                   cudaStream_t stream) {
  const Index first = Index{first_turn} * graph.warps;
  const Index end = Index{end_turn} * graph.warps;
  const auto kernel = graph.weights == nullptr ? colour_kernel<true> : colour_kernel<false>;
  kernel<<<grid_of((end - first) * warp_size, groups), block, 0, stream>>>(graph, groups, job, first, end);
  cuda::check_launch("annealing");
}

void launch_record(const Graph& graph, const Groups& groups, const Job& job, cudaStream_t stream) {
  auto kernel = graph.narrow ? tally_kernel<false, true> : tally_kernel<false, false>;
  if (graph.weights == nullptr) kernel = graph.narrow ? tally_kernel<true, true> : tally_kernel<true, false>;
  kernel<<<grid_of(Index{graph.turns} * graph.warps * warp_size / 4, groups), block, 0, stream>>>(graph, groups);
  keep_kernel<<<cuda::grid_for(groups.count), most_warps * warp_size, 0, stream>>>(graph, groups, job);
  cuda::check_launch("taking the energies");
}

}  // namespace libgpu::ising::annealing
