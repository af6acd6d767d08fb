#include "libgpu/cipher/text/remarks.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "libgpu/cipher/kernels/annealing.hpp"
#include "libgpu/cipher/model/built_in.hpp"
#include "libgpu/cipher/text/style.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

using Lines = std::vector<std::string_view>;

constexpr Index most_title_lines = 3;
/// Only the start of a long text is surveyed.
constexpr Index most_surveyed = 20'000;
constexpr Index longest_title_word = 20;
// Log-likelihood ratios, in nats, of a remark against a line of the cipher.
constexpr double surely_a_remark = 6;
constexpr double surely_cipher = -10;
constexpr double worth_of_full_width = 10;
constexpr double worth_of_usual_spaces = 4;
constexpr double worth_of_another_case = 6;

bool is_marked(std::string_view line) {
  return line.substr(std::min(line.find_first_not_of(" \t"), line.size())).starts_with('#');
}

/// Cuts off the numbers that count the lines or letters of a text with no other digit. Returns whether it had them.
bool drop_line_numbers(Lines& lines) {
  Lines bare = lines;
  std::vector<Index> numbers;
  bool has_title = false;
  for (std::string_view& line : bare) {
    const std::size_t start = line.find_first_not_of(" \t");
    if (start == std::string_view::npos || is_marked(line)) continue;
    unsigned number = 0;
    const auto [end, error] = std::from_chars(line.data() + start, line.data() + line.size(), number);
    if (error != std::errc()) {
      if (!numbers.empty() || std::exchange(has_title, true)) return false;
      continue;
    }
    line.remove_prefix(end - line.data());
    if (line.find_first_of(".:)") == 0) line.remove_prefix(1);
    if (line.find_first_of(" \t") != 0 || has_digit(line)) return false;
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    numbers.push_back(number);
  }
  const auto is_uneven = [&](Index a, Index b) { return b <= a || b - a != numbers[1] - numbers[0]; };
  if (numbers.size() < 3 || std::ranges::adjacent_find(numbers, is_uneven) != numbers.end()) return false;
  lines = std::move(bare);
  return true;
}

/// Whether three letters stand in a row.
bool has_word(std::string_view line) {
  const Lines graphemes = io::graphemes_of(line);
  const auto is_letter = [](std::string_view each, bool /*wanted*/) { return io::is_letter(io::category_of(each)); };
  return !std::ranges::search_n(graphemes, 3, true, is_letter).empty();
}

/// The graphemes that are not white space.
Lines signs_of(std::string_view line) { return Style{.single = true}.tokens_of(line); }

bool has_category(std::string_view line, io::Category category) {
  return std::ranges::count(io::graphemes_of(line), category, io::category_of) > 0;
}

/// The log-likelihood ratio of English trigrams against random letters with the frequencies of `sample`, in nats.
double likeness_to_english(std::string_view text, std::string_view sample) {
  const auto table = shared_model(Language::english).table({.order = 3, .with_gaps = false, .rotated = false}, 1);
  const std::string known = io::plain_letters(sample);
  std::array<double, 26> counts{};
  counts.fill(1);
  for (const char letter : known) {
    if (letter >= 'a' && letter <= 'z') ++counts.at(letter - 'a');
  }
  const double total = std::reduce(counts.begin(), counts.end());
  double ratio = 0;
  Index gram = 0;
  Index letters = 0;
  io::for_each_letter(text, [&](char32_t letter) {
    if (letter < 'a' || letter > 'z') return;
    gram = ((gram * table->radix) + (letter - 'a')) % table->size;
    if (++letters >= table->order)
      ratio += std::log(total / counts.at(letter - 'a')) - (static_cast<double>(table->costs[gram]) / cost_per_nat);
  });
  return ratio;
}

enum class Verdict : std::uint8_t { cipher, remark, unclear };

/// The lines that are surely the cipher's, to compare others with.
class Body {
 public:
  Body(const Lines& lines, SymbolKind kind) : style_(style_of(lines, kind)) {
    Index items = 0;
    for (const std::string_view line : lines) {
      if (total_ > most_surveyed) break;
      const Lines symbols = symbols_of(line);
      for (const std::string_view symbol : symbols) ++counts_[spelling_of(symbol)];
      total_ += std::ssize(symbols);
      widths_.push_back(std::ssize(symbols));
      items += std::ssize(split_at(line));
      sample_ += line;
    }
    items_in_a_line_ = ceil_div(items, std::ssize(widths_));
    if (widths_.size() > 1) widths_.pop_back();  // The last line is short.
  }

