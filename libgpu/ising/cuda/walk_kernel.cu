// A block keeps its walk's costs and locks in shared memory. A move adds one row of J to the costs and scans them, and
// a thread takes the same runs of four spins in both.
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"
#include "libgpu/ising/cuda/walk_kernel.hpp"

namespace libgpu::ising::walks {
namespace {

using cuda::warp_size;

constexpr int run = 4;
constexpr int most_threads = 256;

template <class T>
struct alignas(run * sizeof(T)) Run {
  T at[run];
};

/// The members are those of FlipState, and the whole block calls each. A lock is kept as twice its time, plus 1 if the
/// spin is down.
template <class Weight>
class BlockState {
 public:
  static constexpr std::int32_t moves_per_sweep = 1;
  static constexpr std::int32_t flips_per_move = 1;

  __device__ BlockState(const Model& model, std::int32_t* memory, std::int8_t* best)
      : model_(model), costs_(memory), locks_(reinterpret_cast<std::uint32_t*>(memory + model.padded)), best_(best) {}

  __device__ void set_all_up() {
    for (int spin = static_cast<int>(threadIdx.x); spin < model_.padded; spin += static_cast<int>(blockDim.x)) {
      costs_[spin] = model_.costs_all_up[spin];
      locks_[spin] = spin < size() ? 0 : 2U * never;
    }
    __syncthreads();
  }

  [[nodiscard]] __device__ std::int32_t size() const { return model_.size; }
  [[nodiscard]] __device__ std::int32_t cost(std::int32_t spin) const { return costs_[spin]; }
  __device__ void keep() const {
    for_each_own([&](int spin, std::int32_t /*cost*/, std::uint32_t lock) {
      best_[spin] = static_cast<std::int8_t>(sign_of(lock));
    });
  }

  __device__ void flip(std::int32_t spin) {
    const std::int32_t factor = -2 * model_.unit * sign_of(locks_[spin]);
    const auto* row = reinterpret_cast<const Run<Weight>*>(model_.weights) + (Index{spin} * model_.padded / run);
    __syncthreads();
    // Several loads are in flight, since their latency is most of a move.
    constexpr int batch = 4;
    const int threads = static_cast<int>(blockDim.x);
    for (int first = static_cast<int>(threadIdx.x); first < runs(); first += batch * threads) {
      Run<Weight> weights[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) weights[i] = row[min(first + (i * threads), runs() - 1)];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int at = first + (i * threads);
        if (at >= runs()) break;
        Run<std::int32_t> costs = cost_runs()[at];
        const Run<std::uint32_t> locks = lock_runs()[at];
#pragma unroll
        for (int j = 0; j < run; ++j) costs.at[j] += factor * sign_of(locks.at[j]) * weights[i].at[j];
        cost_runs()[at] = costs;
      }
    }
    if (owns(spin)) {
      costs_[spin] = -costs_[spin];
      locks_[spin] ^= 1U;
    }
    __syncthreads();
  }

  __device__ void lock(std::int32_t spin, std::int32_t until) {
    if (owns(spin)) locks_[spin] = (2U * until) | (locks_[spin] & 1U);
    __syncthreads();
  }
  __device__ void unlock_all() {
    for_each_own([&](int spin, std::int32_t /*cost*/, std::uint32_t lock) {
      if (spin < size()) locks_[spin] = lock & 1U;
    });
    __syncthreads();
  }

  [[nodiscard]] __device__ Flip cheapest(std::int32_t now, std::int32_t aspiration, std::uint32_t tie_breaker) const {
    Index lowest = (Index{never} << 32) | 0xffffffffU;
    for_each_own([&](int spin, std::int32_t cost, std::uint32_t lock) {
      if (lock / 2 <= now || cost < aspiration) lowest = min(lowest, (Index{cost} << 32) | (spin ^ tie_breaker));
    });
    lowest = reduce(lowest, [](Index a, Index b) { return min(a, b); });
    return {.spin = static_cast<std::int32_t>(static_cast<std::uint32_t>(lowest) ^ tie_breaker),
            .cost = static_cast<std::int32_t>(lowest >> 32)};
  }
  [[nodiscard]] __device__ Index sum_of_magnitudes() const {
    Index sum = 0;
    for_each_own([&](int /*spin*/, std::int32_t cost, std::uint32_t /*lock*/) { sum += abs(cost); });
    return reduce(sum, [](Index a, Index b) { return a + b; });
  }
  /// Each warp scans by itself, since the next such spin is usually near.
  [[nodiscard]] __device__ std::int32_t first_allowed(std::int32_t first, float temperature, const float* draws) const {
    for (; first < size(); first += warp_size) {
      const int spin = first + static_cast<int>(threadIdx.x % warp_size);
      const unsigned allowed = __ballot_sync(
          cuda::whole_warp, spin < size() && static_cast<float>(costs_[spin]) <= temperature * draws[spin]);
      if (allowed != 0) return first + __ffs(static_cast<int>(allowed)) - 1;
    }
    return size();
  }

