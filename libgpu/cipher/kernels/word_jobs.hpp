// Translating words and looking them up. Each job is the same few lines for each of `count` independent items.
#pragma once

#include "libgpu/cipher/kernels/annealing.hpp"

namespace libgpu::cipher {

/// A set of letters has a bit for each.
using LetterSet = std::uint64_t;
constexpr int largest_alphabet = 64;

/// The union of the rows of a binary matrix that a word picks.
GPU_HOST_DEVICE inline LetterSet translated(LetterSet word, const LetterSet* mapping) {
  LetterSet result = 0;
  for (; word != 0; word &= word - 1) {
#ifdef __CUDA_ARCH__
    result |= mapping[__ffsll(static_cast<long long>(word)) - 1];
#else
    result |= mapping[__builtin_ctzll(word)];
#endif
  }
  return result;
}

struct Translate {
  Index mappings;
  Index words;
  int letters;
  const LetterSet* sets;
  const LetterSet* rows;
  LetterSet* results;
  Index result_stride;

  GPU_HOST_DEVICE void operator()(Index mapping, Index word) const {
    results[(mapping * result_stride) + word] = translated(sets[word], rows + (mapping * letters));
  }
};

/// A word's signature is its set of letters, or its spelling as a number, which wraps only past ten letters.
GPU_HOST_DEVICE inline std::uint64_t signature_with(std::uint64_t signature, int letter, bool exact) {
  return exact ? (signature * 67) + letter + 1 : signature | (LetterSet{1} << letter);
}

/// Hash tables of signatures, one for each lexicon. A bit filter that stays in the nearest cache turns most misses
/// away.
struct Lexicons {
  static constexpr int filter_scale = 2;  ///< A filter has 2 to this power bits for each slot.

  const std::uint64_t* slots;  ///< 0 is empty.
  const std::uint32_t* filters;
  int slot_bits;

  [[nodiscard]] GPU_HOST_DEVICE Index bit_of(int lexicon, std::uint64_t signature) const {
    const std::uint64_t hash = (signature ^ (signature >> 29)) * 0x9e3779b97f4a7c15;
    return (Index{lexicon} << (slot_bits + filter_scale)) + static_cast<Index>(hash >> (64 - slot_bits - filter_scale));
  }
  /// Where the signature is, or else would go.
  [[nodiscard]] GPU_HOST_DEVICE Index slot_of(Index bit, std::uint64_t signature) const {
    const Index last = (Index{1} << slot_bits) - 1;
    Index slot = bit >> filter_scale;
    while (slots[slot] != signature && slots[slot] != 0) slot = (slot & ~last) | ((slot + 1) & last);
    return slot;
  }
  [[nodiscard]] GPU_HOST_DEVICE bool holds(int lexicon, std::uint64_t signature) const {
    const Index bit = bit_of(lexicon, signature);
    return ((filters[bit / 32] >> (bit % 32)) & 1U) != 0 && slots[slot_of(bit, signature)] != 0;
  }
};

struct Spellings {
  int count;
  const std::uint8_t* letters;
  const int* starts;
  const LetterSet* sets;
  bool exact;

  [[nodiscard]] GPU_HOST_DEVICE std::uint64_t signature(int word, const std::uint8_t* key) const {
    std::uint64_t result = 0;
    for (int i = starts[word]; i < starts[word + 1]; ++i) result = signature_with(result, key[letters[i]], exact);
    return result;
  }
};

struct Finding {
  Index key;
  Index hits;  ///< -1 for a key with a letter that the lexicon's alphabet lacks.
};

/// Lists the keys of a batch that have more hits than `threshold`, in any order.
struct ScoreKeys {
  Index count;
  Spellings words;
  Lexicons lexicons;
  int lexicon;
  int symbols;
  int letters;
  const std::uint8_t* keys;   ///< A letter for each symbol; or else
  const LetterSet* matrices;  ///< a set of them.
  Index threshold;
  Finding* findings;
  unsigned* found;

  GPU_HOST_DEVICE void operator()(Index item) const {
    const Index hits = keys != nullptr ? hits_of(keys + (item * symbols)) : hits_of(matrices + (item * symbols));
    if (hits >= 0 && hits <= threshold) return;
#ifdef __CUDA_ARCH__
    findings[atomicAdd(found, 1)] = {item, hits};
#else
    findings[__atomic_fetch_add(found, 1, __ATOMIC_RELAXED)] = {item, hits};
#endif
  }

  [[nodiscard]] GPU_HOST_DEVICE int hits_of(const std::uint8_t* given) const {
    std::uint8_t key[largest_alphabet];  // A GPU interleaves its threads' own arrays, so a warp reads them at once.
    for (int symbol = 0; symbol < symbols; ++symbol) {
      const int letter = key[symbol] = given[symbol];
      if (letter >= letters) return -1;
    }
    int hits = 0;
    for (int word = 0; word < words.count; ++word) hits += lexicons.holds(lexicon, words.signature(word, key)) ? 1 : 0;
    return hits;
  }

