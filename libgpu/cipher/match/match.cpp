#include "libgpu/cipher/match/match.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "libgpu/io/checkpoint.hpp"

namespace libgpu::cipher {
namespace {

std::vector<Explained> explain(const Matching& matching, const std::vector<Match>& best) {
  const WordList& lexicon = matching.lexicon;
  const Mode mode = matching.request.mode;
  std::unordered_map<std::uint64_t, const Spelling*> commonest;
  for (const Spelling& word : lexicon.words) commonest.emplace(signature_of(word, mode), &word);

  std::vector<Explained> all;
  for (const Match& match : best) {
    Explained& explained = all.emplace_back(Explained{match, {matching.words.alphabet, {}}, {}});
    std::vector<Spelling> letters;
    for (const LetterSet row : match.rows) {
      Spelling& own = letters.emplace_back();
      for (int letter = 0; letter < largest_alphabet; ++letter)
        own.append((row >> letter) & 1U, static_cast<char>(letter));
      explained.key.letters.push_back(lexicon.written(own));
    }
    for (const Spelling& word : matching.words.words) {
      Spelling plain;
      for (const char symbol : word) plain += letters[symbol];
      const bool is_whole = match.index >= 0 || plain.size() == word.size();
      const auto found = commonest.find(signature_of(plain, mode));
      explained.translations.push_back(found == commonest.end() || !is_whole ? "" : lexicon.written(*found->second));
    }
  }
  return all;
}

/// Whether so many chains have cooled to their end that one would have found a true key. A chain that is cut short is
/// still hot, and its key is little better than a random one.
bool has_converged(const Matching& matching, const MatchState& state) {
  constexpr Index enough_chains = 16;
  return state.rounds >= ceil_div(enough_chains, matching.request.effort.chains);
}

/// A real lexicon has structure that its decoys lack, which is worth a few hits to any words. So the best key must beat
/// them by far more than their spread, and find a good part of the words that they leave.
void assess(const Matching& matching, Matched& matched) {
  const Index words = std::ssize(matching.words.words);
  const std::vector<Index>& controls = matched.state.control_hits;
  const Index hits = matched.best[0].match.hits;
  if (controls.empty()) {
    matched.verdict = "No controls were run, so nothing says whether this key means anything.";
    return;
  }
  const auto count = static_cast<double>(controls.size());
  const double mean = static_cast<double>(std::reduce(controls.begin(), controls.end())) / count;
  double squares = 0;
  for (const Index each : controls) squares += std::pow(static_cast<double>(each) - mean, 2);
  const double spread = std::max(std::sqrt(squares / std::max(count - 1, 1.0)), 1.5);
  const auto [lowest, highest] = std::ranges::minmax(controls);
  const double lead = static_cast<double>(hits) - mean;
  matched.lead = lead / spread;
  matched.significant = hits > highest && lead >= 5 * spread && 3 * lead >= static_cast<double>(words) - mean;
  const std::string figures = fmt::format("{} of {} words are found, against {} to {} in {} decoy lexicons", hits,
                                          words, lowest, highest, controls.size());
  if (matched.significant) {
    matched.verdict = fmt::format("This key is well clear of its controls: {}.{}", figures,
                                  matched.converged ? "" : " The search has not converged, so a better key may exist.");
  } else if (!matched.converged) {
    matched.verdict = fmt::format(
        "The search has not converged, so it cannot yet tell whether this is the language: so far {}. Give it more "
        "time, rounds or chains, or fewer words.",
        figures);
  } else {
    matched.verdict = fmt::format("This key is {} its controls, so it is no evidence of the language: {}.{}",
                                  hits > highest ? "no better, beyond a small margin, than" : "no better than", figures,
                                  matching.request.mode == Mode::sets
                                      ? " Sets of letters can hide even a true language; try exact spellings."
                                      : "");
  }
}

/// Given keys may have been fitted to the lexicon, so they must also beat keys that are fitted to the decoys.
void confirm(const Matching& matching, Matched& matched) {
  const MatchState searched = search_keys(matching);
  std::vector<Index>& controls = matched.state.control_hits;
  for (std::size_t i = 0; i < controls.size(); ++i) controls[i] = std::max(controls[i], searched.control_hits[i]);
  assess(matching, matched);
  if (matched.significant && searched.rounds == 0) {
    matched.significant = false;
    matched.converged = false;
    matched.verdict = "The search of the decoys has not converged, so nothing says whether this key means anything.";
  }
}

}  // namespace

void MatchState::add(std::vector<Match> more, Index top) {
  std::ranges::move(more, std::back_inserter(best));
  std::sort(best.begin(), best.end());  // NOLINT(modernize-use-ranges): a Match has only <.
  const auto repeats =
      std::ranges::unique(best, [](const Match& a, const Match& b) { return a.index == b.index && a.rows == b.rows; });
  best.resize(std::min<Index>(repeats.begin() - best.begin(), top));
}

Matched match(Context& context, const WordList& words, const WordList& lexicon, MatchRequest request) {
  Effort& effort = request.effort;
  require((request.batch.letters.empty() ? 0 : 1) + (request.batch.matrices.empty() ? 0 : 1) +
                  (request.batch_path ? 1 : 0) <=
              1,
          "keys were given in more than one way");
  const StoredBatch stored = request.batch_path ? read_key_batch(*request.batch_path, words, lexicon) : StoredBatch();
  const KeyBatch batch = request.batch_path ? KeyBatch{stored.letters, stored.matrices} : request.batch;
  require(request.mode != Mode::exact || batch.matrices.empty(),
          "exact spellings need one letter for each symbol, and these keys are matrices");
  require(request.mode != Mode::anagram || batch.empty(), "anagrams are for a search, and not for a batch of keys");
  require(!request.checkpoint || batch.empty(), "a checkpoint is for a search, and not for a batch of keys");
  if (request.checkpoint) io::check_checkpoint_path(*request.checkpoint);
  if (request.mode == Mode::automatic) {
    const auto resumed = request.checkpoint ? mode_of_checkpoint(*request.checkpoint) : std::nullopt;
    request.mode = resumed.value_or(batch.matrices.empty() ? Mode::exact : Mode::sets);
  }
  if (effort.rounds == 0 && effort.time_limit == 0) effort.rounds = 3;
  if (request.is_loose() && effort.chains == 0) effort.chains = WordChains::team / 2;
  effort.choose_chains(context, 4096, WordChains::team);

  AnnealingBudget budget(effort);
  const MatchTables tables(words, lexicon, request.mode, static_cast<int>(request.controls), effort.seed,
                           context.threads());
  const std::unique_ptr<Device> device = open_device(context);
  Matched matched;
  matched.mode = request.mode;
  const Matching matching{words, lexicon, request, tables, *device, budget, matched.warnings};
  matched.state = batch.empty() ? search_keys(matching) : score_batch(matching, batch);
  matched.best = explain(matching, matched.state.best);
  matched.converged = batch.empty() ? has_converged(matching, matched.state)
                                    : matched.state.keys * std::ssize(words.alphabet) ==
                                          std::ssize(batch.letters) + std::ssize(batch.matrices);
  assess(matching, matched);
  if (matched.significant && !batch.empty()) confirm(matching, matched);
  matched.ending = budget.ending().value_or(Ending::finished);
  if (words.words.size() < fewest_telling_words) {
    matched.warnings.push_back(fmt::format("{} words are too few to tell a key from chance; give {} or more",
                                           words.words.size(), fewest_telling_words));
  }
  matched.seconds = budget.seconds();
  return matched;
}

}  // namespace libgpu::cipher
