// Local searches by flips, written once for a CPU thread and for a GPU's block, whose threads all take the same path.
// The first three always take the cheapest move, uphill too. So they cross the walls that a penalty puts between
// feasible solutions, which a temperature low enough for the objective never does.
#pragma once

#include <cstdint>

#include "libgpu/core/random.hpp"

namespace libgpu::ising {

enum class WalkKind : std::uint8_t {
  tabu,  ///< One-flip tabu search with aspiration (Glover, Kochenberger and Alidaee, 1998).
  /// Iterated variable-depth search (Kernighan and Lin, 1970; Merz and Freisleben, 2002). A chain flips each spin once
  /// at most, and its best prefix is kept. Once that is empty, the next chain starts with up to `tenure` random flips.
  variable_depth,
  swap,  ///< Tabu search over pairs of flips. Under a cardinality or one-hot penalty, the best pair swaps a 1 and a 0.
  /// Reheats a solution and cools it again, by Metropolis's rule. Only the flips that are taken touch the couplings, so
  /// a cool sweep of a dense problem is cheap.
  reheating,
};

struct Walk {
  WalkKind kind = WalkKind::tabu;
  std::int32_t moves = 0;   ///< The flips that it may try, which are fewer than 2^30.
  std::int32_t tenure = 1;  ///< A flipped spin stays locked for 1 to twice this many flips.
};

/// A cost is half of a change in the energy, in the integers of IntegerModel.
struct Flip {
  /// Above any cost or time, and low enough for its difference from one not to overflow.
  static constexpr std::int32_t never = (1 << 30) + (1 << 28);

  std::int32_t spin = 0;
  std::int32_t cost = never;  ///< It is `never` if every spin is locked.
};

/// All of a walk that is not in its spins.
struct WalkProgress {
  RandomStream random{0, 0};
  std::uint64_t drawn = 0;
  std::int64_t total = 0;   ///< The sum of the costs of all flips so far.
  std::int64_t lowest = 0;  ///< The total at the best solution that is kept.
  std::int32_t now = 0;     ///< A clock that counts moves.
  float hot = 0;            ///< The first temperature of reheating.
  bool stuck = false;       ///< Whether the last chain gained nothing.
};

/// Each sweep of reheating reads its exponential draws from a random place in a table, which has so many to spare.
constexpr int spare_draws = 1024;

/// `State` has the members of FlipState.
template <class State>
class Walker {
 public:
  /// Only reheating reads `draws`.
  GPU_HOST_DEVICE Walker(State& state, const Walk& walk, const WalkProgress& progress, const float* draws)
      : state_(state), walk_(walk), own_(progress), draws_(draws) {}

  [[nodiscard]] GPU_HOST_DEVICE const WalkProgress& progress() const { return own_; }

  /// Walks until its clock reaches `until`, or a little further.
  GPU_HOST_DEVICE void run(std::int32_t until) {
    while (own_.now < until) {
      switch (walk_.kind) {
        case WalkKind::tabu: flip_cheapest(); break;
        case WalkKind::variable_depth: follow_chain(); break;
        case WalkKind::swap: swap_cheapest(); break;
        case WalkKind::reheating: sweep(); break;
      }
    }
    keep_if_best();
  }

 private:
  static constexpr std::int32_t never = Flip::never;

  GPU_HOST_DEVICE std::uint32_t bits() { return static_cast<std::uint32_t>(own_.random.bits(own_.drawn++) >> 32U); }
  GPU_HOST_DEVICE std::int32_t below(std::int32_t bound) {
    return static_cast<std::int32_t>((Index{bits()} * bound) >> 32);
  }

  /// A locked spin may flip if that gives a new best solution.
  GPU_HOST_DEVICE Flip cheapest() {
    const auto aspiration =
        static_cast<std::int32_t>(greater_of(-never, lesser_of(own_.lowest, own_.total) - own_.total));
    return state_.cheapest(own_.now++, aspiration, bits() >> 1U);
  }
  GPU_HOST_DEVICE void flip(std::int32_t spin) {
    const std::int32_t cost = state_.cost(spin);
    if (cost >= 0) keep_if_best();  // The best solution is copied only as the walk leaves it.
    own_.total += cost;
    state_.flip(spin);
  }
  GPU_HOST_DEVICE void flip_and_lock(std::int32_t spin, std::int32_t tenure) {
    flip(spin);
    state_.lock(spin, own_.now + 1 + below(2 * tenure));
  }
  GPU_HOST_DEVICE void keep_if_best() {
    if (own_.total >= own_.lowest) return;
    own_.lowest = own_.total;
    state_.keep();
  }

