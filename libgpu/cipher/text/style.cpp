#include "libgpu/cipher/text/style.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include "libgpu/core/arithmetic.hpp"
#include "libgpu/io/letters.hpp"

namespace libgpu::cipher {
namespace {

using Lines = std::vector<std::string_view>;

constexpr std::string_view between_numbers = ",;.-/|:?![]\"";
/// In no common language do words average so many letters.
constexpr Index longest_mean_word = 10;

bool is_numeric(std::string_view item) {
  return std::ranges::all_of(
      item, [](char c) { return (c >= '0' && c <= '9') || between_numbers.find(c) != std::string_view::npos; });
}

bool has_only_punctuation_of_ascii(std::string_view line) {
  return std::ranges::all_of(line, [](char c) {
    return static_cast<unsigned char>(c) >= 128 || std::string_view(" \t.,;:!?'\"-").find(c) != std::string_view::npos;
  });
}

/// Counts of the items between white space, in the first part of a text.
struct Census {
  explicit Census(const Lines& all) {
    constexpr Index most_items = 20'000;
    std::set<std::string_view> distinct;
    std::set<std::pair<std::string_view, std::string_view>> pairs;
    std::string_view before;
    for (const std::string_view line : all) {
      if (items > most_items) break;
      const Lines parts = split_at(line);
      lines += parts.empty() ? 0 : 1;
      for (const std::string_view item : parts) {
        add(item);
        pairs.emplace(std::exchange(before, item), item);
      }
      distinct.insert(parts.begin(), parts.end());
    }
    different = std::ssize(distinct);
    different_pairs = std::ssize(pairs);
  }

  void add(std::string_view item) {
    const Lines graphemes = io::graphemes_of(item);
    ++items;
    ++by_length[std::ssize(graphemes)];
    numeric += is_numeric(item) ? 1 : 0;
    with_digits += has_digit(item) ? 1 : 0;
    io::Category before = io::Category::space;
    for (std::size_t i = 0; i < graphemes.size(); ++i) {
      const io::Category category = io::category_of(graphemes[i]);
      const bool inside = i > 0 && i + 1 < graphemes.size() && io::is_letter(before) &&
                          io::is_letter(io::category_of(graphemes[i + 1]));
      const bool is_punctuation = graphemes[i] == "'" || graphemes[i] == "-" || graphemes[i] == "\u2019" ||
                                  graphemes[i] == "\u05be" || graphemes[i] == "\u2014";
      ++symbols;
      ascii += graphemes[i].size() == 1 ? 1 : 0;
      letters += io::is_letter(category) ? 1 : 0;
      oddities += (category == io::Category::upper && before == io::Category::lower) ||
                          (inside && !io::is_letter(category) && !is_punctuation)
                      ? 1
                      : 0;
      before = category;
    }
  }

  [[nodiscard]] Index most_of_one_length() const { return std::ranges::max(by_length | std::views::values); }
  [[nodiscard]] Index longest() const { return by_length.rbegin()->first; }
  /// Whether the items have one length, as blocks of five do, apart from the last of each paragraph.
  [[nodiscard]] bool is_in_blocks() const {
    return items >= 4 && most_of_one_length() >= items - std::max<Index>(1, items / 5);
  }
  /// Whether all items but a stray one or two are numbers. Morse counts too, though it has dots and dashes and no
  /// digit.
  [[nodiscard]] bool is_of_numbers() const { return 10 * numeric >= 9 * items && 3 * with_digits >= items; }
  /// A stray space in a long run of symbols does not count.
  [[nodiscard]] bool has_spaces() const { return items >= 2 * lines && symbols < longest_mean_word * items; }