  [[nodiscard]] GPU_HOST_DEVICE int hits_of(const LetterSet* matrix) const {
    for (int symbol = 0; symbol < symbols; ++symbol) {
      if (letters < largest_alphabet && matrix[symbol] >> letters != 0) return -1;
    }
    int hits = 0;
    for (int word = 0; word < words.count; ++word)
      hits += lexicons.holds(lexicon, translated(words.sets[word], matrix)) ? 1 : 0;
    return hits;
  }
};

/// A chain's permutation, of which the first `symbols` entries are the key.
struct WordChain {
  std::uint8_t key[largest_alphabet];
  std::uint8_t best_key[largest_alphabet];
  int hits;
  int best_hits;
};

/// Anneals keys by swaps for the most hits. Every lexicon gets the same chains with the same random numbers.
struct WordChains {
  static constexpr int hit_worth = 4 * cost_per_nat;
  /// Chains that try the same swaps, so that a warp goes through the same words.
  static constexpr int team = 32;
  static constexpr int edge = largest_alphabet;

  Index count;
  int each;  ///< Chains for one lexicon.
  Spellings words;
  Lexicons lexicons;
  int symbols;
  int size;  ///< Of a permutation.
  /// Few keys hit any long word, so at first the costs of pairs of letters, and of the edges of words, lead the way.
  const std::uint8_t* pair_costs;
  const int* noise;  ///< Exponential.
  WordChain* chains;
  Index heat;
  Cooling cooling;
  std::uint64_t seed;
  Index first_chain;

  GPU_HOST_DEVICE void operator()(Index item) const {
    const auto lexicon = static_cast<int>(item / each);
    const auto number = static_cast<std::uint64_t>(first_chain + (item % each));
    const RandomStream own(seed, 2 * number);
    const RandomStream shared(seed, (2 * (number / team)) + 1);
    WordChain& chain = chains[item];
    std::uint8_t key[largest_alphabet];
    for (int i = 0; i < size; ++i) key[i] = cooling.first == 0 ? i : chain.key[i];
    for (int i = 1; i < size && cooling.first == 0; ++i) swap(key[i], key[own.below(cooling.length + i, i + 1)]);
    int hits = cooling.first == 0 ? judge(lexicon, key, ~LetterSet{0}).hits : chain.hits;
    int best_hits = cooling.first == 0 ? -1 : chain.best_hits;
    const int partners = size > 1 ? size - 1 : 1;

    for (int step = cooling.first;; ++step) {
      if (hits > best_hits) {
        best_hits = hits;
        for (int i = 0; i < size; ++i) chain.best_key[i] = key[i];
      }
      if (step == cooling.first + cooling.count) break;
      const std::uint64_t bits = shared.bits(step);
      const auto a = static_cast<int>(static_cast<std::uint32_t>(bits) % symbols);
      const auto b = static_cast<int>((a + 1 + (static_cast<std::uint32_t>(bits >> 32) % partners)) % size);
      const LetterSet touched = (LetterSet{1} << a) | (LetterSet{1} << b);
      const Verdict before = judge(lexicon, key, touched);
      swap(key[a], key[b]);
      const Verdict after = judge(lexicon, key, touched);
      const Index guidance = greater_of(0, fine - (Index{5} * fine * step / (Index{4} * cooling.length)));
      const Index loss = (Index{before.hits - after.hits} * hit_worth * fine) + (guidance * (after.cost - before.cost));
      if (loss * fine <= cooling.temperature(heat, step) * noise[own.bits(step) % noise_starts]) {
        hits += after.hits - before.hits;
      } else {
        swap(key[a], key[b]);
      }
    }
    for (int i = 0; i < size; ++i) chain.key[i] = key[i];
    chain.hits = hits;
    chain.best_hits = best_hits;
  }

  struct Verdict {
    int hits;
    Index cost;
  };

  /// Of the words that hold one of the `touched` symbols.
  [[nodiscard]] GPU_HOST_DEVICE Verdict judge(int lexicon, const std::uint8_t* key, LetterSet touched) const {
    Verdict verdict{0, 0};
    for (int word = 0; word < words.count; ++word) {
      if ((words.sets[word] & touched) == 0) continue;
      verdict.hits += lexicons.holds(lexicon, words.signature(word, key)) ? 1 : 0;
      if (!words.exact) continue;
      int before = edge;
      for (int i = words.starts[word]; i <= words.starts[word + 1]; ++i) {
        const int letter = i < words.starts[word + 1] ? key[words.letters[i]] : edge;
        verdict.cost += pair_costs[(before * (edge + 1)) + letter];
        before = letter;
      }
    }
    return verdict;
  }

  GPU_HOST_DEVICE static void swap(std::uint8_t& a, std::uint8_t& b) {
    const std::uint8_t first = a;
    a = b;
    b = first;
  }
};

}  // namespace libgpu::cipher
