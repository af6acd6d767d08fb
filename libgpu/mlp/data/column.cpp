#include "libgpu/mlp/data/column.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "libgpu/io/amounts.hpp"
#include "libgpu/io/header.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/text.hpp"

namespace libgpu::mlp {
namespace {

/// An integer that prints back as this text, and that float64 holds.
std::optional<Index> plain_integer(std::string_view text) {
  constexpr std::size_t most_digits = 15;
  Index value = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool plain = error == std::errc() && stop == text.data() + text.size() && text.size() <= most_digits &&
                     (text.size() == 1 || text[value < 0 ? 1 : 0] != '0') && (value != 0 || text.size() == 1);
  return plain ? std::optional(value) : std::nullopt;
}

bool is_whole(double value) { return std::isnan(value) || io::as_integer(value); }

/// Whether the digits after the points count up as the numbers of sections do: through 9 to 10 and a little beyond. The
/// decimals of a measurement also start with 0, or reach towards 99.
bool are_counters(const std::set<std::string_view>& suffixes) {
  constexpr Index bound = 50;
  Index highest = 0;
  Index single_digits = 0;
  for (const std::string_view suffix : suffixes) {
    const Index value = plain_integer(suffix).value_or(bound);
    highest = std::max(highest, value);
    single_digits += value >= 1 && value <= 9 ? 1 : 0;
  }
  return highest < bound && single_digits == 9 && 3 * std::ssize(suffixes) > 2 * highest;
}

}  // namespace

bool marks_a_gap(std::string_view text) {
  constexpr std::array<std::string_view, 16> marks{"na",   "n/a",  "n.a", "#n/a", "<na>", "nan", "-nan",   "nat",
                                                   "null", "none", "\\n", "?",    "-",    "--",  "\u2013", "\u2014"};
  return text == "." || (text.size() <= 4 && std::ranges::count(marks, io::fold(text)) > 0);
}

bool is_zero_padded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::string loose_name(std::string_view name) {
  const std::size_t start = name.find_first_not_of("#%/ ");
  return io::fold(name.substr(start == std::string_view::npos ? 0 : start));
}

bool names_labels(std::string_view name) {
  constexpr std::array<std::string_view, 11> names{"label",   "labels",      "target",     "targets",
                                                   "class",   "classes",     "classlabel", "classname",
                                                   "classid", "targetclass", "targetlabel"};
  std::string plain = io::fold(name);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '.'; });
  // A name such as "# classes" means a count, but NumPy writes "# label" above a first column.
  return std::ranges::count(names, plain) > 0 ||
         (plain.starts_with('#') && !plain.ends_with('s') && std::ranges::count(names, plain.substr(1)) > 0);
}

Column::Column(std::vector<double> values) : numbers(std::move(values)) {
  cells_.reserve(numbers.size());
  for (const double value : numbers) cells_.push_back(std::isnan(value) ? Cell::empty : Cell::number);
}

void Column::add(std::string_view text, bool quoted) {
  // The spellings that spreadsheets and pandas use for a missing value are never class names.
  if (text.empty() || text == "#N/A" || text == "<NA>") {
    cells_.push_back(Cell::empty);
    numbers.push_back(NAN);
  } else if (const auto integer = plain_integer(text)) {
    note_unit("", static_cast<double>(*integer));
    cells_.push_back(Cell::number);
    numbers.push_back(static_cast<double>(*integer));
  } else {
    ends_.resize(numbers.size(), text_.size());
    ends_.push_back((text_ += text).size());
    add_number_or_word(text, quoted);
  }
}

void Column::add_number_or_word(std::string_view text, bool quoted) {
  const std::optional<io::Amount> amount = io::parse_amount(text);
  const double value = amount ? amount->by_point.value_or(amount->by_comma.value_or(NAN)) : NAN;
  if (std::abs(value) <= std::numeric_limits<float>::max()) {
    shows_point = shows_point || !amount->by_comma;
    shows_comma = shows_comma || !amount->by_point;
    has_commas = has_commas || text.find(',') != std::string_view::npos;
    if (amount->by_comma.value_or(value) != value) ambiguous.emplace_back(size(), *amount->by_comma);
    note_unit(amount->unit, value);
    cells_.push_back(Cell::number);
    numbers.push_back(value);
    return;
  }
  const bool is_mark = marks_a_gap(text);
  if (text == "NA" && !quoted) bare_na_.push_back(size());
  if (!is_mark) (quoted ? has_quoted_words_ : has_bare_words_) = true;
  cells_.push_back(is_mark ? Cell::gap_mark : Cell::word);
  numbers.push_back(NAN);
}

/// An amount without a currency sign takes that of the others, but 12 among percentages could be 12% or 1,200%.
void Column::note_unit(std::string_view its_unit, double value) {
  if (its_unit.empty() && value != 0 && first_without_unit_ < 0) first_without_unit_ = size();
  if (its_unit.empty()) return;
  if (unit.empty()) unit = its_unit;
  if (unit != its_unit && row_of_another_unit < 0) row_of_another_unit = size();
}

void Column::finish(Decimal decimal) {
  // R quotes every word, and leaves the NA of a missing one bare.
  if (has_quoted_words_ && !has_bare_words_) {
    for (const Index row : bare_na_) cells_[row] = Cell::empty;
  }
  bare_na_ = {};
  if (count(Cell::word) > 0 || count(Cell::number) == 0) std::ranges::replace(cells_, Cell::gap_mark, Cell::word);
  if (unit == "%" && row_of_another_unit < 0) row_of_another_unit = first_without_unit_;
  needed_the_given_mark = decimal != Decimal::unknown && !ambiguous.empty() && !shows_point && !shows_comma;
  if (decimal == Decimal::unknown && shows_point != shows_comma)
    decimal = shows_point ? Decimal::point : Decimal::comma;
  whole_numbers_only_ = unit.empty() && count(Cell::word) == 0 && std::ranges::all_of(numbers, is_whole);
  if (decimal != Decimal::unknown) settle(decimal);
}

