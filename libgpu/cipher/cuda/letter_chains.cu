// A team of a warp's lanes runs each chain, and shares out the letters that a symbol weighs.
#include "libgpu/cipher/cuda/kernels.hpp"
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"

namespace libgpu::cipher {
namespace {

using cuda::warp_size, cuda::whole_warp;

constexpr int threads = 128;
/// A kernel may have this much shared memory without asking.
constexpr int most_shared_bytes = 48 << 10;

/// For a chain's key and its locks. The words are odd in number, so that a warp's chains start in different banks.
__host__ __device__ int shared_bytes_of(const LetterChains& job) { return 4 * (((job.key_length() + 1) / 2) | 1); }

/// What the chains of both kinds of key do alike. A warp's spare teams repeat the last chain, and store nothing.
template <int lanes>
struct Team {
  __device__ Team(const LetterChains& own_job, std::uint8_t* shared)
      : job(own_job), key(shared + (threadIdx.x / lanes * shared_bytes_of(job))), locked(key + job.key_length()) {
    for (int i = lane; i < job.key_length(); i += lanes) {
      key[i] = job.keys[(number * job.key_length()) + i];
      locked[i] = job.locked[(number * job.key_length()) + i];
    }
    __syncwarp();
  }

  /// The letter of the lowest of the lanes' bids.
  __device__ static int winner(Index bid) {
    for (int step = lanes / 2; step > 0; step /= 2) bid = lesser_of(bid, __shfl_xor_sync(whole_warp, bid, step));
    return static_cast<std::uint8_t>(bid);
  }

  /// `total` is the lane's part of what the key costs beside its n-grams and its symbols' letters.
  __device__ void store(Index total, Index changes) const {
    for (int i = lane; i < job.length; i += lanes) total += job.cost_of(job.all[i], key);
    for (int symbol = lane; symbol < job.symbols; symbol += lanes) total += job.letter_costs[key[symbol]];
    for (int step = lanes / 2; step > 0; step /= 2) total += __shfl_xor_sync(whole_warp, total, step);
    if (cuda::thread_index() / lanes >= job.chains) return;
    for (int i = lane; i < job.symbols; i += lanes) job.keys[(number * job.key_length()) + i] = key[i];
    if (lane != 0) return;
    job.totals[number] = total;
    job.changes[number] += changes;
  }

  const LetterChains& job;
  std::uint8_t* key;
  std::uint8_t* locked;
  int lane = static_cast<int>(threadIdx.x % lanes);
  Index number = lesser_of(cuda::thread_index() / lanes, Index{job.chains} - 1);
};

/// A lane weighs one swap at a time.
class SimpleChain : public Team<warp_size> {
 public:
  static constexpr int lanes = warp_size;

  __device__ SimpleChain(const LetterChains& own_job, std::uint8_t* shared) : Team(own_job, shared) {
    __shared__ int owners[threads / lanes][most_letters + 1];
    owners_ = owners[threadIdx.x / lanes];
    for (int letter = lane; letter < job.letters; letter += lanes) owners_[letter] = no_symbol;
    __syncwarp();
    for (int symbol = lane; symbol < job.symbols; symbol += lanes) owners_[key[symbol]] = symbol;
    __syncwarp();
  }

  __device__ void move(int symbol, Index temperature, const int* noise) const {
    if (locked[symbol] != 0) return;
    const int before = key[symbol];
    Index best = INT64_MAX;
    for (int letter = lane; letter < job.letters; letter += lanes) {
      const int owner = owners_[letter];
      if (owner != no_symbol && locked[owner] != 0) continue;
      best = lesser_of(
          best, LetterChains::bid(job.cost_of_taking(key, symbol, letter, owner), temperature, noise[letter], letter));
    }
    const int letter = winner(best);
    __syncwarp();
    if (lane == 0) {
      const int owner = owners_[letter];
      owners_[letter] = symbol;
      owners_[before] = owner;
      if (owner != no_symbol) key[owner] = before;
      key[symbol] = letter;
    }
    __syncwarp();
  }

  __device__ void finish() const { store(0, 0); }

 private:
  int* owners_;
};

/// A lane weighs eight letters, and keeps their uses. Four lanes then read a row of the tables as one sector, and a
/// warp has the rows of eight chains on their way at once.
template <int team_lanes>
class HomophonicChain : public Team<team_lanes> {
  using Base = Team<team_lanes>;
  using Base::job, Base::key, Base::locked, Base::lane;

 public:
  static constexpr int lanes = team_lanes;
  static constexpr int each = 8;

  __device__ HomophonicChain(const LetterChains& own_job, std::uint8_t* shared) : Base(own_job, shared) {
    for (int symbol = 0; symbol < job.symbols; ++symbol) count(key[symbol], job.occurrences[symbol]);
  }

  __device__ void move(int symbol, Index temperature, const int* noise) {
    const int before = key[symbol];
    const int occurrences = job.occurrences[symbol];
    const int keeping = job.cost_of_keeping(symbol, temperature);
    count(before, -occurrences);
    int costs[each] = {};
    add_rows(symbol, costs);
    Index best = INT64_MAX;
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const int letter = first_ + i;
      const int cost = costs[i] + job.cost_of_sharing(uses_[i], symbol, letter) + (letter == before ? keeping : 0);
      const Index bid = LetterChains::bid(cost, static_cast<int>(temperature), noise[letter], letter);
      best = letter < job.letters && bid < best ? bid : best;
    }
    const int drawn = Base::winner(best);
    const int letter = locked[symbol] == 0 ? drawn : before;
    count(letter, occurrences);
    changes_ += letter != before ? 1 : 0;
    __syncwarp();
    if (lane == 0) key[symbol] = letter;
    __syncwarp();
  }

