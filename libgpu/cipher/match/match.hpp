// Finding the keys under which the most words are in a lexicon, and whether that means anything.
#pragma once

#include <span>

#include "libgpu/cipher/effort.hpp"
#include "libgpu/cipher/match/lexicon.hpp"
#include "libgpu/cipher/text/key.hpp"

namespace libgpu::cipher {

/// Keys to score, with an entry for each symbol of the words' alphabet. At most one of the two is set, and on a GPU's
/// context it may be in the GPU's memory.
struct KeyBatch {
  std::span<const std::uint8_t> letters;
  std::span<const LetterSet> matrices;

  [[nodiscard]] bool empty() const { return letters.empty() && matrices.empty(); }
};

struct MatchRequest {
  Mode mode = Mode::automatic;
  bool many_to_one = false;
  Index controls = cipher_match_options::default_controls;
  Effort effort;
  KeyBatch batch;  ///< Empty to search.
  std::optional<std::string> batch_path;
  std::optional<std::string> checkpoint;

  /// Such a search runs on the threads of rank 0.
  [[nodiscard]] bool is_loose() const { return mode == Mode::anagram || many_to_one; }
};

struct Match {
  Index hits = 0;
  Index index = -1;             ///< In the batch.
  std::vector<LetterSet> rows;  ///< Each symbol's letters; none where the lexicon has too few.

  /// The better one sorts first.
  bool operator<(const Match& other) const {
    return std::tie(other.hits, index, rows) < std::tie(hits, other.index, other.rows);
  }
};

/// What a search has found so far.
struct MatchState {
  std::vector<Match> best;
  std::vector<Index> control_hits;  ///< The best against each decoy.
  Index rounds = 0;                 ///< Finished.
  Index keys = 0;                   ///< Tried against the real lexicon.

  /// Keeps the `top` best different ones.
  void add(std::vector<Match> more, Index top);
};

struct Explained {
  Match match;
  Key key;
  std::vector<std::string> translations;  ///< For each word its word of the lexicon, or empty.
};

struct Matched {
  std::vector<Explained> best;
  MatchState state;
  Mode mode = Mode::automatic;
  double lead = 0;  ///< Over the mean of the controls, in their standard deviations.
  bool significant = false;
  bool converged = false;  ///< Enough work was done for a key that is not significant to count against the language.
  std::string verdict;
  Ending ending = Ending::finished;
  double seconds = 0;
  std::vector<std::string> warnings;
};

/// Fewer words cannot tell a key from chance.
constexpr std::size_t fewest_telling_words = 30;

inline bool is_small(const WordList& words, const MatchRequest& request) {
  return request.is_loose() || (words.words.size() < fewest_telling_words && request.effort.chains == 0 &&
                                request.effort.time_limit <= small_seconds);
}
Matched match(Context& context, const WordList& words, const WordList& lexicon, MatchRequest request);

/// The inputs that a search and the scoring of a batch have in common.
struct Matching {
  const WordList& words;
  const WordList& lexicon;
  const MatchRequest& request;
  const MatchTables& tables;
  Device& device;
  AnnealingBudget& budget;
  std::vector<std::string>& warnings;
};

// batch.cpp
MatchState score_batch(const Matching& matching, const KeyBatch& batch);

// search.cpp
MatchState search_keys(const Matching& matching);

// key_batch.cpp

struct StoredBatch {
  std::vector<std::uint8_t> letters;
  std::vector<LetterSet> matrices;
};
/// A .npy file of letters' places or of binary matrices, or text with a key's letters on each line.
StoredBatch read_key_batch(const std::string& path, const WordList& words, const WordList& lexicon);

// checkpoint.cpp

/// That of the search in the file, if there is one.
std::optional<Mode> mode_of_checkpoint(const std::string& path);
/// Empty if there is no such file. Refuses that of another search.
std::optional<MatchState> read_checkpoint(const Matching& matching);
void write_checkpoint(const Matching& matching, const MatchState& state);

}  // namespace libgpu::cipher
