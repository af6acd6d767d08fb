#include "libgpu/cipher/cuda/kernels.hpp"
#include "libgpu/core/fast_divisor.hpp"
#include "libgpu/cuda/check.hpp"
#include "libgpu/cuda/grid.cuh"

namespace libgpu::cipher {
namespace {

using cuda::warp_size, cuda::whole_warp;

constexpr int threads = 128;
constexpr int warps = threads / warp_size;

/// A warp is a chain, and its lanes are the letters that a symbol weighs.
class Chain {
 public:
  /// `by_letter` holds each letter's owner in a simple key, and otherwise its uses.
  __device__ Chain(const LetterChains& job, Index number, std::uint8_t* key, int* by_letter)
      : job_(job),
        number_(number),
        locked_(job.locked + (number * job.key_length())),
        key_(key),
        by_letter_(by_letter) {
    for (int i = lane_; i < job.key_length(); i += warp_size) key[i] = job.keys[(number * job.key_length()) + i];
    for (int letter = lane_; letter < job.letters; letter += warp_size) by_letter[letter] = job.simple ? no_symbol : 0;
    __syncwarp();
    for (int symbol = lane_; symbol < job.symbols; symbol += warp_size)
      atomicAdd(&by_letter[key[symbol]], job.simple ? symbol - no_symbol : job.occurrences[symbol]);
    __syncwarp();
  }

  __device__ void run() const {
    const RandomStream random(job_.seed, job_.first_chain + number_);
    for (int sweep = job_.cooling.first; sweep < job_.cooling.first + job_.cooling.count; ++sweep) {
      const Index temperature = job_.cooling.temperature(job_.heats[number_], sweep);
      for (int symbol = 0; symbol < job_.symbols; ++symbol) {
        if (locked_[symbol] == 0) move(symbol, temperature, job_.noise_for(random, sweep, symbol));
      }
    }
    Index total = 0;
    for (int i = lane_; i < job_.length; i += warp_size) total += job_.cost_of(job_.all[i], key_);
    for (int letter = lane_; letter < job_.letters && !job_.simple; letter += warp_size)
      total += job_.choice_costs[by_letter_[letter]];
    for (int symbol = lane_; symbol < job_.symbols; symbol += warp_size) total += job_.letter_costs[key_[symbol]];
    for (int step = warp_size / 2; step > 0; step /= 2) total += __shfl_xor_sync(whole_warp, total, step);
    if (lane_ == 0) job_.totals[number_] = total;
    for (int i = lane_; i < job_.symbols; i += warp_size) job_.keys[(number_ * job_.key_length()) + i] = key_[i];
  }

 private:
  /// The lanes find 32 rows of the tables, and then each reads its own letter in all of them.
  [[nodiscard]] __device__ int cost_in_surroundings(int symbol, int letter) const {
    int cost = 0;
    const int end = job_.surroundings_starts[symbol + 1];
    for (int first = job_.surroundings_starts[symbol]; first < end; first += warp_size) {
      const auto row = static_cast<unsigned>(job_.row_of(job_.surroundings[min(first + lane_, end - 1)], key_));
      for (int batch = 0; batch < min(end - first, warp_size); batch += 8) {
#pragma unroll
        for (int i = batch; i < batch + 8; ++i) {
          const int value = __ldg(job_.costs + __shfl_sync(whole_warp, row, i) + letter);
          cost += first + i < end ? value : 0;
        }
      }
    }
    return cost;
  }

  __device__ void move(int symbol, Index temperature, const int* noise) const {
    const int before = key_[symbol];
    const int occurrences = job_.occurrences[symbol];
    Index best = INT64_MAX;
    for (int letter = lane_; letter - lane_ < job_.letters; letter += warp_size) {
      int cost = job_.simple ? 0 : cost_in_surroundings(symbol, letter);
      if (letter >= job_.letters) continue;
      const int owner = job_.simple ? by_letter_[letter] : no_symbol;
      if (owner != no_symbol && locked_[owner] != 0) continue;
      cost += job_.cost_of_taking(key_, symbol, letter, owner);
      if (!job_.simple)
        cost += job_.cost_of_sharing(by_letter_[letter] - (letter == before ? occurrences : 0), symbol, letter);
      best = lesser_of(best, LetterChains::bid(cost, temperature, noise[letter], letter));
    }
    for (int step = warp_size / 2; step > 0; step /= 2) best = lesser_of(best, __shfl_xor_sync(whole_warp, best, step));
    const auto letter = static_cast<std::uint8_t>(best);
    __syncwarp();
    if (lane_ == 0 && job_.simple) {
      const int owner = by_letter_[letter];
      by_letter_[letter] = symbol;
      by_letter_[before] = owner;
      if (owner != no_symbol) key_[owner] = before;
    } else if (lane_ == 0) {
      by_letter_[before] -= occurrences;
      by_letter_[letter] += occurrences;
    }
    if (lane_ == 0) key_[symbol] = letter;
    __syncwarp();
  }

  const LetterChains& job_;
  Index number_;
  const std::uint8_t* locked_;
  std::uint8_t* key_;
  int* by_letter_;
  int lane_ = static_cast<int>(threadIdx.x) % warp_size;
};

__global__ void __launch_bounds__(threads) letter_kernel(const __grid_constant__ LetterChains job) {
  extern __shared__ std::uint8_t keys[];
  __shared__ int by_letter[warps][most_letters + 1];
  const Index warp = threadIdx.x / warp_size;
  const Index number = cuda::thread_index() / warp_size;
  if (number < job.chains) Chain(job, number, keys + (warp * round_up(job.key_length(), 4)), by_letter[warp]).run();
}

template <class Job>
__global__ void __launch_bounds__(threads) item_kernel(const __grid_constant__ Job job) {
  for (Index item = cuda::thread_index(); item < job.count; item += cuda::thread_count()) job(item);
}

__global__ void __launch_bounds__(threads) translate_kernel(const __grid_constant__ Translate job, FastDivisor words) {
  for (Index item = cuda::thread_index(); item < job.mappings * job.words; item += cuda::thread_count()) {
    const auto [mapping, word] = words.divide(item);
    job(mapping, word);
  }
}

template <class Job>
void launch_items(const Job& job, cudaStream_t stream) {
  item_kernel<<<cuda::grid_for(ceil_div(job.count, threads)), threads, 0, stream>>>(job);
  cuda::check_launch("matching words");
}

}  // namespace

void launch(const LetterChains& job, cudaStream_t stream) {
  letter_kernel<<<ceil_div(job.chains, warps), threads, warps * round_up(job.key_length(), 4), stream>>>(job);
  cuda::check_launch("annealing keys");
}

void launch(const WordChains& job, cudaStream_t stream) { launch_items(job, stream); }
void launch(const ScoreKeys& job, cudaStream_t stream) { launch_items(job, stream); }

void launch(const Translate& job, cudaStream_t stream) {
  translate_kernel<<<cuda::grid_for(ceil_div(job.mappings * job.words, threads)), threads, 0, stream>>>(
      job, FastDivisor(job.words));
  cuda::check_launch("translating words");
}

}  // namespace libgpu::cipher
