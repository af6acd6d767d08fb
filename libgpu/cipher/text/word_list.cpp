#include "libgpu/cipher/text/word_list.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "libgpu/cipher/text/ivtff.hpp"
#include "libgpu/cipher/text/style.hpp"
#include "libgpu/cipher/text/word_table.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

/// Runs of symbols that are one.
class Glyphs {
 public:
  Glyphs(const std::string& list) {
    const std::string own = io::composed(list);
    for (const std::string_view glyph : split_at(own, ",")) {
      glyphs_.emplace(glyph);
      longest_ = std::max(longest_, glyph.size());
    }
  }

  /// From the left, with the longest glyph that fits at each place.
  [[nodiscard]] Symbols joined(const Symbols& word) const {
    Symbols result;
    for (std::size_t at = 0; at < word.size();) {
      result.push_back(word[at++]);
      std::string run = result.back();
      for (std::size_t end = at; end < word.size() && run.size() < longest_; ++end) {
        run += word[end];
        if (!glyphs_.contains(run)) continue;
        result.back() = run;
        at = end + 1;
      }
    }
    return result;
  }

 private:
  std::set<std::string> glyphs_;
  std::size_t longest_ = 0;
};

/// Words in the order of their first use, with their counts.
class Tally {
 public:
  Tally(bool merge_finals, const Glyphs& glyphs) : merge_finals_(merge_finals), glyphs_(glyphs) {}

  void add(Symbols word, double count) {
    static const std::map<std::string, std::string> hebrew_finals{
        {"ך", "כ"}, {"ם", "מ"}, {"ן", "נ"}, {"ף", "פ"}, {"ץ", "צ"}};
    for (std::string& symbol : word) {
      if (merge_finals_ && hebrew_finals.contains(symbol)) symbol = hebrew_finals.at(symbol);
    }
    const auto [entry, is_new] = places_.try_emplace(glyphs_.joined(word), entries_.size());
    if (is_new) entries_.emplace_back(&entry->first, 0);
    entries_[entry->second].second += count;
  }

  /// They live as long as the tally.
  std::vector<const Symbols*> commonest(Index limit) {
    std::ranges::stable_sort(entries_, std::greater(), &Entry::second);
    std::vector<const Symbols*> words(limit == 0 ? entries_.size() : std::min<std::size_t>(limit, entries_.size()));
    for (std::size_t i = 0; i < words.size(); ++i) words[i] = entries_[i].first;
    return words;
  }

 private:
  using Entry = std::pair<const Symbols*, double>;

  bool merge_finals_;
  const Glyphs& glyphs_;
  std::map<Symbols, std::size_t> places_;
  std::vector<Entry> entries_;
};

void tally_texts(const std::vector<CountedText>& entries, SymbolKind kind, Tally& tally) {
  require(kind != SymbolKind::tokens, "a word's symbols are letters or characters, not tokens");
  if (kind == SymbolKind::automatic) {
    // Commas and the like may stand between words in place of spaces.
    std::string sample;
    for (std::size_t i = 0; i < entries.size() && sample.size() < (1U << 17); ++i) sample += entries[i].text + '\n';
    std::ranges::replace_if(sample, [](char c) { return c == ',' || c == ';' || c == '.'; }, ' ');
    kind = is_prose(io::lines_of(sample)) ? SymbolKind::letters : SymbolKind::characters;
  }
  for (const auto& [text, count] : entries) {
    const std::string line = kind == SymbolKind::letters ? io::plain_letters(text) : text;
    for (const std::string_view word : split_at(line)) {
      const std::vector<std::string_view> symbols = io::graphemes_of(word);
      tally.add({symbols.begin(), symbols.end()}, count);
    }
  }
}

