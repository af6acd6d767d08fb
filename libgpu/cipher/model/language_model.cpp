#include "libgpu/cipher/model/language_model.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "libgpu/cipher/kernels/letter_chains.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

/// Each letter's place in the alphabet. A rare one, such as that of a foreign name, counts as the letter under its
/// accent if there is one, and otherwise as a gap.
std::unordered_map<char32_t, int> choose_alphabet(std::span<const io::Text> texts, std::vector<std::string>& alphabet) {
  std::unordered_map<char32_t, Index> counts;
  Index total = 0;
  for (const io::Text& text : texts) {
    const Index before = total;
    io::for_each_letter(text.content, [&](char32_t letter) {
      ++counts[letter];
      ++total;
    });
    if (total == before) fail(Status::bad_file, "{}: there are no letters in it", text.name);
  }
  counts.erase(' ');
  constexpr Index rarest = 50'000;
  std::map<char32_t, int> common;
  for (const auto& [letter, count] : counts) {
    if (count * rarest >= total) common[letter] = 0;
  }
  if (common.size() < 2 || std::ssize(common) > most_letters) {
    fail(Status::bad_file, "{}: the text has {} different letters; an alphabet has from 2 to {}", texts[0].name,
         common.size(), most_letters);
  }
  for (auto& [letter, place] : common) {
    place = static_cast<int>(alphabet.size());
    alphabet.push_back(io::utf8_of(letter));
  }
  std::unordered_map<char32_t, int> places{{' ', alphabet.size()}};
  for (const auto& [letter, count] : counts) {
    const auto found = common.find(common.contains(letter) ? letter : io::base_letter_of(letter));
    places[letter] = found == common.end() ? places[' '] : found->second;
  }
  return places;
}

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
  std::shared_ptr<const CostTable>& kept = tables_[{std::min(form.order, order), form.with_gaps, form.rotated}];
  if (!kept) kept = std::make_shared<CostTable>(make_cost_table(*this, form, threads));
  return kept;
}

std::unique_ptr<LanguageModel> count_grams(std::span<const io::Text> texts, Index order, std::string credit) {
  require(order >= 2 && order <= highest_order, "order is {}; it must be from 2 to {}", order, highest_order);
  require(!texts.empty(), "a model needs at least one text");
  auto model = std::make_unique<LanguageModel>();
  model->order = static_cast<int>(order);
  model->credit = std::move(credit);
  const auto places = choose_alphabet(texts, model->alphabet);
  const int gap = model->gap();
  GramCounter spaced(model->order, gap + 1);
  GramCounter joined(model->order, gap + 1);
  for (const io::Text& text : texts) {
    spaced.restart();
    joined.restart();
    spaced.add(gap);
    io::for_each_letter(text.content, [&](char32_t letter) {
      const int place = places.at(letter);
      spaced.add(place);
      if (place != gap) joined.add(place);
    });
    spaced.add(gap);
  }
  model->spaced = std::move(spaced).finish();
  model->joined = std::move(joined).finish();
  if (model->joined.empty()) fail(Status::bad_file, "{}: the text has fewer than {} letters", texts[0].name, order);
  return model;
}

}  // namespace libgpu::cipher