  [[nodiscard]] const Style& style() const { return style_; }

  /// Of a line above or below the body.
  [[nodiscard]] Verdict judge(std::string_view line) const {
    const Lines items = split_at(line);
    const Lines symbols = symbols_of(line);
    if (io::plain_letters(line).empty()) return Verdict::cipher;
    if (style_.numbers) return has_word(line) && is_mostly_letters(line) ? Verdict::remark : Verdict::cipher;
    if (style_.kind != SymbolKind::tokens && style_.has_gaps) return Verdict::cipher;
    const auto [narrowest, widest] = std::ranges::minmax(widths_);
    // A stray space may have been added to the line, or have replaced a symbol.
    const bool has_full_width = std::ssize(symbols) >= narrowest - 1 && std::ssize(symbols) <= widest + 1;
    const bool has_usual_spaces = std::ssize(items) == items_in_a_line_;
    double ratio = foreignness_of(symbols);
    if (has_full_width && has_usual_spaces && ratio < worth_of_full_width) return Verdict::cipher;

    if (likeness_to_english(sample_, sample_) < 0) ratio += likeness_to_english(line, sample_);
    for (const io::Category letter_case : {io::Category::upper, io::Category::lower})
      ratio += has_category(line, letter_case) && !has_category(sample_, letter_case) ? worth_of_another_case : 0;
    const double shape = has_full_width ? worth_of_full_width : (has_usual_spaces ? worth_of_usual_spaces : 0);
    if (ratio - shape > surely_a_remark) return Verdict::remark;
    const bool has_a_run = std::ranges::any_of(
        items, [](std::string_view item) { return std::ssize(signs_of(item)) > longest_title_word; });
    const bool is_spaced_alike = items.size() == 1 || items_in_a_line_ > 1;
    return ratio < surely_cipher || has_full_width || has_a_run || is_spaced_alike || !is_mostly_letters(line) ||
                   !has_word(line)
               ? Verdict::cipher
               : Verdict::unclear;
  }

  /// Whether a line that starts with # is a comment. Otherwise the # is a symbol or punctuation.
  [[nodiscard]] bool is_comment(std::string_view line) const {
    const Lines items = split_at(line);
    const bool stands_alone = items[0].find_first_not_of('#') == std::string_view::npos;
    if (style_.numbers) return stands_alone || has_word(line);
    if (stands_alone && style_.kind == SymbolKind::letters) return true;
    if (style_.kind != SymbolKind::tokens && style_.has_gaps) {
      return stands_alone ? !counts_.contains("#") || is_prose({line.substr(line.find('#') + 1)})
                          : likeness_to_english(line, sample_) > 0 && foreignness_of(symbols_of(line)) > 0;
    }
    const Verdict verdict = judge(line.substr(line.find('#') + 1));
    if (verdict != Verdict::cipher || !stands_alone) return verdict != Verdict::cipher;
    // "# 1969" has no word, and is still a comment above a cipher that lacks those symbols.
    return foreignness_of(symbols_of(line.substr(line.find('#') + 1))) > surely_a_remark;
  }

 private:
  static bool is_mostly_letters(std::string_view line) {
    const Lines signs = signs_of(line);
    const auto is_letter = [](std::string_view each) { return io::is_letter(io::category_of(each)); };
    return 2 * std::ranges::count_if(signs, is_letter) > std::ssize(signs);
  }

  [[nodiscard]] Lines symbols_of(std::string_view line) const {
    return style_.kind == SymbolKind::tokens ? style_.tokens_of(line) : signs_of(line);
  }

  [[nodiscard]] std::string spelling_of(std::string_view symbol) const {
    return style_.kind == SymbolKind::letters ? io::to_lower(symbol) : std::string(symbol);
  }

  /// The surprise, in nats, at the symbols that the body lacks. Their chance is Good and Turing's estimate.
  [[nodiscard]] double foreignness_of(const Lines& symbols) const {
    const auto singletons = static_cast<double>(std::ranges::count(counts_ | std::views::values, 1));
    const double expected = static_cast<double>(symbols.size()) * (singletons + 1) / static_cast<double>(total_ + 1);
    const auto found = static_cast<double>(
        std::ranges::count_if(symbols, [&](std::string_view each) { return !counts_.contains(spelling_of(each)); }));
    return found > expected ? (found * std::log(found / expected)) - found + expected : 0;
  }

