// Anneals keys for the looser hypotheses about a script: that its words are anagrams, or that several of its symbols
// stand for one letter.
#pragma once

#include "libgpu/cipher/kernels/word_jobs.hpp"

namespace libgpu::cipher {

/// An anagram's signature is a sum of random numbers, one for each letter.
GPU_HOST_DEVICE inline std::uint64_t anagram_share_of(int letter) { return RandomStream(0, 0).bits(letter); }

struct LooseWordChain {
  WordChain found;
  Index worth;  ///< Of its hits, less the cost of its homophones.
  Index best_worth;
};

struct LooseWordChains {
  WordChains common;  ///< Its own `chains` are not used.
  LooseWordChain* chains;
  bool anagram;
  bool many_to_one;
  int letters;
  const int* occurrences;  ///< Of each symbol in the words.
  /// As in LetterChains. Without them, all symbols would take the few letters of the shortest words.
  const int* choice_costs;

  GPU_HOST_DEVICE void operator()(Index item) const {
    const auto lexicon = static_cast<int>(item / common.each);
    const RandomStream random(common.seed, common.first_chain + (item % common.each));
    const Cooling& cooling = common.cooling;
    std::uint64_t shares[largest_alphabet];
    for (int letter = 0; letter < largest_alphabet; ++letter) shares[letter] = anagram_share_of(letter);
    LooseWordChain chain = chains[item];
    std::uint8_t* key = chain.found.key;
    if (cooling.first == 0) {
      for (int i = 0; i < common.size; ++i) key[i] = many_to_one ? i % letters : i;
      for (int i = 1; i < common.size; ++i)
        WordChains::swap(key[i], key[random.below((3 * cooling.length) + i, i + 1)]);
      chain.found.hits = judge(lexicon, key, ~LetterSet{0}, shares).hits;
      chain.worth = (Index{chain.found.hits} * WordChains::hit_worth) - cost_of_homophones(key);
      chain.best_worth = INT64_MIN;
    }
    for (int step = cooling.first;; ++step) {
      if (chain.worth > chain.best_worth) {
        chain.best_worth = chain.worth;
        chain.found.best_hits = chain.found.hits;
        for (int i = 0; i < common.size; ++i) chain.found.best_key[i] = key[i];
      }
      if (step == cooling.first + cooling.count) break;
      // Either two symbols exchange their letters, or one takes any letter.
      const std::uint64_t bits = random.bits(Index{3} * step);
      const auto a = static_cast<int>(static_cast<std::uint32_t>(bits) % common.symbols);
      const bool alone = many_to_one && (bits >> 63) != 0;
      const auto b = alone ? a : static_cast<int>(random.below((Index{3} * step) + 1, common.size));
      const LetterSet touched = (LetterSet{1} << a) | (LetterSet{1} << b);
      const std::uint8_t of_a = key[a];
      const std::uint8_t of_b = key[b];
      const WordChains::Verdict before = judge(lexicon, key, touched, shares);
      key[b] = of_a;
      key[a] = alone ? random.below((Index{3} * step) + 1, letters) : of_b;
      const WordChains::Verdict after = judge(lexicon, key, touched, shares);
      const int hits = chain.found.hits + after.hits - before.hits;
      const Index worth = (Index{hits} * WordChains::hit_worth) - cost_of_homophones(key);
      // The letters' statistics lead the way at first. Homophones always pay their cost, so those never quite fade.
      const Index guidance =
          greater_of(many_to_one ? fine / 2 : fine / 8, fine - (Index{fine} * step / cooling.length));
      const Index loss = ((chain.worth - worth) * fine) + (guidance * (after.cost - before.cost));
      if (loss * fine <=
          cooling.temperature(common.heat, step) * common.noise[random.bits((Index{3} * step) + 2) % noise_starts]) {
        chain.found.hits = hits;
        chain.worth = worth;
      } else {
        key[b] = of_b;
        key[a] = of_a;
      }
    }
    chains[item] = chain;
  }

 private:
  [[nodiscard]] GPU_HOST_DEVICE Index cost_of_homophones(const std::uint8_t* key) const {
    if (!many_to_one) return 0;
    int uses[largest_alphabet]{};
    for (int symbol = 0; symbol < common.symbols; ++symbol) uses[key[symbol]] += occurrences[symbol];
    Index cost = 0;
    for (int letter = 0; letter < letters; ++letter) cost += choice_costs[uses[letter]];
    return cost;
  }

  /// An anagram keeps no pairs, so the table holds the costs of single letters.
  [[nodiscard]] GPU_HOST_DEVICE WordChains::Verdict judge(int lexicon, const std::uint8_t* key, LetterSet touched,
                                                          const std::uint64_t* shares) const {
    if (!anagram) return common.judge(lexicon, key, touched);
    const Spellings& words = common.words;
    WordChains::Verdict verdict{0, 0};
    for (int word = 0; word < words.count; ++word) {
      if ((words.sets[word] & touched) == 0) continue;
      std::uint64_t signature = 0;
      for (int i = words.starts[word]; i < words.starts[word + 1]; ++i) {
        signature += shares[key[words.letters[i]]];
        verdict.cost += common.pair_costs[key[words.letters[i]]];
      }
      verdict.hits += common.lexicons.holds(lexicon, signature) ? 1 : 0;
    }
    return verdict;
  }
};

}  // namespace libgpu::cipher
