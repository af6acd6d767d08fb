// Anneals keys in rounds of fresh chains, against the lexicon and all its decoys at once.
#include <algorithm>

#include "libgpu/cipher/match/match.hpp"
#include "libgpu/cipher/match/word_search.hpp"

namespace libgpu::cipher {
namespace {

void collect(const Matching& matching, const WordChains& job, const WordSearch::Ends& ends, Standing& standing) {
  std::vector<Match> matches;
  for (const WordChain& chain : ends.chains) {
    Match& match = matches.emplace_back(Match{.hits = chain.best_hits, .rows = {}});
    for (const int letter : std::span(chain.best_key, job.symbols))
      match.rows.push_back(letter < std::ssize(matching.lexicon.alphabet) ? LetterSet{1} << letter : 0);
  }
  standing.add(std::move(matches), matching.request.effort.top);
  std::ranges::transform(standing.control_hits, ends.control_hits, standing.control_hits.begin(), std::ranges::max);
  standing.keys += Index{job.each} * job.cooling.first;
}

}  // namespace

Standing search_keys(const Matching& matching) {
  const Effort& effort = matching.request.effort;
  Standing standing;
  standing.control_hits.resize(matching.tables.lexicons() - 1);
  if (matching.request.checkpoint) standing = read_checkpoint(matching).value_or(standing);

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
  Divided<WordSearch> search(matching.device.context(), matching.tables, job);

  Pacer pacer;
  double saved_at = -HUGE_VAL;
  while (!matching.supervisor.ending() && (effort.rounds == 0 || standing.rounds < effort.rounds)) {
    matching.supervisor.note(standing.rounds, standing.best.empty() ? NAN : static_cast<double>(standing.best[0].hits));
    const bool whole = matching.supervisor.cool(
        job.cooling, pacer, [&] { search.call(&WordSearch::run, standing.rounds * effort.chains, job.cooling); });
    collect(matching, job, search.call(&WordSearch::ends), standing);
    standing.rounds += whole ? 1 : 0;
    if (matching.request.checkpoint && matching.supervisor.seconds() > saved_at + 1) {
      write_checkpoint(matching, standing);
      saved_at = matching.supervisor.seconds();
    }
  }
  if (matching.request.checkpoint) write_checkpoint(matching, standing);
  standing.add({}, effort.top);
  return standing;
}

}  // namespace libgpu::cipher
