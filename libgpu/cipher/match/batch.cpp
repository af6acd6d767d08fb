// Scores a caller's keys in pieces, of which only those that beat the best so far leave the device.
#include <algorithm>

#include "libgpu/cipher/match/match.hpp"

namespace libgpu::cipher {
namespace {

class BatchScorer {
 public:
  BatchScorer(const Matching& matching, const KeyBatch& batch)
      : matching_(matching),
        context_(matching.device.context()),
        symbols_(std::ssize(matching.words.alphabet)),
        as_matrices_(batch.letters.empty()),
        bytes_(as_matrices_ ? std::as_bytes(batch.matrices) : std::as_bytes(batch.letters)),
        key_bytes_(symbols_ * (as_matrices_ ? 8 : 1)),
        total_(std::ssize(bytes_) / key_bytes_),
        in_reach_(matching.device.reaches(bytes_.data(), "keys")),
        largest_piece_(largest_piece()),
        staged_(context_.pool(), in_reach_ ? 0 : largest_piece_ * key_bytes_, "the keys"),
        findings_(context_.pool(), largest_piece_, "the best keys"),
        found_(context_.pool(), 1, "the best keys"),
        job_{.count = 0,
             .words = matching.tables.spellings_on(matching.device),
             .lexicons = matching.tables.lexicons_on(matching.device),
             .lexicon = 0,
             .symbols = static_cast<int>(symbols_),
             .letters = static_cast<int>(matching.lexicon.alphabet.size()),
             .keys = nullptr,
             .matrices = nullptr,
             .threshold = 0,
             .findings = findings_.data(),
             .found = found_.data()} {}

  MatchState run() {
    const Index top = matching_.request.effort.top;
    MatchState state;
    state.control_hits.resize(matching_.tables.lexicons() - 1);
    // At first every key beats the best so far, so pieces start small.
    for (Index piece = 1024; state.keys < total_; piece = std::min(8 * piece, largest_piece_)) {
      load(state.keys, std::min({piece, largest_piece_, total_ - state.keys}));
      std::vector<Match> matches;
      for (const Finding& finding :
           best_of(0, std::ssize(state.best) < top ? -1 : state.best.back().hits, top, state.keys)) {
        matches.push_back({finding.hits, state.keys + finding.key, {}});
      }
      state.add(std::move(matches), top);
      for (int control = 0; Index& hits : state.control_hits) {
        for (const Finding& finding : best_of(++control, hits, 1, state.keys)) hits = finding.hits;
      }
      state.keys += job_.count;
      matching_.budget.note(0, static_cast<double>(state.best[0].hits));
      if (state.keys < total_ && !matching_.budget.check(static_cast<double>(state.keys) / static_cast<double>(total_)))
        break;
    }
    for (Match& match : state.best) match.rows = rows_of(match.index);
    return state;
  }

 private:
  [[nodiscard]] Index largest_piece() const {
    const Index words = context_.backend() == Backend::cuda ? Index{1} << 28 : Index{1} << 21;
    const Index limit = context_.pool().limit();
    const Index room = limit > 0 ? limit / 4 : Index{96} << 20;
    return std::min(total_, round_up(1 + std::min(words / std::ssize(matching_.words.words),
                                                  room / (key_bytes_ + Index{sizeof(Finding)})),
                                     4));
  }

  void load(Index first, Index count) {
    const std::byte* keys = &bytes_[first * key_bytes_];
    if (!in_reach_) {
      matching_.device.upload(staged_.data(), keys, count * key_bytes_);
      keys = staged_.data();
    }
    job_.count = count;
    job_.keys = as_matrices_ ? nullptr : reinterpret_cast<const std::uint8_t*>(keys);
    job_.matrices = as_matrices_ ? reinterpret_cast<const LetterSet*>(keys) : nullptr;
  }

  /// Of the piece that starts at key `first`. Of equals, the earliest.
  std::vector<Finding> best_of(int lexicon, Index threshold, Index most, Index first) {
    unsigned found = 0;
    context_.copy(found_.data(), &found, sizeof found);
    job_.lexicon = lexicon;
    job_.threshold = threshold;
    matching_.device.run(job_);
    context_.copy(&found, found_.data(), sizeof found);
    std::vector<Finding> findings(found);
    context_.copy(findings.data(), findings_.data(), found * Index{sizeof(Finding)});
    std::ranges::sort(findings, {},
                      [](const Finding& finding) { return std::tuple(finding.hits >= 0, -finding.hits, finding.key); });
    if (found > 0 && findings[0].hits < 0) {
      fail(Status::bad_argument, "key {} has a letter beyond the {} of the lexicon's alphabet", first + findings[0].key,
           job_.letters);
    }
    findings.resize(std::min<Index>(found, most));
    return findings;
  }

  [[nodiscard]] std::vector<LetterSet> rows_of(Index key) const {
    std::vector<LetterSet> rows(symbols_);
    std::vector<std::uint8_t> letters(symbols_);
    context_.copy(as_matrices_ ? static_cast<void*>(rows.data()) : letters.data(), &bytes_[key * key_bytes_],
                  key_bytes_);
    if (!as_matrices_) std::ranges::transform(letters, rows.begin(), [](int letter) { return LetterSet{1} << letter; });
    return rows;
  }

  const Matching& matching_;
  Context& context_;
  Index symbols_;
  bool as_matrices_;
  std::span<const std::byte> bytes_;
  Index key_bytes_;
  Index total_;
  bool in_reach_;
  Index largest_piece_;
  Buffer<std::byte> staged_;
  Buffer<Finding> findings_;
  Buffer<unsigned> found_;
  ScoreKeys job_;
};

}  // namespace

MatchState score_batch(const Matching& matching, const KeyBatch& batch) { return BatchScorer(matching, batch).run(); }

}  // namespace libgpu::cipher