/// Beyond the largest alphabet, only symbols that few words have may be left out.
std::vector<std::string> alphabet_of(const std::string& name, const std::vector<const Symbols*>& words) {
  std::map<std::string, Index> counts;
  Index total = 0;
  for (const Symbols* word : words) {
    for (const std::string& symbol : *word) ++counts[symbol];
    total += std::ssize(*word);
  }
  std::vector<std::string> alphabet;
  alphabet.reserve(counts.size());
  for (const auto& [symbol, count] : counts) alphabet.push_back(symbol);
  std::ranges::stable_sort(alphabet, std::greater(), [&](const std::string& symbol) { return counts.at(symbol); });
  Index lost = 0;
  for (; std::ssize(alphabet) > largest_alphabet; alphabet.pop_back()) lost += counts.at(alphabet.back());
  if (200 * lost > total)
    fail(Status::bad_file, "{}: it has too many symbols, {}; an alphabet has at most {}, which --alphabet can name",
         name, counts.size(), largest_alphabet);
  std::ranges::sort(alphabet);
  return alphabet;
}

std::vector<std::string> given_alphabet(const std::string& letters, const Glyphs& glyphs) {
  const std::string own = io::composed(letters);
  std::vector<std::string> alphabet;
  const std::vector<std::string_view> graphemes = io::graphemes_of(own);
  for (const std::string& letter : glyphs.joined({graphemes.begin(), graphemes.end()})) {
    if (letter == " ") continue;
    require(std::ranges::count(alphabet, letter) == 0 && std::ssize(alphabet) < largest_alphabet,
            "the alphabet has {} twice, or more than {} letters", io::quoted(letter), largest_alphabet);
    alphabet.emplace_back(letter);
  }
  return alphabet;
}

}  // namespace

std::string WordList::written(const Spelling& word) const {
  std::string text;
  for (const char letter : word) text += alphabet[letter];
  return text;
}

LetterSet set_of(const Spelling& word) {
  LetterSet set = 0;
  for (const char letter : word) set |= LetterSet{1} << letter;
  return set;
}

WordList parse_words(const io::Text& text, const WordOptions& options) {
  require_host_memory(60.0 * static_cast<double>(text.content.size()), "reading " + text.name);
  WordList list{.name = text.name, .alphabet = {}, .words = {}, .warnings = {}};
  const Glyphs glyphs(options.glyphs);
  Tally tally(options.merge_finals, glyphs);
  if (is_ivtff(text)) {
    for (const std::vector<Symbols>& line :
         read_ivtff(text, options.transcriber, list.warnings, {options.section, options.currier_language})) {
      for (const Symbols& word : line) {
        if (std::ranges::count(word, illegible) == 0) tally.add(word, 1);
      }
    }
  } else {
    check_no_transcriber(text, options.transcriber);
    require(options.section.empty() && options.currier_language.empty(),
            "{}: only IVTFF has sections and Currier languages, and this is plain text", text.name);
    tally_texts(counted_texts({text.name, io::composed(text.content)}, options.column, list.warnings), options.kind,
                tally);
  }

  const std::vector<const Symbols*> words = tally.commonest(options.limit);
  list.alphabet = options.alphabet.empty() ? alphabet_of(text.name, words) : given_alphabet(options.alphabet, glyphs);
  std::map<std::string, char> places;
  for (const std::string& letter : list.alphabet) places.emplace(letter, places.size());
  for (const Symbols* word : words) {
    if (!std::ranges::all_of(*word, [&](const std::string& symbol) { return places.contains(symbol); })) continue;
    Spelling& spelling = list.words.emplace_back();
    for (const std::string& symbol : *word) spelling += places.at(symbol);
  }
  if (list.words.empty())
    fail(Status::bad_file, "{}: it is empty; there is no word in it{}", text.name,
         words.empty() ? "" : " that its alphabet spells");
  if (list.words.size() < words.size()) {
    list.warnings.push_back(fmt::format("{}: {} words were left out for a symbol beyond the {} of the alphabet",
                                        text.name, words.size() - list.words.size(), list.alphabet.size()));
  }
  return list;
}

}  // namespace libgpu::cipher