  __device__ void finish() const {
    Index total = 0;
#pragma unroll
    for (int i = 0; i < each; ++i) total += first_ + i < job.letters ? job.choice_costs[uses_[i]] : 0;
    Base::store(total, changes_);
  }

 private:
  static constexpr int batch = 8;

  __device__ void count(int letter, int occurrences) {
#pragma unroll
    for (int i = 0; i < each; ++i) uses_[i] += letter == first_ + i ? occurrences : 0;
  }

  /// A row is seldom read again soon, and would push the small tables out of the nearest cache.
  __device__ static uint2 load_once(const std::uint8_t* bytes) {
    uint2 words;
    asm("ld.global.nc.L1::no_allocate.v2.u32 {%0, %1}, [%2];" : "=r"(words.x), "=r"(words.y) : "l"(bytes));
    return words;
  }

  /// The lanes find a batch of rows between them, and each adds up its letters of those in halves of words.
  __device__ void add_rows(int symbol, int (&costs)[each]) const {
    constexpr int found_by_each = lanes < batch ? batch / lanes : 1;
    const std::uint8_t* own = job.costs + min(first_, job.row_length - each);
    const int last = job.surroundings_starts[symbol + 1];
    for (int begin = job.surroundings_starts[symbol]; begin < last; begin += LetterChains::most_rows) {
      const int end = min(begin + LetterChains::most_rows, last);
      unsigned sums[each / 2] = {};
#pragma unroll 1
      for (int first = begin; first < end; first += batch) {
        unsigned rows[found_by_each];
#pragma unroll
        for (int i = 0; i < found_by_each; ++i) {
          const Surroundings around = job.surroundings[min(first + (i * lanes) + lane, end - 1)];
          rows[i] = static_cast<unsigned>(job.row_of(around, key));
        }
        uint2 values[batch] = {};
#pragma unroll
        for (int i = 0; i < batch; ++i) {
          const unsigned row = __shfl_sync(whole_warp, rows[i / lanes], i % lanes, lanes);
          if (first + i < end) values[i] = load_once(own + row);
        }
#pragma unroll
        for (const uint2& value : values) {
          sums[0] += __byte_perm(value.x, 0, 0x4140);
          sums[1] += __byte_perm(value.x, 0, 0x4342);
          sums[2] += __byte_perm(value.y, 0, 0x4140);
          sums[3] += __byte_perm(value.y, 0, 0x4342);
        }
      }
#pragma unroll
      for (int i = 0; i < each; ++i) costs[i] += static_cast<std::uint16_t>(sums[i / 2] >> (i % 2 * 16));
    }
  }

  int first_ = lane * each;
  int uses_[each] = {};
  Index changes_ = 0;
};

template <class Chain>
__global__ void __launch_bounds__(threads) letter_kernel(const __grid_constant__ LetterChains job) {
  extern __shared__ std::uint8_t shared[];
  if (cuda::thread_index() / warp_size * (warp_size / Chain::lanes) >= job.chains) return;
  Chain chain(job, shared);
  const RandomStream random(job.seed, job.first_chain + chain.number);
  for (int sweep = job.cooling.first; sweep < job.cooling.first + job.cooling.count; ++sweep) {
    const Index temperature = job.cooling.temperature(job.heats[chain.number], sweep);
    for (int symbol = 0; symbol < job.symbols; ++symbol)
      chain.move(symbol, temperature, job.noise_for(random, sweep, symbol));
  }
  chain.finish();
}

template <class Chain>
int shared_bytes_for(const LetterChains& job) {
  return threads / Chain::lanes * shared_bytes_of(job);
}

template <class Chain>
void launch_chains(const LetterChains& job, cudaStream_t stream) {
  letter_kernel<Chain>
      <<<ceil_div(job.chains, threads / Chain::lanes), threads, shared_bytes_for<Chain>(job), stream>>>(job);
  cuda::check_launch("annealing keys");
}

__global__ void __launch_bounds__(threads) copy_kernel(const __grid_constant__ CopyChains job) {
  const Index pair = cuda::thread_index() / warp_size;
  if (pair < job.count) job(pair, static_cast<int>(threadIdx.x % warp_size), warp_size);
}

}  // namespace

void launch(const LetterChains& job, cudaStream_t stream) {
  using Narrow = HomophonicChain<sector / 8>;
  if (job.simple) return launch_chains<SimpleChain>(job, stream);
  if (job.letters <= sector && shared_bytes_for<Narrow>(job) <= most_shared_bytes)
    return launch_chains<Narrow>(job, stream);
  launch_chains<HomophonicChain<warp_size>>(job, stream);
}

void launch(const CopyChains& job, cudaStream_t stream) {
  copy_kernel<<<cuda::grid_for(ceil_div(job.count, threads / warp_size)), threads, 0, stream>>>(job);
  cuda::check_launch("copying keys");
}

}  // namespace libgpu::cipher