 private:
  static constexpr std::int32_t never = Flip::never;

  __device__ static std::int32_t sign_of(std::uint32_t lock) { return 1 - static_cast<std::int32_t>(2 * (lock & 1U)); }
  __device__ static bool owns(std::int32_t spin) { return ((spin / run) & (blockDim.x - 1)) == threadIdx.x; }
  [[nodiscard]] __device__ int runs() const { return model_.padded / run; }
  [[nodiscard]] __device__ Run<std::int32_t>* cost_runs() const { return reinterpret_cast<Run<std::int32_t>*>(costs_); }
  [[nodiscard]] __device__ Run<std::uint32_t>* lock_runs() const {
    return reinterpret_cast<Run<std::uint32_t>*>(locks_);
  }

  template <class Visit>
  __device__ void for_each_own(const Visit& visit) const {
    for (int at = static_cast<int>(threadIdx.x); at < runs(); at += static_cast<int>(blockDim.x)) {
      const Run<std::int32_t> costs = cost_runs()[at];
      const Run<std::uint32_t> locks = lock_runs()[at];
#pragma unroll
      for (int j = 0; j < run; ++j) visit((at * run) + j, costs.at[j], locks.at[j]);
    }
  }

  template <class Combine>
  __device__ static Index reduce(Index value, const Combine& combine) {
    __shared__ Index of_warps[most_threads / warp_size];
    for (int step = warp_size / 2; step > 0; step /= 2)
      value = combine(value, __shfl_xor_sync(cuda::whole_warp, value, step));
    __syncthreads();
    if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = value;
    __syncthreads();
    value = of_warps[0];
    for (unsigned warp = 1; warp < blockDim.x / warp_size; ++warp) value = combine(value, of_warps[warp]);
    return value;
  }

  const Model& model_;
  std::int32_t* costs_;
  std::uint32_t* locks_;
  std::int8_t* best_;
};

template <class Weight>
__global__ void __launch_bounds__(most_threads, 4)
    kernel(const __grid_constant__ Model model, const __grid_constant__ Job job) {
  extern __shared__ uint4 memory[];
  const Index number = blockIdx.x;
  auto* stored = reinterpret_cast<uint4*>(job.states + (number * state_bytes(model)));
  const auto vectors = static_cast<unsigned>(state_bytes(model) / sizeof(uint4));
  BlockState<Weight> state(model, reinterpret_cast<std::int32_t*>(memory), job.bests + (number * model.padded));
  Replica replica = job.replicas[number];
  if (job.starts) {
    state.set_all_up();
    const std::int8_t* first = job.parents + (Index{replica.start.first} * model.size);
    const std::int8_t* second = job.parents + (Index{replica.start.second} * model.size);
    for (std::int32_t spin = 0; spin < model.size; ++spin) {
      if (replica.start.spin(first, second, model.size, spin) > 0) continue;
      replica.progress.total += state.cost(spin);
      state.flip(spin);
    }
    replica.progress.lowest = replica.progress.total;
    state.keep();
  } else {
    for (unsigned at = threadIdx.x; at < vectors; at += blockDim.x) memory[at] = stored[at];
    __syncthreads();
  }
  replica.walk.moves = job.moves;
  Walker walker(state, replica.walk, replica.progress, job.draws);
  walker.run(job.until);
  __syncthreads();
  for (unsigned at = threadIdx.x; at < vectors; at += blockDim.x) stored[at] = memory[at];
  if (threadIdx.x == 0) job.replicas[number].progress = walker.progress();
}

}  // namespace

void launch(const Model& model, const Job& job, cudaStream_t stream) {
  constexpr int most_spins_per_thread = 16;
  int threads = warp_size;
  while (threads < most_threads && threads * most_spins_per_thread < model.size) threads *= 2;
  const auto chosen = model.weight_bytes == 1   ? kernel<std::int8_t>
                      : model.weight_bytes == 2 ? kernel<std::int16_t>
                                                : kernel<std::int32_t>;
  chosen<<<job.count, threads, state_bytes(model), stream>>>(model, job);
  cuda::check_launch("walking by flips");
}

}  // namespace libgpu::ising::walks
