// The search that all families over a to z share: simulated annealing by Metropolis steps, in which each proposed key
// is decoded and scored by n-grams. A family with few keys proposes each in turn, and the chain keeps the best.
#pragma once

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/cipher/kernels/periodic.hpp"
#include "libgpu/cipher/kernels/playfair.hpp"
#include "libgpu/cipher/kernels/transpositions.hpp"

namespace libgpu::cipher {

/// Calls visit with the scheme's family.
template <class Visit>
GPU_HOST_DEVICE void with_family(const Scheme& scheme, const FamilyText& text, const Visit& visit) {
  switch (scheme.family) {
    case Family::caesar:
    case Family::affine: return visit(Affine(scheme, text));
    case Family::vigenere:
    case Family::beaufort: return visit(Vigenere(scheme, text));
    case Family::autokey: return visit(Autokey(scheme, text));
    case Family::quagmire: return visit(Quagmire(scheme, text));
    case Family::columnar: return visit(Columnar(scheme, text));
    case Family::playfair: return visit(Playfair(scheme, text));
    default: return visit(Routes(scheme, text));
  }
}

/// Letters that the plaintext is known to hold.
struct KnownRun {
  static constexpr int anywhere = -1;

  int first;  ///< Among the letters of all runs.
  int length;
  int position;
};

struct FamilyScorer {
  static constexpr int radix = latin_letters + 1;
  /// The gaps that stand before a plaintext.
  static constexpr int lead = highest_order - 1;
  static constexpr int cost_of_a_miss = 6 * cost_per_nat;

  const std::uint8_t* costs;
  int order;
  const std::uint8_t* known_letters;
  const KnownRun* runs;
  int run_count;

  [[nodiscard]] GPU_HOST_DEVICE int cost_of(const std::uint8_t* plain, int count) const {
    int weights[highest_order];
    for (int back = 0, weight = 1; back < highest_order; ++back, weight *= radix)
      weights[back] = back < order ? weight : 0;
    // The first loop is vectorised, and the second then has nothing but loads to wait for.
    int grams[most_scored];
    for (int i = 0; i < count; ++i) {
      grams[i] = plain[i] + (weights[1] * plain[i - 1]) + (weights[2] * plain[i - 2]) + (weights[3] * plain[i - 3]) +
                 (weights[4] * plain[i - 4]);
    }
    int cost = 0;
    for (int i = 0; i < count; ++i) cost += costs[grams[i]];
    return cost;
  }

  /// The letters of the known runs that the first `count` of `length` letters contradict.
  [[nodiscard]] GPU_HOST_DEVICE int misses_in(const std::uint8_t* plain, int count, int length) const {
    int total = 0;
    for (const KnownRun* run = runs; run < runs + run_count; ++run) {
      const bool floats = run->position == KnownRun::anywhere;
      if (floats ? count < length : run->position + run->length > count) continue;
      int fewest = run->length;
      for (int at = floats ? 0 : run->position; at <= (floats ? count - run->length : run->position); ++at) {
        int misses = 0;
        for (int i = 0; i < run->length && misses < fewest; ++i)
          misses += plain[at + i] == known_letters[run->first + i] ? 0 : 1;
        fewest = misses;
      }
      total += fewest;
    }
    return total;
  }
};

struct FamilyChain {
  Scheme scheme;
  int scored = 0;  ///< Letters, up to most_scored.
  int steps = 0;   ///< In each sweep.
  int heat = 0;
  bool fresh = true;  ///< It starts from a key of its own, and not from `key`.
  FamilyKey key = {};
  FamilyKey best = {};
  int cost = 0;
  int best_cost = 0;
};

struct FamilyChains {
  /// What a letter of a keyword costs, which keeps a chain from lengthening it for nothing.
  static constexpr int cost_of_a_keyword_letter = cost_per_nat;

  const std::uint8_t* letters;
  int length;
  const std::uint8_t* letter_costs;
  FamilyScorer scorer;
  const int* noise;  ///< Exponential, in fine parts. Chains without heat need none.
  std::uint64_t seed;
  FamilyChain* chains;
  int count;
  Cooling cooling = {};
  const Alphabet* keywords = nullptr;
  int keyword_count = 0;

  GPU_HOST_DEVICE void operator()(Index number) const {
    FamilyChain chain = chains[number];
    const FamilyText text{letters, length, chain.scored, letter_costs, !chain.fresh, keywords, keyword_count};
    with_family(chain.scheme, text, [&](const auto& family) { anneal(family, chain, RandomStream(seed, number)); });
    chains[number] = chain;
  }

 private:
  template <class Own>
  GPU_HOST_DEVICE void anneal(const Own& family, FamilyChain& chain, const RandomStream& random) const {
    std::uint8_t buffer[FamilyScorer::lead + most_scored];
    for (int i = 0; i < FamilyScorer::lead; ++i) buffer[i] = latin_letters;
    std::uint8_t* plain = buffer + FamilyScorer::lead;
    const auto cost_of = [&](const FamilyKey& key) {
      family.decode(key, chain.scored, plain);
      const int spelt = key.plain.keyword + (chain.scheme.variant == 3 ? 0 : key.cipher.keyword);
      return scorer.cost_of(plain, chain.scored) + (chain.scheme.keyworded ? cost_of_a_keyword_letter * spelt : 0) +
             (FamilyScorer::cost_of_a_miss * scorer.misses_in(plain, chain.scored, length));
    };
    if (cooling.first == 0) {
      Draws draws(random, 0);
      if (chain.fresh) family.start(chain.key, draws);
      chain.best = chain.key;
      chain.best_cost = chain.cost = cost_of(chain.key);
    }
    for (int sweep = cooling.first; sweep < cooling.first + cooling.count; ++sweep) {
      const Index temperature = cooling.temperature(chain.heat, sweep);
      for (int step = sweep * chain.steps; step < (sweep + 1) * chain.steps; ++step) {
        Draws draws(random, step + 1);
        FamilyKey moved = chain.key;
        family.move(moved, step, draws);
        const int cost = cost_of(moved);
        if (Index{cost - chain.cost} * fine * fine >
            (temperature == 0 ? 0 : temperature * noise[draws.below(noise_starts)]))
          continue;
        chain.key = moved;
        chain.cost = cost;
        if (cost >= chain.best_cost) continue;
        chain.best = moved;
        chain.best_cost = cost;
      }
    }
  }
};

}  // namespace libgpu::cipher
