// Simulated annealing with multi-spin coding. The replicas of a group share each random draw, so a word of them flips
// in a few instructions. They differ only by their starting spins.
#include <climits>
#include <numbers>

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

  /// The sweep that another lane has.
  [[nodiscard]] __device__ Sweep of_lane(int lane) const {
    Sweep other = *this;
    other.key = __shfl_sync(whole_warp, key, lane);
    other.temperature = __shfl_sync(whole_warp, temperature, lane);
    return other;
  }

  /// The temperature times an exponential draw: the most that this place's flip may cost.
  [[nodiscard]] __device__ float allowance(int place) const {
    std::uint32_t bits = static_cast<std::uint32_t>(key) + (static_cast<std::uint32_t>(place) * 0x9e3779b9U);
    bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
    bits = (bits ^ (bits >> 13) ^ static_cast<std::uint32_t>(key >> 32)) * 0xc2b2ae35U;
    float octaves = 0;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(octaves) : "f"(static_cast<float>(bits | 1U)));
    return temperature * std::numbers::ln2_v<float> * fmaxf(0, 32 - octaves);
  }

  std::uint64_t key;
  float temperature;
};

template <bool Unit, class Words>
__device__ inline void flip(const Graph& graph, const Share<Words>& share, const Sweep& sweep, const Words& words) {
  const float allowance = sweep.allowance(share.place);
  with_row<Unit>(graph, share, words, [&](auto row, std::uint32_t own) {
    const std::uint32_t flips = row.flips(share, own, allowance);
    __syncwarp();  // Other lanes read this word as their own.
    if (share.leads()) words[share.place] = own ^ flips;
  });
}

