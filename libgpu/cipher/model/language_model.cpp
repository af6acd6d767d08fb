#include "libgpu/cipher/model/language_model.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

using LetterCounts = std::unordered_map<char32_t, Index>;

LetterCounts count_letters(std::span<const io::Text> texts) {
  LetterCounts counts;
  for (const io::Text& text : texts) {
    bool any = false;
    io::for_each_letter(text.content, [&](char32_t letter) {
      ++counts[letter];
      any = true;
    });
    if (!any) fail(Status::bad_file, "{}: there are no letters in it", text.name);
  }
  return counts;
}

/// All but the rare letters, such as those of foreign names.
std::set<char32_t> common_letters(const LetterCounts& counts, const std::string& name) {
  constexpr Index rarest = 50'000;
  Index total = 0;
  for (const auto& [letter, count] : counts) total += count;
  std::set<char32_t> common;
  for (const auto& [letter, count] : counts) {
    if (letter != ' ' && count * rarest >= total) common.insert(letter);
  }
  if (common.size() < 2 || std::ssize(common) > most_letters) {
    fail(Status::bad_file, "{}: the text has {} different letters; an alphabet has from 2 to {}", name, common.size(),
         most_letters);
  }
  return common;
}

std::set<char32_t> given_letters(const std::string& alphabet) {
  std::set<char32_t> letters;
  io::for_each_letter(alphabet, [&](char32_t letter) { letters.insert(letter); });
  letters.erase(' ');
  require(letters.size() >= 2 && std::ssize(letters) <= most_letters,
          "alphabet has {} different letters; it must have from 2 to {}", letters.size(), most_letters);
  return letters;
}

/// Counts words, which end at each gap.
class WordCounter {
 public:
  explicit WordCounter(int gap) : gap_(gap) {}

  void add(int letter) {
    if (letter != gap_) return word_.push_back(static_cast<char>(letter));
    if (!word_.empty() && word_.size() <= longest_word) ++counts_[word_];
    word_.clear();
  }
  [[nodiscard]] std::vector<Word> finish() const {
    std::vector<Word> words;
    words.reserve(counts_.size());
    for (const auto& [letters, count] : counts_) words.push_back({letters, count});
    std::ranges::sort(words, {}, &Word::letters);
    return words;
  }

 private:
  int gap_;
  std::string word_;
  std::unordered_map<std::string, std::uint64_t> counts_;
};

/// Counts the n-grams of a stream of letters, sorting them in batches so that memory follows the number of different
/// ones.
class GramCounter {
 public:
  GramCounter(int order, int radix) : order_(order), radix_(radix) {
    for (int i = 1; i < order; ++i) contexts_ *= radix;
  }

  void restart() { length_ = 0; }
  void add(int letter) {
    last_ = (last_ % contexts_ * radix_) + letter;
    if (++length_ >= order_) pending_.push_back(last_);
    if (pending_.size() >= std::max<std::size_t>(grams_.size(), 1 << 22)) merge();
  }
  std::vector<Gram> finish() && {
    merge();
    return std::move(grams_);
  }

 private:
  void merge() {
    std::ranges::sort(pending_);
    std::vector<Gram> merged;
    auto old = grams_.begin();
    for (const std::uint64_t letters : pending_) {
      while (old != grams_.end() && old->letters <= letters) merged.push_back(*old++);
      if (merged.empty() || merged.back().letters != letters) merged.push_back({letters, 0});
      ++merged.back().count;
    }
    merged.insert(merged.end(), old, grams_.end());
    grams_ = std::move(merged);
    pending_.clear();
  }

  int order_;
  int radix_;
  std::uint64_t contexts_ = 1;
  std::uint64_t last_ = 0;
  Index length_ = 0;
  std::vector<std::uint64_t> pending_;
  std::vector<Gram> grams_;
};

}  // namespace

Index LanguageModel::letters_seen() const {
  std::uint64_t total = 0;
  for (const Gram& gram : joined) total += gram.count;
  return static_cast<Index>(total);
}

std::shared_ptr<const CostTable> LanguageModel::table(const TableForm& form, int threads) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const CostTable>& kept =
      tables_[{std::min(form.order, order), form.with_gaps, form.rotated, form.noisy}];
  if (!kept)
    kept = std::make_shared<CostTable>((form.noisy ? make_noisy_table : make_cost_table)(*this, form, threads));
  return kept;
}

void LanguageModel::forget_large_tables() const {
  const std::scoped_lock lock(mutex_);
  std::erase_if(tables_, [](const auto& each) { return each.first.order == highest_order; });
}

std::vector<std::uint8_t> LanguageModel::spelling_of(char32_t letter) const {
  const auto place_of = [&](char32_t each) {
    return std::ranges::find(alphabet, io::utf8_of(each)) - alphabet.begin();
  };
  if (place_of(letter) < gap()) return {static_cast<std::uint8_t>(place_of(letter))};
  std::vector<std::uint8_t> places;
  for (const char32_t part : io::folded_letters_of(letter)) places.push_back(place_of(part));
  return std::ranges::count(places, gap()) == 0 ? places : std::vector{static_cast<std::uint8_t>(gap())};
}

std::unique_ptr<LanguageModel> count_grams(std::span<const io::Text> texts, const ModelOptions& options) {
  const Index order = options.order;
  require(!texts.empty(), "a model needs at least one text");
  auto model = std::make_unique<LanguageModel>();
  model->order = static_cast<int>(order);
  model->credit = options.credit;
  const LetterCounts counts = count_letters(texts);
  for (const char32_t letter :
       options.alphabet.empty() ? common_letters(counts, texts[0].name) : given_letters(options.alphabet))
    model->alphabet.push_back(io::utf8_of(letter));
  std::unordered_map<char32_t, std::vector<std::uint8_t>> spellings;
  for (const auto& [letter, count] : counts) spellings[letter] = model->spelling_of(letter);

  const int gap = model->gap();
  GramCounter spaced(model->order, gap + 1);
  GramCounter joined(model->order, gap + 1);
  WordCounter words(gap);
  const auto add = [&](int place) {
    spaced.add(place);
    words.add(place);
    if (place != gap) joined.add(place);
  };
  for (const io::Text& text : texts) {
    spaced.restart();
    joined.restart();
    add(gap);
    io::for_each_letter(text.content, [&](char32_t letter) { std::ranges::for_each(spellings.at(letter), add); });
    add(gap);
  }
  model->spaced = std::move(spaced).finish();
  model->joined = std::move(joined).finish();
  model->words = words.finish();
  if (model->joined.empty()) fail(Status::bad_file, "{}: the text has fewer than {} letters", texts[0].name, order);
  return model;
}

}  // namespace libgpu::cipher