  Style style_;
  std::map<std::string, Index> counts_;
  Index total_ = 0;
  std::vector<Index> widths_;
  Index items_in_a_line_ = 0;
  std::string sample_;
};

/// How many of the first and of the last lines could be remarks. Most of the text must be left as the body.
std::pair<Index, Index> margins_of(const Lines& lines, Index most_above) {
  Index size = 0;
  for (const std::string_view line : lines) size += std::ssize(line);
  Index spare = 2 * size / 5;
  const auto take = [&](std::string_view line) {
    const bool fits = std::ssize(line) <= spare;
    spare -= fits ? std::ssize(line) : 0;
    return fits;
  };
  Index above = most_above > 0 && take(lines[0]) ? 1 : 0;
  const Index below = take(lines.back()) ? 1 : 0;
  while (above > 0 && above < most_above && take(lines[above])) ++above;
  return {above, below};
}

/// Drops lines, and warns of the first of each kind.
class Dropper {
 public:
  Dropper(const std::string& name, Lines& lines, std::vector<std::string>& warnings)
      : name_(name), lines_(lines), warnings_(warnings), dropped_(lines.size()) {}

  [[nodiscard]] std::string place_of(Index line) const {
    return fmt::format("{}:{}: {}", name_, line + 1, io::quoted(lines_[line]));
  }
  [[nodiscard]] bool has_dropped(Index line) const { return dropped_[line]; }
  void drop(Index line, const std::string& kind) {
    dropped_[line] = true;
    if (counts_[kind]++ == 0) warnings_.push_back(fmt::format("{} was skipped as {}", place_of(line), kind));
  }
  void finish() {
    Lines kept;
    for (Index line = 0; line < std::ssize(lines_); ++line) {
      if (!has_dropped(line)) kept.push_back(lines_[line]);
    }
    lines_ = std::move(kept);
  }

 private:
  const std::string& name_;
  Lines& lines_;
  std::vector<std::string>& warnings_;
  std::vector<bool> dropped_;
  std::map<std::string, Index> counts_;
};

constexpr const char* title = "a title";
constexpr const char* closing_remark = "a closing remark";
constexpr const char* comment = "a comment, as are any more like it";

/// What stands before the line's first colon, in small letters; or nothing.
std::string label_of(std::string_view line) {
  const std::size_t colon = line.find(':');
  return colon == std::string_view::npos ? "" : io::plain_letters(line.substr(0, colon));
}

/// Whether the line is a clue, or nothing but the name of a newspaper's puzzle.
bool is_a_clue(std::string_view line) {
  constexpr std::array puzzles{"cryptoquote", "cryptoquip", "cryptogram", "ciphertext", "celebrity cipher"};
  if (std::ranges::count(puzzles, io::plain_letters(line)) > 0) return true;
  constexpr std::array labels{"clue",        "clues", "hint",  "hints",  "todays clue",
                              "todays hint", "note",  "title", "source", "author"};
  return std::ranges::count(labels, label_of(line)) > 0;
}

/// Cuts a label such as "Ciphertext:" off the line. Returns whether it had one.
bool drop_label(std::string_view& line) {
  constexpr std::array labels{"cipher",  "ciphertext", "cipher text",   "cryptogram",
                              "message", "encrypted",  "encrypted text"};
  if (std::ranges::count(labels, label_of(line)) == 0) return false;
  line.remove_prefix(std::min(line.find_first_not_of(" \t", line.find(':') + 1), line.size()));
  return true;
}