void Column::settle(Decimal decimal) {
  mark = decimal;
  for (const auto& [row, by_comma] : std::exchange(ambiguous, {})) {
    if (decimal == Decimal::comma) numbers[row] = by_comma;
    whole_numbers_only_ = whole_numbers_only_ && is_whole(numbers[row]);
  }
}

Column Column::without(std::span<const Index> rows) const {
  Column rest;
  for (Index row = 0; row < size(); ++row) {
    if (!std::ranges::binary_search(rows, row)) rest.add(key(row));
  }
  rest.finish();
  return rest;
}

Index Column::count(Cell kind) const { return std::ranges::count(cells_, kind); }

std::string_view Column::typed(Index row) const {
  if (row >= std::ssize(ends_)) return {};
  const std::size_t start = row == 0 ? 0 : ends_[row - 1];
  return std::string_view(text_).substr(start, ends_[row] - start);
}

std::string Column::key(Index row) const {
  if (cells_[row] == Cell::empty) return {};
  const std::string_view text = typed(row);
  const bool is_respelt =
      whole_numbers_only_ && cells_[row] == Cell::number && text.find_first_of(".,+") != std::string_view::npos;
  if (!text.empty() && !is_respelt) return std::string(text);
  const auto whole = io::as_integer(numbers[row]);
  return whole ? std::to_string(*whole) : fmt::format("{}", numbers[row]);
}

std::string Column::text(Index row) const { return typed(row).empty() ? key(row) : std::string(typed(row)); }

std::map<std::string, Index> Column::tally(std::span<const Index> rows) const {
  std::unordered_map<std::string, Index> counts;
  for (const Index row : rows) {
    if (!is_missing(row)) ++counts[key(row)];
  }
  // Two encodings of the same accents are one word. A word that has only one keeps it.
  std::map<std::string, Index> merged;
  for (const auto& [word, count] : counts) {
    const auto twin = io::is_ascii(word) ? counts.end() : counts.find(io::composed(word));
    merged[twin == counts.end() ? word : twin->first] += count;
  }
  return merged;
}

bool Column::numbers_its_rows(bool among_capitals) const {
  constexpr Index fewest = 8;
  if (holds_times || !unit.empty() || !io::may_number_rows(numbers)) return false;
  const std::string heading = io::fold(name);
  const bool counts_rows =
      std::ranges::none_of(numbers, [&](double value) { return value > static_cast<double>(size()); });
  // A table without a header has empty headings too.
  if (is_index || (!heading.empty() && io::heads_an_index(heading))) return size() >= fewest || counts_rows;
  if (std::ssize(std::unordered_set(numbers.begin(), numbers.end())) < size()) return false;
  // R calls the index X when it reads one back, and X.1 the next time.
  const bool is_from_r = name == "X" || (name.starts_with("X.") && plain_integer(std::string_view(name).substr(2)));
  if (is_from_r && !among_capitals) return size() >= fewest || counts_rows;
  if (size() < fewest) return false;
  // Under another heading, such as day or x, consecutive numbers are data.
  constexpr std::array endings{"id",  "index", "idx",      "no",  "nr",          "num",    "number", "key",  "#",
                               "row", "rows",  "rownames", "obs", "observation", "record", "sample", "case", "subject"};
  const bool names_rows = heading.empty() || is_from_r || heading.starts_with("id") || heading.starts_with("unnamed") ||
                          std::ranges::any_of(endings, [&](const char* ending) { return heading.ends_with(ending); });
  return heading == "id" || (names_rows && counts_rows);
}

bool Column::holds_dotted_codes() const {
  constexpr std::size_t few = 12;
  constexpr std::size_t most = 2000;
  std::unordered_map<std::string_view, Index> counts;
  for (Index row = 0; row < size(); ++row) {
    if (is_missing(row) || typed(row).empty()) continue;
    if (cells_[row] != Cell::number || typed(row).find_first_not_of("0123456789.,") != std::string_view::npos)
      return false;
    ++counts[typed(row)];
    if (counts.size() > most) return false;
  }
  bool has_twins = false;
  bool has_common_twins = false;  // Neither spelling is a slip of the hand.
  std::set<std::string_view> suffixes;
  for (const auto& [text, count] : counts) {
    const std::size_t point = text.find_last_of(".,");
    if (point == std::string_view::npos) continue;
    suffixes.insert(text.substr(point + 1));
    if (!text.ends_with('0') || text.find_last_not_of('0') == point) continue;
    const auto twin = counts.find(text.substr(0, text.find_last_not_of('0') + 1));
    if (twin == counts.end()) continue;
    const auto [rarer, commoner] = std::minmax(count, twin->second);
    has_twins = true;
    has_common_twins = has_common_twins || (rarer > 1 && 5 * rarer >= commoner);
  }
  if (counts.size() <= few && has_twins && size() >= 2 * std::ssize(counts)) return true;
  return has_common_twins && are_counters(suffixes);
}

bool Column::holds_codes() const {
  if (ends_.empty()) return false;
  if (!whole_numbers_only_) return holds_dotted_codes();
  std::unordered_map<double, std::size_t> lengths;
  for (Index row = 0; row < size(); ++row) {
    if (is_zero_padded(typed(row))) lengths.emplace(numbers[row], typed(row).size());
  }
  for (Index row = 0; row < size() && !lengths.empty(); ++row) {
    const auto padded = lengths.find(numbers[row]);
    if (padded != lengths.end() && padded->second != typed(row).size()) return true;
  }
  return false;
}

}  // namespace libgpu::mlp
