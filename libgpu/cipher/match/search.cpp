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

/// run(first chain) makes the piece of the cooling that `job` is set to, and ends() gives the chains after a round.
template <class Run, class Ends>
void run_rounds(const Matching& matching, WordChains& job, MatchState& state, const Run& run, const Ends& ends) {
  const Effort& effort = matching.request.effort;
  Pacer pacer;
  double saved_at = -HUGE_VAL;
  while (!matching.budget.ending() && (effort.rounds == 0 || state.rounds < effort.rounds)) {
    matching.budget.note(state.rounds, state.best.empty() ? NAN : static_cast<double>(state.best[0].hits));
    const bool whole = matching.budget.cool(job.cooling, pacer, [&] { run(state.rounds * effort.chains); });
    collect(matching, job, ends(), state);
    state.rounds += whole ? 1 : 0;
    if (matching.request.checkpoint && matching.budget.seconds() > saved_at + 1) {
      write_checkpoint(matching, state);
      saved_at = matching.budget.seconds();
    }
  }
}

}  // namespace

MatchState search_keys(const Matching& matching) {
  const MatchRequest& request = matching.request;
  const Effort& effort = request.effort;
  MatchState state;
  state.control_hits.resize(matching.tables.lexicons() - 1);
  if (matching.request.checkpoint) state = read_checkpoint(matching).value_or(state);

  const auto symbols = static_cast<int>(matching.words.alphabet.size());
  const int size = std::max({symbols, static_cast<int>(matching.lexicon.alphabet.size()), 2});
  const double nats =
      (request.mode == Mode::sets ? 0.15 : 0.4) * std::sqrt(static_cast<double>(matching.words.words.size()));
  WordChains job{};
  job.each = static_cast<int>(effort.chains);
  job.symbols = symbols;
  job.size = size;
  job.heat = static_cast<Index>(nats * cost_per_nat * fine);
  job.cooling = {.first = 0,
                 .count = 0,
                 .length = (request.is_loose() ? 25 : 10) * symbols * size,
                 .quenched = symbols * size / 2,
                 .last_share = fine / 4};
  job.seed = effort.seed;
  Context& context = matching.device.context();
  if (request.is_loose()) {
    LooseWordSearch chains(context, matching.tables, job, static_cast<int>(matching.lexicon.alphabet.size()),
                           request.mode == Mode::anagram, request.many_to_one);
    run_rounds(
        matching, job, state, [&](Index first) { chains.run(first, job.cooling); }, [&] { return chains.ends(); });
  } else {
    Distributed<WordSearch> chains(context, matching.tables, job);
    run_rounds(
        matching, job, state, [&](Index first) { chains.call(&WordSearch::run, first, job.cooling); },
        [&] { return chains.call(&WordSearch::ends); });
  }
  if (matching.request.checkpoint) write_checkpoint(matching, state);
  state.add({}, effort.top);
  return state;
}

}  // namespace libgpu::cipher