/// Drops clear text from the start and the end of `places`, which are lines, if what is left is surely not clear.
/// Around a cipher with words that is any line. A transposition without words may have a line in clear, so around one
/// it is only a paragraph with spaces.
void drop_clear_text(const Lines& lines, std::vector<Index>& places, bool above, Dropper& dropper) {
  const auto text_of = [&](auto some) {
    std::string text;
    for (const Index line : some) {
      if (std::ssize(text) < most_surveyed) text.append(lines[line].substr(0, most_surveyed)).append("\n");
    }
    return text;
  };
  for (const bool at_the_start : {false, true}) {
    while (places.size() > 1 && (above || !at_the_start)) {
      const std::span all(places);
      const auto ends = [&](std::size_t count) { return at_the_start ? all.first(count) : all.last(count); };
      const auto rest = [&](std::size_t count) {
        return at_the_start ? all.subspan(count) : all.first(all.size() - count);
      };
      const auto is_clear = [&](std::size_t count, bool needs_words) {
        const std::string own = text_of(ends(count));
        const std::string body = text_of(rest(count));
        if (!is_prose(io::lines_of(own)) || std::ssize(split_at(own)) < (needs_words ? 1 : 2 * std::ssize(ends(count))))
          return false;
        if (likeness_to_english(own, body) < surely_a_remark || likeness_to_english(body, body) > surely_cipher)
          return false;
        const bool hides = std::ranges::any_of(
            ends(count), [&](Index line) { return likeness_to_english(lines[line], body) < 2 * surely_cipher; });
        const Style style = style_of(io::lines_of(body), SymbolKind::automatic);
        return !hides && (!needs_words || (style.has_gaps && style.kind != SymbolKind::tokens));
      };
      std::size_t paragraph = 1;
      while (paragraph < all.size() &&
             ends(paragraph + 1).back() - ends(paragraph + 1).front() == static_cast<Index>(paragraph))
        ++paragraph;
      std::size_t count = is_a_clue(lines[ends(1)[0]]) || is_clear(1, true) ? 1 : 0;
      if (paragraph > 1 && paragraph < all.size() && is_clear(paragraph, false)) count = paragraph;
      if (count == 0) break;
      for (const Index line : ends(count)) dropper.drop(line, at_the_start ? title : closing_remark);
      places = std::vector(rest(count).begin(), rest(count).end());
    }
  }
}

/// Among numbers, a line of words is a comment. A word beside numbers could be a symbol, or make its line a remark.
void check_among_numbers(const Lines& lines, Index line, SymbolKind given, Dropper& dropper) {
  if (!has_word(lines[line])) return;
  if (!has_digit(lines[line])) return dropper.drop(line, comment);
  if (given != SymbolKind::automatic) return;
  fail(Status::bad_file,
       "{} has a word among the numbers; start the line with # if it is a remark, or give --symbols tokens if the word "
       "is a symbol",
       dropper.place_of(line));
}

}  // namespace

void drop_remarks(const std::string& name, Lines& lines, const TextOptions& options,
                  std::vector<std::string>& warnings) {
  if (drop_line_numbers(lines)) warnings.push_back(name + ": the numbers that start its lines were skipped");
  if (std::ranges::any_of(lines, drop_label)) warnings.push_back(name + ": the label before the cipher was skipped");
  Dropper dropper(name, lines, warnings);
  std::vector<Index> marked;
  std::vector<Index> places;
  for (Index line = 0, titles = 0; line < std::ssize(lines); ++line) {
    if (split_at(lines[line]).empty()) continue;
    if (is_fence(lines[line])) {
      dropper.drop(line, comment);
    } else if (is_marked(lines[line])) {
      marked.push_back(line);
    } else if (titles++ < options.title_lines.value_or(0)) {
      dropper.drop(line, title);
    } else {
      places.push_back(line);
    }
  }
  if (places.empty()) return dropper.finish();
  drop_clear_text(lines, places, !options.title_lines, dropper);
  Lines plain;
  for (const Index line : places) plain.push_back(lines[line]);

  const auto [above, below] = margins_of(plain, options.title_lines ? 0 : most_title_lines);
  const Body body(Lines(plain.begin() + above, plain.end() - below), options.kind);
  for (Index at = 0; at < above; ++at) {
    const Verdict verdict = body.judge(plain[at]);
    if (verdict == Verdict::cipher) break;
    if (verdict == Verdict::unclear) {
      fail(Status::bad_file,
           "{} could be a title or a part of the cipher; give --title-lines {} to skip it, or {} to keep it",
           dropper.place_of(places[at]), at + 1, at);
    }
    dropper.drop(places[at], title);
  }
  if (below > 0 && body.judge(plain.back()) == Verdict::remark) dropper.drop(places.back(), closing_remark);
  for (const Index line : marked) {
    if (body.is_comment(lines[line])) dropper.drop(line, comment);
  }
  for (const Index line : places) {
    if (body.style().numbers && !dropper.has_dropped(line)) check_among_numbers(lines, line, options.kind, dropper);
  }
  dropper.finish();
}

}  // namespace libgpu::cipher
