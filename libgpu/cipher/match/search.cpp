// Anneals keys in rounds of fresh chains, against the lexicon and all its decoys at once.
#include <algorithm>

#include "libgpu/cipher/match/match.hpp"
#include "libgpu/cipher/match/word_search.hpp"

namespace libgpu::cipher {
namespace {

void collect(const Matching& matching, const WordChains& job, const WordSearch::Ends& ends, MatchState& state) {
  std::vector<Match> matches;
  for (const WordChain& chain : ends.chains) {
    Match& match = matches.emplace_back(Match{.hits = chain.best_hits, .rows = {}});
    for (const int letter : std::span(chain.best_key, job.symbols))
      match.rows.push_back(letter < std::ssize(matching.lexicon.alphabet) ? LetterSet{1} << letter : 0);
  }
  state.add(std::move(matches), matching.request.effort.top);
  std::ranges::transform(state.control_hits, ends.control_hits, state.control_hits.begin(), std::ranges::max);
  state.keys += Index{job.each} * job.cooling.first;
}

}  // namespace

MatchState search_keys(const Matching& matching) {
  const Effort& effort = matching.request.effort;
  MatchState state;
  state.control_hits.resize(matching.tables.lexicons() - 1);
  if (matching.request.checkpoint) state = read_checkpoint(matching).value_or(state);

  const auto symbols = static_cast<int>(matching.words.alphabet.size());
  const int size = std::max({symbols, static_cast<int>(matching.lexicon.alphabet.size()), 2});
  const double nats =
      (matching.request.exact ? 0.4 : 0.15) * std::sqrt(static_cast<double>(matching.words.words.size()));
  WordChains job{};
  job.each = static_cast<int>(effort.chains);
  job.symbols = symbols;
  job.size = size;
  job.heat = static_cast<Index>(nats * cost_per_nat * fine);
  job.cooling = {
      .first = 0, .count = 0, .length = 10 * symbols * size, .quenched = symbols * size / 2, .last_share = fine / 4};
  job.seed = effort.seed;
  Distributed<WordSearch> chains(matching.device.context(), matching.tables, job);

  Pacer pacer;
  double saved_at = -HUGE_VAL;
  while (!matching.budget.ending() && (effort.rounds == 0 || state.rounds < effort.rounds)) {
    matching.budget.note(state.rounds, state.best.empty() ? NAN : static_cast<double>(state.best[0].hits));
    const bool whole = matching.budget.cool(
        job.cooling, pacer, [&] { chains.call(&WordSearch::run, state.rounds * effort.chains, job.cooling); });
    collect(matching, job, chains.call(&WordSearch::ends), state);
    state.rounds += whole ? 1 : 0;
    if (matching.request.checkpoint && matching.budget.seconds() > saved_at + 1) {
      write_checkpoint(matching, state);
      saved_at = matching.budget.seconds();
    }
  }
  if (matching.request.checkpoint) write_checkpoint(matching, state);
  state.add({}, effort.top);
  return state;
}

}  // namespace libgpu::cipher
