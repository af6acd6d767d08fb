#include <algorithm>
#include <array>
#include <limits>

#include "libgpu/cipher/device.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {
namespace {

constexpr int lanes = LetterChains::lanes;
constexpr int most_rows = LetterChains::most_rows;

class Chain {
 public:
  Chain(const LetterChains& job, Index number)
      : job_(job), number_(number), locked_(job.locked + (number * job.key_length())) {
    std::copy_n(job.keys + (number * job.key_length()), job.key_length(), key_);
    owners_.fill(no_symbol);
    for (int symbol = 0; symbol < job.symbols; ++symbol) {
      owners_[key_[symbol]] = symbol;
      uses_[key_[symbol]] += job.occurrences[symbol];
    }
  }

  void run() {
    const RandomStream random(job_.seed, job_.first_chain + number_);
    for (int sweep = job_.cooling.first; sweep < job_.cooling.first + job_.cooling.count; ++sweep) {
      const Index temperature = job_.cooling.temperature(job_.heats[number_], sweep);
      for (int symbol = 0; symbol < job_.symbols; ++symbol) {
        if (locked_[symbol] != 0) continue;
        const int* noise = job_.noise_for(random, sweep, symbol);
        job_.simple ? swap(symbol, temperature, noise) : redraw(symbol, temperature, noise);
      }
    }
    Index total = 0;
    for (int i = 0; i < job_.length; ++i) total += job_.cost_of(job_.all[i], key_);
    for (int letter = 0; letter < job_.letters && !job_.simple; ++letter) total += job_.choice_costs[uses_[letter]];
    for (int symbol = 0; symbol < job_.symbols; ++symbol) total += job_.letter_costs[key_[symbol]];
    job_.totals[number_] = total;
    job_.changes[number_] += changes_;
    std::copy_n(key_, job_.symbols, job_.keys + (number_ * job_.key_length()));
  }

 private:
  void swap(int symbol, Index temperature, const int* noise) {
    Index best = std::numeric_limits<Index>::max();
    for (int letter = 0; letter < job_.letters; ++letter) {
      const int owner = owners_[letter];
      if (owner != no_symbol && locked_[owner] != 0) continue;
      best = std::min(best, LetterChains::bid(job_.cost_of_taking(key_, symbol, letter, owner), temperature,
                                              noise[letter], letter));
    }
    const auto letter = static_cast<std::uint8_t>(best);
    const int owner = std::exchange(owners_[letter], symbol);
    owners_[key_[symbol]] = owner;
    if (owner != no_symbol) key_[owner] = key_[symbol];
    key_[symbol] = letter;
  }

  void redraw(int symbol, Index temperature, const int* noise) {
    const int before = key_[symbol];
    uses_[before] -= job_.occurrences[symbol];
    if (job_.cost_of_staying > 0 && symbol + 1 < job_.symbols) fetch_rows(symbol + 1);
    Index best = std::numeric_limits<Index>::max();
    for (int first = 0; first < job_.letters; first += lanes) {
      std::array<int, lanes> costs{};
      add_rows(symbol, first, costs);
      const int count = std::min(lanes, job_.letters - first);
      if (before >= first && before < first + lanes) costs[before - first] += job_.cost_of_keeping(symbol, temperature);
      // Lanes beyond the alphabet read the padding of the noise, and cannot win.
      constexpr int barred = 1 << 30;
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) {
        const int cost = costs[lane] + job_.cost_of_sharing(uses_[first + lane], symbol, first + lane);
        costs[lane] = lane < count ? cost : barred;
      }
#pragma omp simd reduction(min : best)
      for (int lane = 0; lane < lanes; ++lane) {
        const Index bid = LetterChains::bid(costs[lane], temperature, noise[first + lane], first + lane);
        best = bid < best ? bid : best;
      }
    }
    key_[symbol] = static_cast<std::uint8_t>(best);
    changes_ += key_[symbol] != before ? 1 : 0;
    uses_[key_[symbol]] += job_.occurrences[symbol];
  }

  /// A restless chain's rows are seldom in a cache. Most of them stay the same while another symbol moves.
  [[gnu::always_inline]] void fetch_rows(int symbol) const {
    for (int i = job_.surroundings_starts[symbol]; i < job_.surroundings_starts[symbol + 1]; ++i) {
      const std::uint8_t* row = job_.costs + job_.row_of(job_.surroundings[i], key_);
      __builtin_prefetch(row);
      __builtin_prefetch(row + lanes - 1);
    }
  }

  /// Vector types are spelt out, since GCC jams two rounds of a plain loop together and then leaves them scalar.
  void add_rows(int symbol, int first, std::array<int, lanes>& costs) const {
    constexpr int half = lanes / 2;  // A wider vector would not fit a register of AVX2.
    using Costs = Pack<std::uint8_t, half>;
    using Sums = Pack<std::uint16_t, half>;
    const int end = job_.surroundings_starts[symbol + 1];
    for (int begin = job_.surroundings_starts[symbol]; begin < end; begin += most_rows) {
      Sums low;
      Sums high;
      for (int i = begin; i < std::min(begin + most_rows, end); ++i) {
        const std::uint8_t* row = job_.costs + job_.row_of(job_.surroundings[i], key_) + first;
        low.lanes += __builtin_convertvector(Costs::load(row).lanes, Sums::Vector);
        high.lanes += __builtin_convertvector(Costs::load(row + half).lanes, Sums::Vector);
      }
      std::uint16_t stored[lanes];
      low.store(stored);
      high.store(stored + half);
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) costs[lane] += stored[lane];
    }
  }

  LetterChains job_;
  Index number_;
  Index changes_ = 0;
  const std::uint8_t* locked_;
  std::uint8_t key_[most_symbols + fixed_symbols];  ///< A copy, since neighbouring keys share lines of the cache.
  std::array<int, most_letters + 1> owners_{};
  std::array<int, most_letters + lanes> uses_{};
};

class CpuDevice final : public Device {
 public:
  using Device::Device;

  void run(const LetterChains& job) override {
    parallel_for(context().threads(), job.chains,
                 [&](Index number) { with_simd(context().simd(), [&](auto) { Chain(job, number).run(); }); });
  }

  void run(const CopyChains& job) override {
    for (Index pair = 0; pair < job.count; ++pair) job(pair, 0, 1);
  }

  void run(const WordChains& job) override { parallel_for(context().threads(), job.count, job); }

  void run(const ScoreKeys& job) override {
    parallel_ranges(context().threads(), job.count, ceil_div(piece, job.words.count),
                    [own = job](Index begin, Index end) {
                      for (Index item = begin; item < end; ++item) own(item);
                    });
  }

  void run(const Translate& job) override {
    parallel_ranges(context().threads(), job.mappings * job.words, piece, [own = job](Index begin, Index end) {
      for (Index mapping = begin / own.words; mapping * own.words < end; ++mapping) {
        const Index first = mapping * own.words;
        for (Index word = std::max<Index>(begin - first, 0); word < std::min(end - first, own.words); ++word)
          own(mapping, word);
      }
    });
  }

  Rows share_rows(const std::vector<std::uint8_t>& values, int length) override { return {values.data(), length}; }

  [[nodiscard]] bool reaches(const void* /*pointer*/, const char* /*name*/) const override { return true; }

 private:
  /// With fewer words than this, a thread costs more than it saves.
  static constexpr Index piece = 1 << 15;
};

}  // namespace

std::unique_ptr<Device> open_cpu_device(Context& context) { return std::make_unique<CpuDevice>(context); }

}  // namespace libgpu::cipher
