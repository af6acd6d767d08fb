#include "libgpu/cipher/match/word_search.hpp"

#include <algorithm>

#include "libgpu/cipher/tables.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {

WordSearch::WordSearch(Context& context, const MatchTables& tables, const WordChains& whole)
    : device_(open_device(context)),
      share_(context.communicator().share_of(whole.each, context.backend() == Backend::cuda ? WordChains::team : 1)),
      lexicons_(tables.lexicons()),
      chains_(context.pool(), share_.count * lexicons_, "the chains"),
      job_(whole) {
  job_.count = chains_.size();
  job_.each = static_cast<int>(share_.count);
  job_.words = tables.spellings_on(*device_);
  job_.lexicons = tables.lexicons_on(*device_);
  job_.pair_costs = device_->share(tables.pair_costs());
  job_.noise = device_->share(exponential_noise());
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

LooseWordSearch::LooseWordSearch(const Context& context, const MatchTables& tables, const WordChains& whole,
                                 int letters, bool anagram, bool many_to_one)
    : context_(context),
      occurrences_(whole.symbols),
      job_{whole, nullptr, anagram, many_to_one, letters, nullptr, nullptr} {
  WordChains& common = job_.common;
  common.count = Index{whole.each} * tables.lexicons();
  common.words = tables.spellings_on_host();
  common.lexicons = tables.lexicons_on_host();
  common.pair_costs = tables.pair_costs().data();
  common.noise = exponential_noise().data();
  const int length = common.words.starts[common.words.count];
  for (const int symbol : std::span(common.words.letters, length)) ++occurrences_[symbol];
  choice_costs_ = choice_costs_up_to(length);
  require_host_memory(static_cast<double>(common.count) * sizeof(LooseWordChain), "the chains");
  chains_.resize(common.count);
  job_.chains = chains_.data();
  job_.occurrences = occurrences_.data();
  job_.choice_costs = choice_costs_.data();
}

void LooseWordSearch::run(Index first_chain, const Cooling& cooling) {
  job_.common.first_chain = first_chain;
  job_.common.cooling = cooling;
  parallel_for(context_.threads(), job_.common.count, job_);
}

WordSearch::Ends LooseWordSearch::ends() const {
  const Index each = job_.common.each;
  WordSearch::Ends ends{.chains = {}, .control_hits = std::vector<Index>((std::ssize(chains_) / each) - 1)};
  for (Index chain = 0; chain < each; ++chain) ends.chains.push_back(chains_[chain].found);
  for (Index chain = each; chain < std::ssize(chains_); ++chain) {
    Index& best = ends.control_hits[(chain / each) - 1];
    best = std::max<Index>(best, chains_[chain].found.best_hits);
  }
  return ends;
}

}  // namespace libgpu::cipher
