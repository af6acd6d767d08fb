// One rank's part of a search for keys: its share of the chains, against the lexicon and each decoy.
#pragma once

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
  std::vector<int> noise_;
  Buffer<WordChain> chains_;
  WordChains job_;
};

}  // namespace libgpu::cipher
