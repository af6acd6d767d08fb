// Anneals keys in rounds of fresh chains, against the lexicon and all its decoys at once.
#include <algorithm>

#include "libgpu/cipher/match/match.hpp"

namespace libgpu::cipher {
namespace {

std::vector<int> exponential_noise() {
  std::vector<int> noise(noise_starts);
  for (int i = 0; i < noise_starts; ++i)
    noise[i] = static_cast<int>(std::lround(-fine * std::log((i + 0.5) / noise_starts)));
  return noise;
}

void collect(const Matching& matching, const WordChains& job, const std::vector<WordChain>& chains,
             Standing& standing) {
  std::vector<Match> matches;
  for (const WordChain& chain : std::span(chains).first(job.each)) {
    Match& match = matches.emplace_back(Match{.hits = chain.best_hits, .rows = {}});
    for (const int letter : std::span(chain.best_key, job.symbols))
      match.rows.push_back(letter < std::ssize(matching.lexicon.alphabet) ? LetterSet{1} << letter : 0);
  }
  standing.add(std::move(matches), matching.request.effort.top);
  for (Index chain = job.each; chain < job.count; ++chain) {
    Index& hits = standing.control_hits[(chain / job.each) - 1];
    hits = std::max<Index>(hits, chains[chain].best_hits);
  }
  standing.keys += Index{job.each} * job.cooling.first;
}

}  // namespace

Standing search_keys(const Matching& matching) {
  const Effort& effort = matching.request.effort;
  Device& device = matching.device;
  Standing standing;
  standing.control_hits.resize(matching.tables.lexicons() - 1);
  if (matching.request.checkpoint) standing = read_checkpoint(matching).value_or(standing);

  const Buffer<WordChain> on_device(device.context().pool(), effort.chains * matching.tables.lexicons(), "the chains");
  const std::vector<int> noise = exponential_noise();
  const auto symbols = static_cast<int>(matching.words.alphabet.size());
  const int size = std::max({symbols, static_cast<int>(matching.lexicon.alphabet.size()), 2});
  const double nats =
      (matching.request.exact ? 0.4 : 0.15) * std::sqrt(static_cast<double>(matching.words.words.size()));
  WordChains job{.count = on_device.size(),
                 .each = static_cast<int>(effort.chains),
                 .words = matching.tables.spellings_on(device),
                 .lexicons = matching.tables.lexicons_on(device),
                 .symbols = symbols,
                 .size = size,
                 .pair_costs = device.share(matching.tables.pair_costs()),
                 .noise = device.share(noise),
                 .chains = on_device.data(),
                 .heat = static_cast<Index>(nats * cost_per_nat * fine),
                 .cooling = {.first = 0,
                             .count = 0,
                             .length = 10 * symbols * size,
                             .quenched = symbols * size / 2,
                             .last_share = fine / 4},
                 .seed = effort.seed,
                 .first_chain = 0};

  Pacer pacer;
  double saved_at = -HUGE_VAL;
  while (!matching.supervisor.ending() && (effort.rounds == 0 || standing.rounds < effort.rounds)) {
    job.first_chain = standing.rounds * effort.chains;
    matching.supervisor.note(standing.rounds, standing.best.empty() ? NAN : static_cast<double>(standing.best[0].hits));
    const bool whole = matching.supervisor.cool(job.cooling, pacer, [&] { device.run(job); });
    collect(matching, job, device.context().download(on_device), standing);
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
