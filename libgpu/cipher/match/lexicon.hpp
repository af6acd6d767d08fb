// A lexicon and its decoys, as the kernels look words up in them.
#pragma once

#include "libgpu/cipher/device.hpp"
#include "libgpu/cipher/text/word_list.hpp"

namespace libgpu::cipher {

/// The values are those of gpu_cipher_mode.
enum class Mode : std::uint8_t { sets, exact, anagram, automatic };

std::uint64_t signature_of(const Spelling& word, Mode mode);

/// A decoy lexicon. It has as many different words of each length as the real one, drawn from that one's statistics of
/// letters and of pairs of letters at each place in words of that length.
std::vector<Spelling> make_decoy(const WordList& lexicon, const RandomStream& random);

/// The arrays behind Spellings and Lexicons. Lexicon 0 is the real one.
class MatchTables {
 public:
  MatchTables() = default;
  MatchTables(const WordList& words, const WordList& lexicon, Mode mode, int controls, std::uint64_t seed, int threads);

  [[nodiscard]] int lexicons() const { return lexicons_; }
  [[nodiscard]] Spellings spellings_on(Device& device) const;
  [[nodiscard]] Lexicons lexicons_on(Device& device) const;
  [[nodiscard]] Spellings spellings_on_host() const {
    return {static_cast<int>(sets_.size()), letters_.data(), starts_.data(), sets_.data(), exact_};
  }
  [[nodiscard]] Lexicons lexicons_on_host() const { return {slots_.data(), filters_.data(), slot_bits_}; }
  /// For anagrams, its first row has the costs of single letters.
  [[nodiscard]] const std::vector<std::uint8_t>& pair_costs() const { return pair_costs_; }

  auto tied() {
    return std::tie(exact_, lexicons_, slot_bits_, letters_, starts_, sets_, slots_, filters_, pair_costs_);
  }

 private:
  bool exact_ = false;
  int lexicons_ = 0;
  int slot_bits_ = 4;
  std::vector<std::uint8_t> letters_;
  std::vector<int> starts_{0};
  std::vector<LetterSet> sets_;
  std::vector<std::uint64_t> slots_;
  std::vector<std::uint32_t> filters_;
  std::vector<std::uint8_t> pair_costs_;
};

}  // namespace libgpu::cipher