  Index lines = 0;
  Index items = 0;
  Index different = 0;
  Index different_pairs = 0;  ///< Of an item and the next.
  Index numeric = 0;
  Index with_digits = 0;
  Index symbols = 0;
  Index ascii = 0;
  Index letters = 0;
  Index oddities = 0;  ///< Capitals and signs inside words, which prose lacks.
  std::map<Index, Index> by_length;
};

bool has_tokens(const Census& census) {
  if (census.is_of_numbers()) return true;
  const bool repeats = 3 * census.different <= census.items && census.different <= 400;
  return (census.longest() == 1 && census.items > 1) || (repeats && census.longest() <= 3) ||
         (repeats && census.different <= 64 && 2 * census.letters < census.symbols);
}

/// Digits alone, in a run or in blocks, are single symbols.
bool is_a_run_of_digits(const Lines& lines, const Census& census) {
  const auto has_separators = [](std::string_view line) {
    return line.find_first_of(between_numbers) != std::string_view::npos;
  };
  return census.numeric == census.items && std::ranges::none_of(lines, has_separators) &&
         (census.longest() > 9 || (census.is_in_blocks() && census.longest() >= 5));
}

/// How many digits of a run are one symbol, or 0 if groups do not come out even. Pairs are the rule, since ten symbols
/// cannot write a language. Triples show themselves by repeating more often in step than out of step.
int group_in(const Lines& lines) {
  std::string digits;
  for (const std::string_view line : lines)
    std::ranges::copy_if(line, std::back_inserter(digits), [](char c) { return c >= '0' && c <= '9'; });
  const auto repeats = [&](std::size_t size, std::size_t first) {
    std::map<std::string_view, double> counts;
    double total = 1;
    for (std::size_t at = first; at + size <= digits.size(); at += size)
      total += counts[std::string_view(digits).substr(at, size)]++;
    return total;
  };
  const auto contrast = [&](std::size_t size) {
    return digits.size() % size == 0 ? repeats(size, 0) / repeats(size, 1) : 0;
  };
  constexpr std::size_t fewest_digits = 30;
  if (digits.size() < fewest_digits) return 0;
  if (contrast(3) > std::max(contrast(2), 1.5)) return 3;
  return digits.size() % 2 == 0 ? 2 : 0;
}

/// Whether the items are signs of several letters, such as a transcription's names for glyphs. Words are of far more
/// kinds, and where a refrain makes them few, each is followed by the same.
bool has_named_signs(const Census& census) {
  constexpr Index most_kinds = 200;
  return census.different <= most_kinds && 4 * census.different <= census.items &&
         census.different_pairs >= 5 * census.different / 2;
}

/// Single characters between spaces, of which a space or two has been lost.
bool is_spaced_out(const Census& census) {
  const Index single = census.by_length.contains(1) ? census.by_length.at(1) : 0;
  return !census.is_of_numbers() && 50 * (census.items - single) <= census.items && census.longest() <= 3;
}

}  // namespace

Style style_of(const Lines& lines, SymbolKind kind) {
  const Census census(lines);
  Style style{.kind = kind};
  if (census.items == 0) return {.kind = SymbolKind::characters};
  if (kind == SymbolKind::automatic && is_a_run_of_digits(lines, census)) style.group = group_in(lines);
  if (style.group > 0) {
    style.kind = SymbolKind::tokens;
    style.numbers = true;
    style.has_gaps = census.items >= 2 * census.lines && !census.is_in_blocks() &&
                     std::ranges::all_of(census.by_length | std::views::keys,
                                         [&](Index length) { return length % style.group == 0; });
    return style;
  }
  if (kind == SymbolKind::automatic) {
    // With spaces, punctuation is mostly at the edges of words. Without, every sign looks the same, and they must be
    // few.
    const bool prose = is_prose(lines) &&
                       ((census.has_spaces() && !census.is_in_blocks()) || 100 * census.letters >= 96 * census.symbols);
    style.kind = (has_tokens(census) || has_named_signs(census)) && !is_a_run_of_digits(lines, census)
                     ? SymbolKind::tokens
                     : (prose ? SymbolKind::letters : SymbolKind::characters);
  }
  if (style.kind != SymbolKind::tokens) {
    // A list of words has one on each line, and no two lines of a wrapped text differ much.
    const bool is_a_list = census.symbols < longest_mean_word * census.items && 2 * census.items < 3 * census.lines &&
                           2 * census.most_of_one_length() < census.items;
    style.has_gaps = (census.has_spaces() || is_a_list) && !census.is_in_blocks();
    style.is_punctuated = kind == SymbolKind::automatic && style.has_gaps && 5 * census.ascii < census.symbols &&
                          std::ranges::all_of(lines, has_only_punctuation_of_ascii);
    return style;
  }
  style.numbers = census.is_of_numbers();
  style.single = kind == SymbolKind::automatic && is_spaced_out(census);
  Index marks = 0;
  Index signs = 0;
  Index compounds = 0;
  for (const std::string_view line : lines) {
    for (const std::string_view item : split_at(line)) {
      marks +=
          item == "/" || item == "|" || (style.numbers && item.find_first_of("/|") != std::string_view::npos) ? 1 : 0;
      signs += item.size() == 1 && !io::is_letter(io::category_of(item)) && !has_digit(item) ? 1 : 0;
      compounds += split_at(item, "-.").size() > 1 ? 1 : 0;
    }
  }
  style.joined = style.numbers && 2 * compounds > census.items && census.has_spaces();
  // Among single characters a slash may be a symbol, unless it is the only sign and as common as a space.
  const bool stands_out =
      style.numbers || (census.longest() > 1 && !style.single) || (signs == marks && 10 * marks >= census.items);
  style.has_gaps = style.joined || (marks > 0 && stands_out);
  return style;
}

bool is_prose(const std::vector<std::string_view>& lines) {
  const Census census(lines);
  return 25 * census.oddities < census.symbols && 10 * census.letters >= 7 * census.symbols;
}

std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
  Lines items;
  bool open = false;
  for (const std::string_view grapheme : io::graphemes_of(text)) {
    const bool separates = io::category_of(grapheme) == io::Category::space ||
                           (grapheme.size() == 1 && separators.find(grapheme[0]) != std::string_view::npos);
    if (!separates && !open) items.push_back(grapheme);
    if (!separates) items.back() = {items.back().begin(), grapheme.end()};
    open = !separates;
  }
  return items;
}

std::vector<std::string_view> Style::words_of(std::string_view line) const {
  if (joined) return split_at(line, "/|");
  Lines words;
  while (!line.empty()) {
    const std::size_t end = has_gaps ? std::min(line.find_first_of("/|"), line.size()) : line.size();
    if (!tokens_of(line.substr(0, end)).empty()) words.push_back(line.substr(0, end));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return words;
}

std::vector<std::string_view> Style::tokens_of(std::string_view word) const {
  if (!single) return split_at(word, numbers ? between_numbers : "");
  Lines tokens = io::graphemes_of(word);
  std::erase_if(tokens, [](std::string_view each) { return io::category_of(each) == io::Category::space; });
  return tokens;
}

}  // namespace libgpu::cipher
