// The CPU's annealer: replicas lie along the SIMD lanes, and a thread takes a group of them through all its sweeps.
#include <algorithm>
#include <array>
#include <atomic>
#include <limits>
#include <utility>

#include "libgpu/core/parallel.hpp"
#include "libgpu/ising/annealer.hpp"
#include "libgpu/ising/cpu/lane_products.hpp"

namespace libgpu::ising {
namespace {

/// A logarithm for each flip would cost more than all the rest, so exponential draws come from a table. A spin reads
/// from a random place in a window of it, which fits the L1 cache and moves with each sweep. Each replica reads one
/// entry further on than the one before, and the table repeats, so a path does not depend on how replicas are grouped.
constexpr Index table_draws = Index{1} << 15;
constexpr int window_bits = 11;
constexpr Index widest = 64;

/// Where a flip costs a small integer, its acceptance threshold is in fixed point, with this many fractional bits.
constexpr int draw_bits = 12;
constexpr int scale_bits = 11;
constexpr int bar_bits = draw_bits + scale_bits - 16;

std::uint16_t to_fixed(float value, int bits) {
  return static_cast<std::uint16_t>(std::min(value * static_cast<float>(1 << bits), 65535.0F));
}

struct Draws {
  std::vector<float> real;
  std::vector<std::uint16_t> fixed;
};

const Draws& exponential_draws() {
  static const Draws table = [] {
    const RandomStream random(0, 0);
    Draws draws;
    for (Index at = 0; at < table_draws + (Index{1} << window_bits) + widest; ++at) {
      draws.fixed.push_back(
          to_fixed(draws.real.emplace_back(-std::log(std::abs(random.centered(at % table_draws)))), draw_bits));
    }
    return draws;
  }();
  return table;
}

/// Flips each spin whose product with its sum is below its scale times its draw, without leaving integers.
template <std::size_t Lanes>
void flip_in_bytes(std::int8_t* spins, const std::array<std::int8_t, Lanes>& sums,
                   const std::array<std::uint16_t, Lanes>& scales, const std::uint16_t* draws) {
#pragma omp simd
  for (std::size_t lane = 0; lane < Lanes; ++lane) {
    const auto product = static_cast<std::uint16_t>((std::uint32_t{scales[lane]} * draws[lane]) >> 16U);
    const auto rounded_up =
        static_cast<std::int16_t>(static_cast<std::uint16_t>(product + (1U << bar_bits) - 1) >> bar_bits);
    const auto bar = static_cast<std::int8_t>(rounded_up < 127 ? rounded_up : 127);
    // A spin is 1 or -1, so its sign bits negate a sum, and -2 in its bits negates the spin.
    const auto sign = static_cast<std::int8_t>(spins[lane] < 0 ? -1 : 0);
    const auto cost = static_cast<std::int8_t>((sums[lane] ^ sign) - sign);
    spins[lane] = static_cast<std::int8_t>(spins[lane] ^ (cost < bar ? -2 : 0));
  }
}

/// Rows of one shape follow each other, so that the branch predictor knows where their loops end. Among them the order
/// is random, so that a spin seldom depends on the one before. Spins are reordered only within blocks that fit the
/// cache.
std::vector<std::int32_t> sweep_order(const Hamiltonian& hamiltonian, bool by_sign) {
  constexpr Index block = 4096;
  const RandomStream random(0, 0);
  std::vector<std::pair<std::uint64_t, std::int32_t>> keyed;
  for (const Couplings::Row& row : hamiltonian.couplings().summary().rows) {
    const auto spin = static_cast<std::int32_t>(keyed.size());
    const Index balance = by_sign ? std::llround(hamiltonian.coupling(row.sum)) + row.entries : 0;
    keyed.emplace_back(static_cast<std::uint64_t>((row.entries << 40) + (balance << 16)) + (random.bits(spin) >> 48),
                       spin);
  }
  for (Index first = 0; first < hamiltonian.spins(); first += block) {
    std::sort(keyed.begin() + first, keyed.begin() + std::min(first + block, hamiltonian.spins()));
  }
  std::vector<std::int32_t> order(keyed.size());
  std::ranges::transform(keyed, order.begin(), [](const auto& each) { return each.second; });
  return order;
}

template <class Product, int Lanes>
class LaneAnnealer final : public Annealer {
  using Value = typename Product::Value;

