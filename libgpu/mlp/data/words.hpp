// Free text as a bag of words. docs/formats.md says what a word is.
#pragma once

#include <tuple>

#include "libgpu/mlp/data/dataset.hpp"

namespace libgpu::mlp {

/// Lists of places in a vocabulary.
struct Bags {
  std::vector<Index> ends;
  std::vector<std::int32_t> words;

  void add(std::span<const std::int32_t> bag) {
    words.insert(words.end(), bag.begin(), bag.end());
    ends.push_back(std::ssize(words));
  }
  [[nodiscard]] std::span<const std::int32_t> operator[](Index bag) const {
    return {words.data() + (bag == 0 ? 0 : ends[bag - 1]), words.data() + ends[bag]};
  }
  auto tied() { return std::tie(ends, words); }
};

// `counts` says how often each different cell of a column occurs.

/// Whether the cells have two words or tags or more on average.
bool are_phrases(const std::map<std::string, Index>& counts);
/// The commonest words, each of which is in several different cells, in sorted order.
std::vector<std::string> vocabulary_of(const std::map<std::string, Index>& counts);
/// For each row, the words of the vocabulary that it holds, once each.
Bags find_words(const Column& column, const std::vector<std::string>& vocabulary);

}  // namespace libgpu::mlp
