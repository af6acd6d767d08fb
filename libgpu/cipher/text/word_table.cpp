#include "libgpu/cipher/text/word_table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <span>

#include "libgpu/cipher/text/style.hpp"
#include "libgpu/core/fail.hpp"
#include "libgpu/io/json.hpp"
#include "libgpu/io/letters.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/records.hpp"

namespace libgpu::cipher {
namespace {

using Row = std::vector<std::string_view>;

/// A table of more columns than this, with no header and no count, is a list that was wrapped.
constexpr Index most_plain_columns = 4;
/// Fewer rows than this show no pattern.
constexpr Index telling_rows = 8;

/// Without a percent sign, and with full-width digits made plain.
std::string plain_number(std::string_view cell) { return io::fold(cell.substr(0, cell.find_last_not_of("% ") + 1)); }

/// "nan" and "infinity" are words.
bool is_count(std::string_view cell) {
  if (!has_digit(cell) && io::is_ascii(cell)) return false;
  const std::string number = plain_number(cell);
  return has_digit(number) && io::is_number(number);
}

bool is_among(std::string_view heading, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, io::fold(heading.substr(heading.starts_with('#') ? 1 : 0))) > 0;
}
bool names_words(std::string_view cell) {
  return is_among(cell, {"word", "words", "form", "wordform", "token", "term", "spelling"});
}
bool names_counts(std::string_view cell) {
  return is_among(cell, {"count", "counts", "freq", "frequency", "occurrences", "n", "total"});
}

bool is_comment(std::string_view line) {
  return line.starts_with("# ") || line.starts_with("##") || line == "#" || is_fence(line);
}

bool is_spaced(const Row& row) {
  return row.size() > 1 &&
         std::string_view(row[0].end(), row[1].begin()).find_first_not_of(' ') == std::string_view::npos;
}

std::string heading_warning(const std::string& name, std::string_view first_line, Index lines) {
  return fmt::format("{}: {} was skipped as a heading{}", name, io::quoted(first_line),
                     lines > 1 ? fmt::format(" of {} lines", lines) : "");
}

/// Rejoins counts such as 4,195 that the separator has cut. That shows in rows of different widths, in which every
/// number that follows another has three digits.
void join_thousands(std::vector<Row>& rows) {
  const auto are_counts = [](std::string_view a, std::string_view b) { return is_count(a) && is_count(b); };
  const auto is_no_group = [&](std::string_view a, std::string_view b) {
    return are_counts(a, b) &&
           !(b.size() == 3 && b.data() == a.data() + a.size() + 1 && io::parse_number({a.begin(), b.end()}));
  };
  const auto has = [](const auto& pair) {
    return [&pair](const Row& row) { return std::ranges::adjacent_find(row, pair) != row.end(); };
  };
  const auto has_one_count = [](const Row& row) { return std::ranges::count_if(row, is_count) == 1; };
  if (std::ranges::any_of(rows, has(is_no_group)) || std::ranges::none_of(rows, has_one_count)) return;
  for (Row& row : rows) {
    for (auto at = row.begin(); (at = std::adjacent_find(at, row.end(), are_counts)) != row.end();) {
      *at = {at->begin(), at[1].end()};
      row.erase(at + 1);
    }
  }
}

/// Here spaces belong to the cells. Tabs only align if the lines have different numbers of them.
std::vector<Row> rows_between(char separator, const std::vector<std::string_view>& lines) {
  std::set<Index> widths;
  for (const std::string_view line : lines) widths.insert(std::ranges::count(line, separator));
  widths.erase(0);
  std::vector<Row> rows;
  for (std::string_view line : lines) {
    Row row;
    while (!line.empty()) {
      std::string_view cell = line.substr(0, line.find(separator));
      line.remove_prefix(std::min(cell.size() + 1, line.size()));
      cell.remove_prefix(std::min(cell.find_first_not_of(" \""), cell.size()));
      cell = cell.substr(0, cell.find_last_not_of(" \"") + 1);
      if (!cell.empty() || widths.size() == 1 || separator != '\t') row.push_back(cell);
    }
    while (!row.empty() && row.back().empty()) row.pop_back();
    if (!row.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

std::vector<Row> rows_of(const io::Text& text) {
  std::vector<std::string_view> lines = io::lines_of(text.content);
  std::erase_if(lines,
                [](std::string_view line) { return line.empty() || is_comment(line) || line.starts_with("sep="); });
  const auto has_tab = [](std::string_view line) { return line.find('\t', 1) < line.find_last_not_of(" \t"); };
  if (2 * std::ranges::count_if(lines, has_tab) > std::ssize(lines)) return rows_between('\t', lines);
  for (const char separator : {'|', ':'}) {
    const auto has_separator = [&](std::string_view line) { return line.find(separator) != std::string_view::npos; };
    if (2 * std::ranges::count_if(lines, has_separator) <= std::ssize(lines)) continue;
    std::vector<Row> rows = rows_between(separator, lines);
    const auto has_count = [](const Row& row) {
      return row.size() > 1 && std::any_of(row.begin() + 1, row.end(), is_count);
    };
    if (2 * std::ranges::count_if(rows, has_count) > std::ssize(rows)) return rows;
  }
  std::vector<Row> rows;
  io::Records records(text);
  records.keep_comments();
  while (records.next()) {
    const std::string_view line = records.whole_line();
    const bool counts_a_hash = records.size() == 2 && records[0] == "#" && is_count(records[1]);
    if ((is_comment(line) && !counts_a_hash) || line.starts_with("sep=")) continue;
    Row& row = rows.emplace_back();
    for (Index field = 0; field < records.size(); ++field) row.push_back(records[field]);
  }
  return rows;
}

class Table {
 public:
  explicit Table(const io::Text& text)
      : name_(text.name),
        rows_(rows_of(text)),
        is_spaced_(2 * std::ranges::count_if(rows_, is_spaced) > std::ssize(rows_)) {
    join_thousands(rows_);
    std::map<Index, Index> by_width;
    for (const Row& row : rows_) ++by_width[std::ssize(row)];
    for (const auto& [width, rows] : by_width) {
      if (width_ == 0 || rows >= by_width.at(width_)) width_ = width;
    }
    for (Index column = 0; column < width_; ++column) {
      const auto counts = std::ranges::count_if(rows_, [&](const Row& row) { return is_count(cell_of(row, column)); });
      (2 * counts > std::ssize(rows_) || (counts == 1 && rows_.size() == 2) ? numeric_ : textual_).push_back(column);
    }
    find_first_row();
  }

  [[nodiscard]] bool is_empty() const { return rows_.empty(); }

  /// The column of words; none if the text is no table.
  [[nodiscard]] std::optional<Index> word_column() const {
    if (width_ < 2 || textual_.empty()) return std::nullopt;
    // The lines of prose differ in width, and a few of them may seem to be a title and a table.
    const auto fitting = std::ranges::count(data(), width_, [](const Row& row) { return std::ssize(row); });
    const bool is_regular =
        5 * fitting >= 4 * std::ssize(is_spaced_ && width_ > 2 && 2 * first_ >= fitting ? std::span(rows_) : data());
    if (const auto named = column_named(textual_, names_words); named && is_regular) return named;
    // Tags, such as parts of speech, repeat. Of the other columns, the words come before their glosses.
    Index most = 0;
    for (const Index column : textual_) most = std::max(most, different_in(column));
    const auto is_varied = [&](Index column) { return 2 * different_in(column) > most; };
    const Index first = *std::ranges::find_if(textual_, [&](Index column) { return most == 0 || is_varied(column); });
    // Prose with numbered lines starts with a number too.
    const bool has_glosses =
        !numeric_.empty() && numeric_[0] > 0 && (width_ == 2 || std::ssize(data()) >= telling_rows);
    if (!numeric_.empty()) return is_regular || !is_spaced_ || has_glosses ? std::optional(first) : std::nullopt;
    const auto is_one_word = [&](const Row& row) { return split_at(cell_of(row, first)).size() == 1; };
    if (!is_regular || width_ > most_plain_columns ||
        5 * std::ranges::count_if(rows_, is_one_word) < 4 * std::ssize(rows_))
      return std::nullopt;
    if (std::ranges::count_if(textual_, is_varied) == 1 && std::ssize(rows_) >= (is_spaced_ ? telling_rows : 2))
      return first;
    if (is_spaced_ || rows_.size() < 2) return std::nullopt;
    fail(Status::bad_file,
         "{}: it has {} columns, and nothing says which holds the words; give --column or --lexicon-column, head that "
         "column 'word', or put each word on a line of its own",
         name_, width_);
  }

  /// The column of this number or heading. A heading shows that its row is the header.
  Index choose(std::string_view wanted) {
    for (Index column = 0; column < width_; ++column) {
      if (wanted == std::to_string(column)) return column;
    }
    for (Index row = 0; row <= first_ && row < std::ssize(rows_); ++row) {
      const auto found =
          std::ranges::find_if(rows_[row], [&](std::string_view cell) { return is_among(cell, {io::fold(wanted)}); });
      if (found == rows_[row].end()) continue;
      first_ = row + 1;
      return found - rows_[row].begin();
    }
    fail(Status::bad_argument, "{}: there is no column '{}'; give a heading, or a number from 0 to {}", name_, wanted,
         width_ - 1);
  }

  std::vector<CountedText> entries(Index column, std::vector<std::string>& warnings) const {
    if (first_ > 0) warnings.push_back(heading_warning(name_, fmt::format("{}", fmt::join(rows_[0], " ")), first_));
    const std::optional<Index> counts = count_column(column);
    const char mark = counts ? decimal_mark_of(*counts) : '.';
    std::vector<CountedText> all;
    double total = 0;
    for (const Row& row : data()) {
      const double count = counts ? number_in(row, *counts, mark).value_or(1) : 1;
      if (&row == &rows_.back() && count == total && is_among(cell_of(row, column), {"total", "sum"})) break;
      total += count;
      if (!is_spaced_ || width_ != 2 || row.size() <= 2) {
        all.push_back({std::string(row.size() == 1 ? row[0] : cell_of(row, column)), count});
        continue;
      }
      // Spaces have cut a phrase into its words, and moved its count.
      const double moved = counts == 1 ? number_in(row, std::ssize(row) - 1, mark).value_or(1) : count;
      for (const std::string_view cell : row) {
        if (!is_count(cell)) all.push_back({std::string(cell), moved});
      }
    }
    return all;
  }

 private:
  static std::string_view cell_of(const Row& row, Index column) { return column < std::ssize(row) ? row[column] : ""; }

  static std::optional<double> number_in(const Row& row, Index column, char mark) {
    const auto value = io::parse_number(plain_number(cell_of(row, column)), mark);
    return value && std::isfinite(*value) ? value : std::nullopt;
  }

  [[nodiscard]] std::span<const Row> data() const { return std::span(rows_).subspan(first_); }

  /// Passes over titles and a header. A row whose count is only missing is data.
  void find_first_row() {
    const auto fits = [&](const Row& row) { return std::ssize(row) == width_; };
    const bool is_strictly_regular = std::all_of(std::ranges::find_if(rows_, fits), rows_.end(), fits);
    const auto is_heading = [&](const Row& row) {
      if (is_spaced(row) && (!is_spaced_ || (std::ssize(row) != width_ && is_strictly_regular))) return true;
      if (numeric_.empty()) return std::ranges::any_of(row, names_words) || (row.size() == 1 && width_ > 1);
      if (std::ranges::any_of(numeric_, [&](Index column) { return is_count(cell_of(row, column)); })) return false;
      const auto is_missing = [&](Index column) {
        return is_among(cell_of(row, column), {"", "na", "n/a", "nan", "-", "?"});
      };
      return !std::ranges::all_of(numeric_, is_missing) || split_at(row[0]).size() > 1 || row[0].empty();
    };
    while (first_ + 1 < std::ssize(rows_) && is_heading(rows_[first_])) ++first_;
  }

  [[nodiscard]] std::optional<Index> column_named(const std::vector<Index>& columns,
                                                  bool (*fits)(std::string_view)) const {
    for (const Index column : columns) {
      if (first_ > 0 && fits(cell_of(rows_[first_ - 1], column))) return column;
    }
    return std::nullopt;
  }

  [[nodiscard]] Index different_in(Index column) const {
    std::set<std::string_view> cells;
    for (const Row& row : data().first(std::min<std::size_t>(data().size(), 1000))) cells.insert(cell_of(row, column));
    return std::ssize(cells) - std::ranges::count(cells, "");
  }

  /// Counts are whole numbers where they can be, so 1.200 beside 998 has thousands.
  [[nodiscard]] char decimal_mark_of(Index column) const {
    const auto fit_of = [&](char mark) {
      std::pair<Index, Index> numbers_and_integers;
      for (const Row& row : data()) {
        const auto value = number_in(row, column, mark);
        numbers_and_integers.first += value ? 1 : 0;
        numbers_and_integers.second += value && io::as_integer(*value) ? 1 : 0;
      }
      return numbers_and_integers;
    };
    return fit_of(',') > fit_of('.') ? ',' : '.';
  }

  /// The column that a header names, or else the first that is no rank or index.
  [[nodiscard]] std::optional<Index> count_column(Index words) const {
    if (const auto named = column_named(numeric_, names_counts)) return named;
    for (const Index column : numeric_) {
      const auto number = [&](const Row& row) { return number_in(row, column, '.').value_or(0); };
      const auto skips = [&](const Row& a, const Row& b) { return number(b) != number(a) + 1; };
      const bool counts_rows =
          std::ranges::adjacent_find(data(), skips) == data().end() && std::ssize(data()) >= telling_rows;
      const bool rises = column != numeric_.back() && column < words && std::ranges::is_sorted(data(), {}, number);
      const bool is_named_rank = first_ > 0 && is_among(cell_of(rows_[first_ - 1], column), {"rank", "index", "id"});
      if (column != words && !counts_rows && !rises && !is_named_rank) return column;
    }
    return std::nullopt;
  }

  std::string name_;
  std::vector<Row> rows_;
  bool is_spaced_;   ///< Spaces separate the cells, as they do the words of prose.
  Index width_ = 0;  ///< The commonest.
  std::vector<Index> numeric_;
  std::vector<Index> textual_;
  Index first_ = 0;  ///< The first row of data.
};

/// An object of words and their counts, or a list of words. Nothing for any other text.
std::optional<std::vector<CountedText>> entries_in_json(const io::Text& text) {
  if (text.content.find_first_of("{[") != text.content.find_first_not_of(" \t\n")) return std::nullopt;
  const nlohmann::json json = io::parse_json(text.content, text.name);
  if (!json.is_structured()) return std::nullopt;
  std::vector<CountedText> all;
  for (const auto& [key, value] : json.items()) {
    if (json.is_object() ? !value.is_number() : !value.is_string())
      fail(Status::bad_file, "{}: as JSON it must be a list of words, or an object of words and their counts",
           text.name);
    all.push_back(json.is_object() ? CountedText{key, value.get<double>()} : CountedText{value.get<std::string>()});
  }
  return all;
}

/// A list's title has several words, which none of its entries has.
std::vector<CountedText> lines_as_text(const io::Text& text, std::vector<std::string>& warnings) {
  std::vector<std::string_view> lines = io::lines_of(text.content);
  const auto has_words = [](std::string_view line) { return split_at(line).size() > 1; };
  const bool hash_is_a_symbol = std::ranges::any_of(
      lines, [](std::string_view line) { return !line.starts_with('#') && line.find('#') != std::string_view::npos; });
  std::erase_if(lines, [&](std::string_view line) {
    return split_at(line, ",;").empty() || is_comment(line) ||
           (line.starts_with('#') && has_words(line) && !hash_is_a_symbol);
  });
  const auto first = std::ranges::find_if_not(lines, has_words);
  const Index titles = first - lines.begin();
  if (titles > 0 && 10 * titles <= std::ssize(lines) && std::none_of(first, lines.end(), has_words)) {
    warnings.push_back(heading_warning(text.name, lines[0], titles));
    lines.erase(lines.begin(), first);
  }
  // A spreadsheet pads a list with empty cells, and may quote it.
  const bool is_padded = lines.size() > 1 && std::ranges::all_of(lines, [](std::string_view line) {
                           return line.ends_with(',') || line.ends_with(';');
                         });
  std::vector<CountedText> all;
  for (std::string_view line : lines) {
    if (is_padded) line = line.substr(0, line.find_last_not_of(",; \t") + 1);
    if (line.size() > 2 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
    all.push_back({std::string(line)});
  }
  return all;
}

}  // namespace

std::vector<CountedText> counted_texts(const io::Text& text, std::string_view column,
                                       std::vector<std::string>& warnings) {
  if (auto entries = entries_in_json(text)) return std::move(*entries);
  Table table(text);
  const std::optional<Index> words = column.empty() || table.is_empty() ? table.word_column() : table.choose(column);
  return words ? table.entries(*words, warnings) : lines_as_text(text, warnings);
}

}  // namespace libgpu::cipher
