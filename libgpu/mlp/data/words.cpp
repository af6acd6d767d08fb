#include "libgpu/mlp/data/words.hpp"

#include <algorithm>
#include <unordered_map>

#include "libgpu/io/letters.hpp"
#include "libgpu/io/text.hpp"

namespace libgpu::mlp {
namespace {

constexpr std::size_t largest_vocabulary = 50'000;

/// Chinese and Japanese have no spaces, so each of their characters is a word.
bool stands_alone(std::string_view letter) { return letter >= "\u3040" && letter < "\ua000"; }

/// The different words of a text, sorted: runs of letters, runs of digits, and every other sign but spaces. A run of
/// digits also gives its length, as in "#5", since prices and telephone numbers seldom come twice.
std::vector<std::string> words_of(const std::string& text) {
  enum class Kind : std::uint8_t { letters, digits, sign, space };
  std::vector<std::string> words;
  std::string word;
  Index length = 0;
  Kind run = Kind::space;
  const auto finish = [&] {
    if (run == Kind::digits) words.push_back(fmt::format("#{}", length));
    if (run != Kind::space) words.push_back(word);
    word.clear();
    length = 0;
  };
  const std::string folded = io::fold(text);
  for (const std::string_view character : io::graphemes_of(folded)) {
    const io::Category category = io::category_of(character);
    Kind kind = category == io::Category::space ? Kind::space : Kind::sign;
    if (category == io::Category::digit) kind = Kind::digits;
    if (io::is_letter(category) && !stands_alone(character)) kind = Kind::letters;
    if (kind != run || kind == Kind::sign) finish();
    run = kind;
    word += character;
    ++length;
  }
  finish();
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

}  // namespace

bool are_phrases(const std::map<std::string, Index>& counts) {
  Index breaks = 0;
  for (const auto& [cell, count] : counts) {
    const std::string folded = io::fold(cell);
    breaks += std::ranges::count_if(folded, [](char c) { return c == ' ' || c == '|' || c == ';' || c == ','; });
    if (!io::is_ascii(folded)) breaks += std::ranges::count_if(io::graphemes_of(folded), stands_alone) / 2;
    if (breaks >= std::ssize(counts)) return true;
  }
  return false;
}

std::vector<std::string> vocabulary_of(const std::map<std::string, Index>& counts) {
  std::unordered_map<std::string, Index> cells;
  for (const auto& [cell, count] : counts) {
    for (std::string& word : words_of(cell)) ++cells[std::move(word)];
  }
  std::vector<std::pair<Index, std::string>> ranked;
  for (const auto& [word, count] : cells) {
    if (count > 1) ranked.emplace_back(-count, word);
  }
  std::ranges::sort(ranked);
  std::vector<std::string> vocabulary(std::min(ranked.size(), largest_vocabulary));
  for (std::size_t i = 0; i < vocabulary.size(); ++i) vocabulary[i] = std::move(ranked[i].second);
  std::ranges::sort(vocabulary);
  return vocabulary;
}

Bags find_words(const Column& column, const std::vector<std::string>& vocabulary) {
  Bags bags;
  std::vector<std::int32_t> bag;
  for (Index row = 0; row < column.size(); ++row) {
    bag.clear();
    for (const std::string& word : words_of(column.text(row))) {
      const auto found = std::ranges::lower_bound(vocabulary, word);
      if (found != vocabulary.end() && *found == word)
        bag.push_back(static_cast<std::int32_t>(found - vocabulary.begin()));
    }
    bags.add(bag);
  }
  return bags;
}

}  // namespace libgpu::mlp
