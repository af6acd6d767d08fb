/// @file
/// Sets of letters, and matching words against a lexicon, for C++20. cipher.h documents each call.
#pragma once

#include "gpu/cipher.hpp"

namespace gpu::cipher {

using LetterSet = std::uint64_t;

/// results[m * words.size() + w] is word w under mapping m. Each span may be in a GPU's memory.
inline void translate_sets(const Context& context, Index letters, std::span<const LetterSet> words,
                           std::span<const LetterSet> mappings, std::span<LetterSet> results) {
  const Index count = letters > 0 ? std::ssize(mappings) / letters : 0;
  detail::require(count * letters == std::ssize(mappings), "each mapping must have a set for each letter");
  detail::require(detail::fills(results.size(), std::vector<Index>{count, std::ssize(words)}),
                  "there must be a result for each mapping and word");
  check(gpu_cipher_sets_translate(context.get(), letters, std::ssize(words), words.data(), count, mappings.data(),
                                  results.data()));
}

/// Makes a set from each row of `letters` bytes, which are 0 or 1.
inline std::vector<LetterSet> pack_sets(Index letters, std::span<const std::uint8_t> matrix) {
  detail::require(letters > 0 && std::ssize(matrix) % letters == 0, "each row must have a byte for each letter");
  std::vector<LetterSet> sets(std::ssize(matrix) / letters);
  check(gpu_cipher_sets_pack(letters, std::ssize(sets), matrix.data(), sets.data()));
  return sets;
}

inline std::vector<std::uint8_t> unpack_sets(Index letters, std::span<const LetterSet> sets) {
  detail::require(letters > 0 && letters <= 64, "an alphabet has from 1 to 64 letters");
  std::vector<std::uint8_t> matrix(letters * std::ssize(sets));
  check(gpu_cipher_sets_unpack(letters, std::ssize(sets), sets.data(), matrix.data()));
  return matrix;
}

class Words : public detail::Owner<gpu_cipher_words> {
 public:
  using Owner::Owner;
  explicit Words(const std::string& content, const WordsOptions& options = {})
      : Owner(open(gpu_cipher_words_create, detail::text(content), options)) {}
  static Words read(const Path& path, const WordsOptions& options = {}) {
    return Words(open(gpu_cipher_words_read, detail::text(path), options));
  }

  [[nodiscard]] gpu_cipher_words_info info() const {
    return detail::filled<gpu_cipher_words_info>(gpu_cipher_words_get_info, get());
  }
  [[nodiscard]] Strings words() const { return detail::strings(info().words, info().count); }
  [[nodiscard]] Strings letters() const { return detail::strings(info().letters, info().letter_count); }

 private:
  template <class Function>
  static detail::Handle<gpu_cipher_words> open(Function function, const char* source, const WordsOptions& options) {
    const gpu_cipher_words_options given = detail::plain_options(options);
    return detail::create<gpu_cipher_words>(function, source, &given);
  }
};

struct Match {
  Index hits = 0;
  Index index = -1;  ///< Its index among the given keys, or -1 in a search.
  Key key;
  Strings translations;
};

class Matches : public detail::Owner<gpu_cipher_matches> {
 public:
  Matches(detail::Handle<gpu_cipher_matches> handle, Index words) : Owner(std::move(handle)), words_(words) {}

  [[nodiscard]] gpu_cipher_matches_info info() const {
    return detail::filled<gpu_cipher_matches_info>(gpu_cipher_matches_get_info, get());
  }
  [[nodiscard]] Ending ending() const { return static_cast<Ending>(info().ending); }
  [[nodiscard]] bool converged() const { return info().converged != 0; }
  /// The best is at index 0.
  [[nodiscard]] Match match(Index index = 0) const {
    const auto found = detail::filled<gpu_cipher_match_entry>(gpu_cipher_matches_get_entry, get(), index);
    return {found.hits, found.index, detail::convert(found.key), detail::strings(found.translations, words_)};
  }

 private:
  Index words_;
};

inline Matches match(const Context& context, const Words& words, const Words& lexicon,
                     const MatchOptions& options = {}) {
  detail::Relay relay(options.monitor);
  gpu_cipher_match_options given = detail::plain_options(options);
  given.progress = detail::Relay::on_progress;
  given.user_data = &relay;
  const gpu_cipher_words_info source = words.info();
  const Index entries = std::ssize(options.keys) + std::ssize(options.matrices);
  detail::require(options.keys.empty() || options.matrices.empty(), "keys and matrices exclude each other");
  given.key_count = entries == 0 || source.letter_count == 0 ? 0 : entries / source.letter_count;
  detail::require(given.key_count * source.letter_count == entries, "each key must have an entry for each letter");
  given.keys = options.keys.empty() ? nullptr : options.keys.data();
  given.matrices = options.matrices.empty() ? nullptr : options.matrices.data();
  return {relay.create<gpu_cipher_matches>(gpu_cipher_match, context.get(), words.get(), lexicon.get(), &given),
          source.count};
}

}  // namespace gpu::cipher
