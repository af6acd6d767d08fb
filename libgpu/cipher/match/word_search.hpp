// One rank's part of a search for keys: its share of the chains, against the lexicon and each decoy.
#pragma once

#include "libgpu/cipher/kernels/loose_word_chains.hpp"
#include "libgpu/cipher/match/lexicon.hpp"
#include "libgpu/core/distributed.hpp"

namespace libgpu::cipher {

class WordSearch {
 public:
  static constexpr Task task = Task::cipher_match;
  using Inputs = std::tuple<MatchTables, WordChains>;
  static constexpr auto calls() { return std::tuple(&WordSearch::run, &WordSearch::ends); }

  /// `whole` has the numbers of the job of all ranks, and no pointer.
  WordSearch(Context& context, const MatchTables& tables, const WordChains& whole);

  void run(Index first_chain, const Cooling& cooling);

  struct Ends {
    std::vector<WordChain> chains;    ///< Against the real lexicon.
    std::vector<Index> control_hits;  ///< The best against each decoy.
  };
  Ends ends();

 private:
  std::unique_ptr<Device> device_;
  Share share_;
  int lexicons_;
  Buffer<WordChain> chains_;
  WordChains job_;
};

/// The same for anagrams and for keys that are many to one, all on the host's threads.
class LooseWordSearch {
 public:
  LooseWordSearch(const Context& context, const MatchTables& tables, const WordChains& whole, int letters, bool anagram,
                  bool many_to_one);

  void run(Index first_chain, const Cooling& cooling);
  [[nodiscard]] WordSearch::Ends ends() const;

 private:
  const Context& context_;
  std::vector<int> occurrences_;
  std::vector<int> choice_costs_;
  std::vector<LooseWordChain> chains_;
  LooseWordChains job_;
};

}  // namespace libgpu::cipher
