#include "libgpu/cipher/match/lexicon.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <unordered_set>

#include "libgpu/cipher/kernels/loose_word_chains.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"

namespace libgpu::cipher {
namespace {

void add_decoys_of_one_length(const std::vector<const Spelling*>& words, const RandomStream& random,
                              std::uint64_t& draws, std::vector<Spelling>& decoy) {
  const std::size_t length = words[0]->size();
  // At each place, the letters that follow each letter.
  std::vector<std::map<char, std::string>> followers(length);
  for (const Spelling* word : words) {
    for (std::size_t place = 1; place < length; ++place) followers[place][(*word)[place - 1]] += (*word)[place];
  }
  std::unordered_set<Spelling> made;
  for (std::size_t tries = 0; made.size() < words.size() && tries < 100 * words.size(); ++tries) {
    Spelling word(length, 0);
    for (std::size_t place = 0; place < length; ++place) {
      // A pair that is seen only a few times would copy its word, so then any letter of that place may follow.
      const std::string* after = place == 0 ? nullptr : &followers[place][word[place - 1]];
      const Index pick = after == nullptr ? 0 : random.below(draws++, std::ssize(*after) + 2);
      word[place] = after != nullptr && pick < std::ssize(*after)
                        ? (*after)[pick]
                        : (*words[random.below(draws++, std::ssize(words))])[place];
    }
    if (made.insert(word).second) decoy.push_back(word);
  }
}

std::vector<std::uint8_t> costs_of_pairs(const std::vector<Spelling>& words, Mode mode) {
  constexpr int side = WordChains::edge + 1;
  std::vector<std::array<double, side>> counts(side);
  for (const Spelling& word : words) {
    int before = WordChains::edge;
    for (const unsigned char letter : word) ++counts[mode == Mode::anagram ? 0 : std::exchange(before, letter)][letter];
    ++counts[before][WordChains::edge];
  }
  std::vector<std::uint8_t> costs;
  for (const auto& row : counts) {
    double total = side;
    for (const double count : row) total += count;
    for (const double count : row)
      costs.push_back(
          static_cast<std::uint8_t>(std::min(255.0, std::round(cost_per_nat * std::log(total / (count + 1))))));
  }
  return costs;
}

}  // namespace

std::uint64_t signature_of(const Spelling& word, Mode mode) {
  std::uint64_t signature = 0;
  for (const char letter : word)
    signature = mode == Mode::anagram ? signature + anagram_share_of(letter)
                                      : signature_with(signature, letter, mode == Mode::exact);
  return signature;
}

std::vector<Spelling> make_decoy(const WordList& lexicon, const RandomStream& random) {
  std::map<std::size_t, std::vector<const Spelling*>> by_length;
  for (const Spelling& word : lexicon.words) by_length[word.size()].push_back(&word);
  std::vector<Spelling> decoy;
  std::uint64_t draws = 0;
  for (const auto& [length, words] : by_length) add_decoys_of_one_length(words, random, draws, decoy);
  return decoy;
}

MatchTables::MatchTables(const WordList& words, const WordList& lexicon, Mode mode, int controls, std::uint64_t seed,
                         int threads)
    : exact_(mode == Mode::exact), lexicons_(controls + 1), pair_costs_(costs_of_pairs(lexicon.words, mode)) {
  for (const Spelling& word : words.words) {
    letters_.insert(letters_.end(), word.begin(), word.end());
    require(letters_.size() < INT32_MAX, "{}: its different words have 2^31 letters or more", words.name);
    starts_.push_back(static_cast<int>(letters_.size()));
    sets_.push_back(set_of(word));
  }
  while ((Index{1} << slot_bits_) < 3 * std::ssize(lexicon.words)) ++slot_bits_;
  const Index slots = Index{lexicons_} << slot_bits_;
  require_host_memory(static_cast<double>(slots) * 9, "the lexicon and its decoys");
  slots_.resize(slots);
  filters_.resize((slots << Lexicons::filter_scale) / 32);
  const Lexicons tables = lexicons_on_host();
  parallel_for(threads, lexicons_, [&](Index number) {
    for (const Spelling& word :
         number == 0 ? lexicon.words : make_decoy(lexicon, {~seed, static_cast<std::uint64_t>(number)})) {
      const std::uint64_t signature = signature_of(word, mode);
      const Index bit = tables.bit_of(static_cast<int>(number), signature);
      filters_[bit / 32] |= 1U << (bit % 32);
      slots_[tables.slot_of(bit, signature)] = signature;
    }
  });
}

Spellings MatchTables::spellings_on(Device& device) const {
  return {static_cast<int>(sets_.size()), device.share(letters_), device.share(starts_), device.share(sets_), exact_};
}

Lexicons MatchTables::lexicons_on(Device& device) const {
  return {device.share(slots_), device.share(filters_), slot_bits_};
}

}  // namespace libgpu::cipher