 public:
  LaneAnnealer(Context& context, const Hamiltonian& hamiltonian, Index replicas)
      : context_(context),
        hamiltonian_(hamiltonian),
        replicas_(replicas),
        order_(sweep_order(hamiltonian, sizeof(Value) == 1)),
        product_(hamiltonian, order_),
        spins_(context.pool(), groups() * Lanes * hamiltonian.spins(), "the replicas' spins"),
        best_(context.pool(), spins_.size(), "the replicas' best spins"),
        coolings_(groups() * Lanes),
        lowest_(groups() * Lanes) {
    for (const std::int32_t spin : order_) fields_.push_back(hamiltonian.fields()[spin]);
  }

  [[nodiscard]] std::string_view kernel() const override {
    return sizeof(Value) == 1 ? "cpu-annealing-int8" : "cpu-annealing-float";
  }
  [[nodiscard]] Index group_size() const override { return 1; }

  void restart(const Noise& noise, std::span<const Cooling> coolings, std::span<const std::int8_t> centre) override {
    noise_ = noise;
    recorded_ = false;
    std::ranges::copy(coolings, coolings_.begin());
    std::ranges::fill(lowest_, std::numeric_limits<double>::infinity());
    parallel_for(context_.threads(), groups(), [&](Index group) {
      std::array<std::uint64_t, Lanes> seeds;
      std::array<std::uint8_t, Lanes> bits{};
      for (int lane = 0; lane < Lanes; ++lane) seeds[lane] = noise.of((group * Lanes) + lane).bits(0);
      Value* spins = of_group(spins_, group);
      for (Index spin = 0; spin < hamiltonian_.spins(); ++spin, spins += Lanes) {
        if (!centre.empty()) {
          std::fill_n(spins, Lanes, centre[order_[spin]]);
          continue;
        }
        for (int lane = 0; lane < Lanes && spin % 8 == 0; ++lane) bits[lane] = RandomStream(seeds[lane], 0).bits(spin);
        for (int lane = 0; lane < Lanes; ++lane) {
          spins[lane] = static_cast<Value>((bits[lane] & 1U) == 0 ? 1 : -1);
          bits[lane] >>= 1U;
        }
      }
    });
  }

  void advance(const Schedule& schedule) override { advance_until(schedule, -std::numeric_limits<double>::infinity()); }

  std::optional<Index> advance_until(const Schedule& schedule, double energy) override {
    std::atomic<Index> reached = 0;
    parallel_for(context_.threads(), groups(), [&](Index group) {
      for (Index step = schedule.first; step < schedule.first + schedule.count && reached == 0; ++step) {
        sweep(group, schedule, step);
        if (is_recorded(schedule, step) && record(group) <= energy) reached = step + 1 - schedule.first;
      }
    });
    recorded_ = reached == 0 && schedule.count > 0 && is_recorded(schedule, schedule.first + schedule.count - 1);
    return reached == 0 ? std::nullopt : std::optional<Index>(reached);
  }

  std::vector<double> energies() override {
    if (!std::exchange(recorded_, true))
      parallel_for(context_.threads(), groups(), [&](Index group) { record(group); });
    return {lowest_.begin(), lowest_.begin() + replicas_};
  }

  std::vector<std::int8_t> spins(Index replica) override {
    std::vector<std::int8_t> spins(hamiltonian_.spins());
    const std::int8_t* first = of_group(best_, replica / Lanes) + (replica % Lanes);
    for (Index spin = 0; spin < hamiltonian_.spins(); ++spin) spins[order_[spin]] = first[spin * Lanes];
    return spins;
  }

 private:
  [[nodiscard]] Index groups() const { return ceil_div(replicas_, Lanes); }
  template <class T>
  [[nodiscard]] T* of_group(const Buffer<T>& buffer, Index group) const {
    return buffer.data() + (group * hamiltonian_.spins() * Lanes);
  }