/// Adds the energies of every `stride`-th slice from `first` to a group's totals. The whole warp calls it.
template <bool Unit, class Words>
__device__ inline void tally(const Graph& graph, const Words& words, float scale, Index first, Index stride,
                             long long* totals) {
  long long total = 0;
  for (Index at = first; at < Index{graph.turns} * graph.warps; at += stride) {
    const Share<Words> share(graph, load_slice(graph, at));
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
    groups.latest[(group * warp_size) + replica] = total;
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

/// Up to a sweep for each lane. `own` is this lane's. The whole block calls it.
template <bool Unit>
__device__ inline void sweep_on_chip(const Graph& graph, const NearWords& words, const Sweep& own, int sweeps) {
  const int warp = static_cast<int>(threadIdx.x / warp_size);
  int turn = 0;
  const auto next_slice = [&] {
    const Slice slice = load_slice(graph, (turn * graph.warps) + warp);
    turn = turn + 1 < graph.turns ? turn + 1 : 0;
    return slice;
  };
  // Software pipelining: a slice is loaded two turns ahead and its first couplings one turn ahead, so that only spins
  // are read after a barrier.
  Share<NearWords> share(graph, next_slice());
  Slice next = next_slice();
  const int turn_at_start = turn;
  for (int lane = 0; lane < sweeps; ++lane) {
    const Sweep sweep = own.of_lane(lane);
    do {  // NOLINT(bugprone-infinite-loop): next_slice() moves the turn on.
      const Share<NearWords> coming(graph, next);
      next = next_slice();
      flip<Unit>(graph, share, sweep, words);
      if (share.slice.ends_colour()) __syncthreads();
      share = coming;
    } while (turn != turn_at_start);
  }
}

template <bool Unit>
__global__ void __launch_bounds__(most_warps* warp_size, 1) on_chip_kernel(Graph graph, Groups groups, Job job) {
  extern __shared__ std::uint32_t words[];
  __shared__ long long totals[warp_size];
  const auto all_stop = [&] { return __syncthreads_or(threadIdx.x == 0 && target_is_reached(groups) ? 1 : 0) != 0; };
  const Index end = job.schedule.first + job.schedule.count;
  if (job.schedule.count > 0 && all_stop()) return;

  for (Index group = blockIdx.x; group < groups.count; group += gridDim.x) {
    std::uint32_t* stored = groups.words + (group * graph.place_count);
    for (unsigned place = threadIdx.x; place < graph.place_count; place += blockDim.x) words[place] = stored[place];
    if (threadIdx.x < warp_size) totals[threadIdx.x] = 0;
    __syncthreads();
    Index step = job.schedule.first;
    do {
      const Index stop = lesser_of(end, round_up(step + 1, record_interval));
      sweep_on_chip<Unit>(graph, NearWords(words), Sweep(groups, group, job.schedule, step + (threadIdx.x % warp_size)),
                          static_cast<int>(stop - step));
      step = stop;
      if (!is_recorded(job.schedule, step - 1) && !(step == end && (job.selects || job.schedule.count == 0))) continue;
      tally<Unit>(graph, NearWords(words), groups.scale, threadIdx.x / warp_size, graph.warps, totals);
      __syncthreads();
      keep_best(graph, groups, group, words, totals, job, step - 1);
      if (all_stop()) break;
    } while (step < end);
    for (unsigned place = threadIdx.x; place < graph.place_count; place += blockDim.x) stored[place] = words[place];
  }
}

template <bool Unit>
__global__ void __launch_bounds__(block) colour_kernel(Graph graph, Groups groups, Job job, Index first, Index end) {
  if (target_is_reached(groups)) return;
  for (Index group = blockIdx.y; group < groups.count; group += gridDim.y) {
    const Sweep sweep(groups, group, job.schedule, job.schedule.first);
    for (Index at = first + (cuda::thread_index() / warp_size); at < end; at += cuda::thread_count() / warp_size) {
      flip<Unit>(graph, Share<FarWords>(graph, load_slice(graph, at)), sweep,
                 FarWords{groups.words + (group * graph.place_count)});
    }
  }
}

template <bool Unit>
__global__ void __launch_bounds__(block) tally_kernel(Graph graph, Groups groups) {
  for (Index group = blockIdx.y; group < groups.count; group += gridDim.y) {
    tally<Unit>(graph, FarWords{groups.words + (group * graph.place_count)}, groups.scale,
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

/// A block takes two groups of one island, and pairs their replicas. As in population annealing, a replica's expected
/// copies fall exponentially with its energy times the rise in 1 / T.
__global__ void select_kernel(Graph graph, Groups groups, Index members, Schedule since_last) {
  if (target_is_reached(groups)) return;
  const Index step = since_last.first + since_last.count;
  const Index first = blockIdx.y * members;
  const RandomStream random(groups.noise.of(first * groups.size).bits(1 + step), 1);
  const Pairing pairing(random, members);
  const Index one = first + pairing.one(blockIdx.x);
  const Index other = first + pairing.other(blockIdx.x);
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const auto turn = static_cast<int>(random.below(1, groups.size));

  const Cooling cooling = groups.coolings[first];
  const float pressure =
      (1 / cooling.temperature(since_last, step)) - (1 / cooling.temperature(since_last, since_last.first));
  const float excess = static_cast<float>(groups.latest[(one * warp_size) + lane] -
                                          groups.latest[(other * warp_size) + ((lane + turn) % groups.size)]) /
                       groups.scale;
  const bool replaced =
      lane < groups.size && random.uniform(2 + (blockIdx.x * warp_size) + lane) < tanhf(pressure * fabsf(excess));
  const std::uint32_t one_loses = __ballot_sync(whole_warp, replaced && excess > 0);
  const std::uint32_t other_loses = __ballot_sync(whole_warp, replaced && excess < 0);
  const auto rotated = [&](std::uint32_t word, int by) {
    const std::uint64_t own = word & (~0U >> (warp_size - groups.size));
    return static_cast<std::uint32_t>(((own << groups.size) | own) >> by);
  };
  for (Index place = threadIdx.x; place < graph.place_count; place += blockDim.x) {
    std::uint32_t& a = groups.words[(one * graph.place_count) + place];
    std::uint32_t& b = groups.words[(other * graph.place_count) + place];
    const std::uint32_t differ = a ^ rotated(b, turn);
    a ^= differ & one_loses;
    b ^= rotated(differ & other_loses, groups.size - turn);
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

void launch_select(const Graph& graph, const Groups& groups, Islands islands, const Schedule& since_last,
                   cudaStream_t stream) {
  const Index members = islands.size / groups.size;
  select_kernel<<<dim3(members / 2, islands.count), most_warps * warp_size, 0, stream>>>(graph, groups, members,
                                                                                         since_last);
  cuda::check_launch("selecting replicas");
}

void launch_record(const Graph& graph, const Groups& groups, const Job& job, cudaStream_t stream) {
  const auto kernel = graph.weights == nullptr ? tally_kernel<true> : tally_kernel<false>;
  kernel<<<grid_of(Index{graph.turns} * graph.warps * warp_size / 4, groups), block, 0, stream>>>(graph, groups);
  keep_kernel<<<cuda::grid_for(groups.count), most_warps * warp_size, 0, stream>>>(graph, groups, job);
  cuda::check_launch("taking the energies");
}

}  // namespace libgpu::ising::annealing