  GPU_HOST_DEVICE void flip_cheapest() {
    if (const Flip flip = cheapest(); flip.cost != never) flip_and_lock(flip.spin, walk_.tenure);
  }

  /// The first flip of a pair is one of the few cheapest, and the second is the cheapest after it.
  GPU_HOST_DEVICE void swap_cheapest() {
    constexpr int candidates = 3;
    std::int32_t one = 0;
    std::int32_t other = 0;
    std::int64_t lowest = never;
    for (int tried = 0; tried < candidates; ++tried) {
      const Flip first = cheapest();
      if (first.cost == never) break;
      flip(first.spin);
      state_.lock(first.spin, own_.now + (2 * (candidates - tried)) - 1);
      const Flip second = cheapest();
      flip(first.spin);
      if (second.cost == never || second.spin == first.spin || first.cost + second.cost >= lowest) continue;
      lowest = first.cost + second.cost;
      one = first.spin;
      other = second.spin;
    }
    if (lowest == never) return;
    flip_and_lock(one, candidates * walk_.tenure);
    flip_and_lock(other, candidates * walk_.tenure);
  }

  GPU_HOST_DEVICE void follow_chain() {
    constexpr int patience = 32;  // A chain ends this many flips after its best prefix.
    int tail = 0;
    const auto extend = [&](std::int32_t spin) {
      flip(spin);
      state_.lock(spin, never);
    };
    bool gained = own_.stuck;
    for (std::int32_t kicks = own_.stuck ? 1 + below(walk_.tenure) : 0; kicks > 0; --kicks)
      extend(below(state_.size()));
    std::int32_t beyond_prefix[patience];
    for (std::int64_t lowest = own_.total; tail < patience;) {
      const Flip next = cheapest();
      if (next.cost == never) break;
      extend(next.spin);
      beyond_prefix[tail++] = next.spin;
      if (own_.total >= lowest) continue;
      lowest = own_.total;
      tail = 0;
      gained = true;
    }
    while (tail > 0) flip(beyond_prefix[--tail]);
    state_.unlock_all();
    own_.stuck = !gained;
  }

  /// The first temperature is a random share of the start's mean cost of a flip. It falls linearly, and ends with a
  /// quench.
  GPU_HOST_DEVICE void sweep() {
    constexpr int least_heat = 120;  // In thousandths.
    constexpr int most_heat = 240;
    constexpr float fall = 0.9F;
    constexpr float quench_from = 0.97F;
    if (own_.now == 0) {
      const Index mean = state_.sum_of_magnitudes() / state_.size();
      own_.hot = static_cast<float>(mean * (least_heat + below(most_heat - least_heat))) / 1000;
    }
    const float way = static_cast<float>(own_.now) / static_cast<float>(walk_.moves);
    const float temperature = way < quench_from ? own_.hot * (1 - (fall * way)) : 0;
    const float* draws = draws_ + below(spare_draws);
    std::int32_t flips = 0;
    for (std::int32_t spin = 0; (spin = state_.first_allowed(spin, temperature, draws)) < state_.size();
         ++spin, ++flips)
      flip(spin);
    own_.now += State::moves_per_sweep + (flips / State::flips_per_move);
  }

  State& state_;
  Walk walk_;
  WalkProgress own_;
  const float* draws_;
};

/// Where a walk starts: a uniform crossover of two parents, in which a share of the spins are random.
struct Crossover {
  std::int32_t first = 0;  ///< The parents' numbers.
  std::int32_t second = 0;
  std::int32_t sign = 1;  ///< -1 to take the second's mirror image.
  float mutated = 0;
  std::uint64_t seed = 0;

  /// A random spin is any one of the first parent's, since a penalty may allow only a few to be up.
  [[nodiscard]] GPU_HOST_DEVICE int spin(const std::int8_t* of_first, const std::int8_t* of_second, std::int32_t size,
                                         std::int32_t i) const {
    const std::uint64_t bits = RandomStream(seed, 0).bits(i);
    if (static_cast<float>(bits & 0xffffffU) < mutated * 0x1p24F) return of_first[((bits >> 32U) * size) >> 32U];
    return (bits & 0x1000000U) == 0 ? of_first[i] : sign * of_second[i];
  }
};

}  // namespace libgpu::ising
