// Viterbi segmentation under independent words. A word's probability is its share of the corpus, mixed with that of its
// spelling under the n-grams with spaces, which is all that a word outside the corpus has.
#include "libgpu/cipher/model/word_breaks.hpp"

#include <algorithm>
#include <cmath>

#include "libgpu/cipher/kernels/annealing.hpp"

namespace libgpu::cipher {
namespace {

constexpr int spelling_order = 4;
/// What is taken from each count, as in absolute discounting.
constexpr double discount = 0.75;
/// The n-grams spend most of their probability on common words, so an unknown word's spelling is worth more than they
/// say.
constexpr double worth_of_unknown_words = 2;

/// The words that have `letter` at `place`, among sorted words that agree before it.
std::span<const Word> narrowed(std::span<const Word> words, std::size_t place, int letter) {
  const auto letter_of = [&](const Word& word) {
    return place < word.letters.size() ? static_cast<int>(static_cast<std::uint8_t>(word.letters[place])) : -1;
  };
  return std::ranges::equal_range(words, letter, {}, letter_of);
}

}  // namespace

WordBreaks break_words(const LanguageModel& model, std::span<const std::uint8_t> letters, int threads) {
  const auto table = model.table({.order = spelling_order, .with_gaps = true, .rotated = false}, threads);
  const Index gap = model.gap();
  double total = 0;
  for (const Word& word : model.words) total += static_cast<double>(word.count);
  const double unknown =
      model.words.empty() ? 1 : std::min(1.0, worth_of_unknown_words * discount * std::ssize(model.words) / total);

  std::vector<double> costs(letters.size() + 1, HUGE_VAL);
  std::vector<std::size_t> starts(letters.size() + 1);
  costs[0] = 0;
  for (std::size_t start = 0; start < letters.size(); ++start) {
    std::span<const Word> words = model.words;
    Index gram = table->size - 1;  // Gaps alone.
    int spelling = 0;
    for (std::size_t length = 1; length <= longest_word && start + length <= letters.size(); ++length) {
      const int letter = letters[start + length - 1];
      gram = ((gram * table->radix) + letter) % table->size;
      spelling += table->costs[gram];
      const int ending = table->costs[((gram * table->radix) + gap) % table->size];
      double probability = unknown * std::exp(-static_cast<double>(spelling + ending) / cost_per_nat);
      words = narrowed(words, length - 1, letter);
      if (!words.empty() && words[0].letters.size() == length)
        probability += (static_cast<double>(words[0].count) - discount) / total;
      if (const double cost = costs[start] - std::log(probability); cost < costs[start + length]) {
        costs[start + length] = cost;
        starts[start + length] = start;
      }
    }
  }
  std::vector<bool> begins(letters.size());
  for (std::size_t end = letters.size(); end > 0; end = starts[end]) begins[starts[end]] = true;
  return {std::move(begins), costs.back()};
}

}  // namespace libgpu::cipher
