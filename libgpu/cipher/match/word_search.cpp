#include "libgpu/cipher/match/word_search.hpp"

#include <algorithm>
#include <cmath>

namespace libgpu::cipher {

WordSearch::WordSearch(Context& context, const MatchTables& tables, const WordChains& whole)
    : device_(open_device(context)),
      share_(context.communicator().share_of(whole.each, context.backend() == Backend::cuda ? WordChains::team : 1)),
      lexicons_(tables.lexicons()),
      noise_(noise_starts),
      chains_(context.pool(), share_.count * lexicons_, "the chains"),
      job_(whole) {
  for (int i = 0; i < noise_starts; ++i)
    noise_[i] = static_cast<int>(std::lround(-fine * std::log((i + 0.5) / noise_starts)));
  job_.count = chains_.size();
  job_.each = static_cast<int>(share_.count);
  job_.words = tables.spellings_on(*device_);
  job_.lexicons = tables.lexicons_on(*device_);
  job_.pair_costs = device_->share(tables.pair_costs());
  job_.noise = device_->share(noise_);
  job_.chains = chains_.data();
}

void WordSearch::run(Index first_chain, const Cooling& cooling) {
  job_.first_chain = first_chain + share_.first;
  job_.cooling = cooling;
  if (share_.count > 0) device_->run(job_);
}

WordSearch::Ends WordSearch::ends() {
  std::vector<WordChain> chains = device_->context().download(chains_);
  const Index decoys = lexicons_ - 1;
  std::vector<Index> hits(decoys);
  for (Index chain = share_.count; chain < std::ssize(chains); ++chain) {
    Index& best = hits[(chain / share_.count) - 1];
    best = std::max<Index>(best, chains[chain].best_hits);
  }
  chains.resize(share_.count);

  Communicator& communicator = device_->context().communicator();
  Ends ends{.chains = communicator.join(std::move(chains)), .control_hits = communicator.join(std::move(hits))};
  for (Index at = decoys; at < std::ssize(ends.control_hits); ++at)
    ends.control_hits[at % decoys] = std::max(ends.control_hits[at % decoys], ends.control_hits[at]);
  ends.control_hits.resize(decoys);
  return ends;
}

}  // namespace libgpu::cipher