  void sweep(Index group, const Schedule& schedule, Index step) {
    alignas(64) std::array<float, Lanes> half_temperatures;
    for (int lane = 0; lane < Lanes; ++lane) {
      half_temperatures[lane] = coolings_[(group * Lanes) + lane].temperature(schedule, step) / 2;
    }
    const std::uint64_t key = RandomStream(noise_.seed, noise_.first_stream).bits(1 + step);
    const auto window = static_cast<Index>((key + noise_.first_replica + (group * Lanes)) % table_draws);
    with_simd(context_.simd(), [&](auto bytes) {
      // Locals, because a store through a byte pointer might otherwise change any of them.
      Value* const all = of_group(spins_, group);
      const float* const fields = fields_.data();
      const float* const table = &exponential_draws().real[window];
      const std::uint16_t* const fixed_table = &exponential_draws().fixed[window];
      alignas(64) const std::array<float, Lanes> scales = half_temperatures;
      alignas(64) std::array<std::uint16_t, Lanes> fixed_scales;
      std::ranges::transform(scales, fixed_scales.begin(), [](float scale) { return to_fixed(scale, scale_bits); });
      std::uint64_t state = key;
      for (Index spin = 0, count = hamiltonian_.spins(); spin < count; ++spin) {
        state =
            (state * 6364136223846793005U) +
            1442695040888963407U;  // Knuth's MMIX linear congruential generator, of which only the top bits are used.
        const std::uint64_t place = state >> (64 - window_bits);
        const float field = fields[spin];
        Value* own = all + (spin * Lanes);
        if constexpr (sizeof(Value) == 1) {
          if (field == 0 && product_.is_short(spin)) {
            flip_in_bytes(own, product_.template short_sum<Lanes, bytes()>(spin, all), fixed_scales,
                          fixed_table + place);
            continue;
          }
        }
        alignas(64) std::array<float, Lanes> sums;
        product_.template sum<Lanes, bytes()>(spin, all, sums.data());
        const float* draws = table + place;
#pragma omp simd
        for (int lane = 0; lane < Lanes; ++lane) {
          const bool flips = static_cast<float>(own[lane]) * (sums[lane] + field) < scales[lane] * draws[lane];
          own[lane] = static_cast<Value>(flips ? -own[lane] : own[lane]);
        }
      }
    });
  }

  /// Returns the lowest energy of the group's replicas.
  double record(Index group) {
    double* lowest = &lowest_[group * Lanes];
    with_simd(context_.simd(), [&](auto bytes) {
      const Value* all = of_group(spins_, group);
      alignas(64) std::array<double, Lanes> energies{};
      add_energies<Lanes, bytes()>(product_, fields_, all, energies.data());
      alignas(64) std::array<std::int8_t, Lanes> better;
      for (int lane = 0; lane < Lanes; ++lane) {
        better[lane] = energies[lane] < lowest[lane] ? 1 : 0;
        lowest[lane] = std::min(lowest[lane], energies[lane]);
      }
      std::int8_t* best = of_group(best_, group);
      for (Index at = 0, end = hamiltonian_.spins() * Lanes; at < end; at += Lanes) {
#pragma omp simd
        for (int lane = 0; lane < Lanes; ++lane) {
          const auto now = static_cast<std::int8_t>(all[at + lane]);
          const std::int8_t before = best[at + lane];
          best[at + lane] = better[lane] != 0 ? now : before;
        }
      }
    });
    return *std::min_element(lowest, lowest + std::min<Index>(Lanes, replicas_ - (group * Lanes)));
  }

  Context& context_;
  const Hamiltonian& hamiltonian_;
  Index replicas_;
  std::vector<std::int32_t> order_;  ///< The spin in each row, of the product and of all that follows.
  Product product_;
  std::vector<float> fields_;
  Buffer<Value> spins_;  ///< [group][spin][lane], as is the next.
  Buffer<std::int8_t> best_;
  std::vector<Cooling> coolings_;
  std::vector<double> lowest_;
  Noise noise_;
  bool recorded_ = false;  ///< Whether the present spins have been recorded.
};

template <class Product>
std::unique_ptr<Annealer> make_lane_annealer(Context& context, const Hamiltonian& hamiltonian, Index replicas) {
  if (replicas > Index{32} * context.threads()) {
    return std::make_unique<LaneAnnealer<Product, 64>>(context, hamiltonian, replicas);
  }
  return std::make_unique<LaneAnnealer<Product, 16>>(context, hamiltonian, replicas);
}

}  // namespace

std::unique_ptr<Annealer> make_cpu_annealer(Context& context, const Hamiltonian& hamiltonian, Index replicas) {
  if (UnitProduct::suits(hamiltonian)) return make_lane_annealer<UnitProduct>(context, hamiltonian, replicas);
  return make_lane_annealer<SparseProduct>(context, hamiltonian, replicas);
}

}  // namespace libgpu::ising
