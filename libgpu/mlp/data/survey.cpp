#include "libgpu/mlp/data/survey.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "libgpu/io/amounts.hpp"
#include "libgpu/io/dates.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/mlp/data/column.hpp"

namespace libgpu::mlp {
namespace {

using io::RowRole;

bool is_blank(std::string_view cell) { return cell.empty() || marks_a_gap(cell); }

std::optional<double> plain_number(std::string_view cell) {
  const auto by_point = io::parse_number(cell);
  return by_point ? by_point : io::parse_number(cell, ',');
}

bool is_value(std::string_view cell) { return io::parse_amount(cell) || io::parse_date(cell); }

/// Whether text follows the comment mark at once, as in #cats.
bool is_tag(std::string_view cell) {
  const std::size_t text = cell.find_first_not_of("#%/");
  return text != std::string_view::npos && cell[text] != ' ';
}

/// Whether its numbers count up from 0 or through years, perhaps with a named column or an index beside them.
bool numbers_its_columns(const io::Records& record) {
  std::vector<Index> numbers;
  for (Index field = 0; field < record.size(); ++field) {
    if (!io::is_number(record[field])) continue;
    numbers.push_back(numbers.empty() ? record.try_integer(field).value_or(-1) : numbers.back() + 1);
    if (record[field] != std::to_string(numbers.back())) return false;
  }
  return !numbers.empty() && io::may_number_columns(static_cast<double>(numbers[0]), std::ssize(numbers));
}

}  // namespace

bool is_delimited(const io::Records& record) {
  return record.whole_line().find(record.separator() == ' ' ? '\t' : record.separator()) != std::string_view::npos;
}

bool is_one_column_of_text(io::Records records) {
  constexpr Index most_rows = 200;
  if (!records.next() || records.cells() > 1 || is_value(records[0])) return false;
  std::map<Index, Index> rows_by_cells;
  std::map<Index, Index> values_by_field;
  Index rows = 0;
  bool has_separators = false;
  for (; rows < most_rows && records.next(); ++rows) {
    ++rows_by_cells[records.cells()];
    has_separators = has_separators || is_delimited(records);
    for (Index field = 0; field < records.size(); ++field) values_by_field[field] += is_value(records[field]) ? 1 : 0;
  }
  const auto fills = [&](const auto& entry) { return 2 * entry.second >= rows; };
  const auto is_usual = [&](const auto& entry) { return 3 * entry.second >= 2 * rows; };
  return rows > 0 && std::ranges::none_of(values_by_field, fills) &&
         (!has_separators || std::ranges::none_of(rows_by_cells, is_usual));
}

/// Counts the cells that suggest that a record is data, and those that suggest that it is not.
struct Survey::Evidence {
  Index values = 0;
  Index misplaced = 0;  ///< Words in columns of values.
  Index repeated = 0;   ///< Words that come again in their column.
  Index outliers = 0;
  Index strays = 0;
  bool names_labels = false;
  bool number_among_words = false;
};

void Survey::Profile::add(std::string_view cell) {
  if (is_blank(cell)) return;
  if (const auto number = plain_number(cell); number && !std::isnan(*number)) {
    numbers.push_back(*number);
  } else if (is_value(cell)) {
    ++formatted;
  } else {
    ++word_count;
    ++words[cell];
  }
}

bool Survey::Profile::is_outlier(double number) const {
  constexpr std::size_t fewest = 6;
  if (numbers.size() < fewest) return false;
  const std::size_t last = numbers.size() - 1;
  if (number == numbers[0]) return numbers[1] - number > numbers[last] - numbers[1];
  return number - numbers[last - 1] > numbers[last - 1] - numbers[0];
}

bool Survey::Profile::is_stray(std::string_view word) const {
  const auto is_rare = [](const auto& entry) { return entry.second < 5; };
  return words.contains(word) && words.at(word) == 1 && words.size() > 2 && std::ranges::count_if(words, is_rare) == 1;
}

Survey::Survey(io::Records records) {
  constexpr Index most_rows = 1000;
  std::vector<io::Records> sample;
  std::vector<io::Records> tagged;
  while (std::ssize(sample) < most_rows && std::ssize(tagged) < most_rows && records.next()) {
    if (!records.looks_like_comment()) {
      sample.push_back(records);
    } else if (records.size() > 1 && is_tag(records[0])) {
      tagged.push_back(records);
    }
  }
  // Lines such as "#cats,1" count towards the table's width only if there are few other lines.
  if (sample.size() <= 1 && tagged.size() > sample.size())
    std::ranges::move(std::exchange(tagged, {}), std::back_inserter(sample));
  if (sample.empty()) fail(Status::bad_file, "{}: there are no rows in it", records.name());
  std::map<Index, std::pair<Index, Index>> by_cells;  // How many rows have that many, and their most fields.
  for (const io::Records& record : sample) {
    auto& [rows, fields] = by_cells[record.cells()];
    ++rows;
    fields = std::max(fields, record.size());
  }
  columns_.resize(
      std::ranges::max_element(by_cells, {}, [](const auto& entry) { return entry.second; })->second.second);

  const auto add = [&](const io::Records& record) {
    for (Index field = 0; field < record.size(); ++field) columns_[field].add(record[field]);
    ++rows_;
  };
  for (const io::Records& record : sample) {
    if (fits(record)) add(record);
  }
  for (const io::Records& record : tagged) {
    if (!is_comment(record)) add(record);
  }
  for (Profile& column : columns_) std::ranges::sort(column.numbers);
}

bool Survey::is_comment(const io::Records& record) const {
  if (!record.looks_like_comment()) return false;
  if (!fits(record) || (record.size() == 1 && !is_tag(record[0]))) return true;
  // Among names, #12 is a name. Among numbers, it is a row that was commented out.
  if (columns_[0].values() > columns_[0].word_count && !is_value(record[0])) return true;
  bool has_a_value = false;
  for (Index field = 1; field < record.size(); ++field) {
    if (is_blank(record[field]) || columns_[field].values() <= columns_[field].word_count) continue;
    if (!is_value(record[field])) return true;
    has_a_value = true;
  }
  // In a space-separated table, any comment with the right number of words looks like a row.
  return !is_delimited(record) && (!is_tag(record[0]) || record.size() > 1) &&
         !(has_a_value && record.separator() == ' ');
}

Survey::Evidence Survey::evidence_of(const io::Records& record) const {
  Evidence seen;
  for (Index field = 0; field < record.size(); ++field) {
    const std::string_view cell = record[field];
    if (is_blank(cell)) continue;
    if (!fits(record)) {
      seen.values += io::is_number(cell) ? 1 : 0;
      continue;
    }
    const Profile& column = columns_[field];
    if (const auto number = plain_number(cell)) {
      ++seen.values;
      seen.outliers += column.is_outlier(*number) ? 1 : 0;
      seen.number_among_words = seen.number_among_words || (column.values() == 1 && column.word_count > 1);
    } else if (is_value(cell) && (column.formatted > 1 || column.numbers.empty())) {
      ++seen.values;
    } else {
      const bool repeated = column.words.contains(cell) && column.words.at(cell) > 1;
      seen.misplaced += column.holds_values() ? 1 : 0;
      seen.repeated += repeated && !column.holds_values() ? 1 : 0;
      seen.strays += column.is_stray(cell) ? 1 : 0;
      seen.names_labels = seen.names_labels || (!repeated && names_labels(cell));
    }
  }
  return seen;
}

RowRole Survey::judge(const io::Records& record, bool below_a_header) const {
  const Evidence seen = evidence_of(record);
  const auto header_if = [](bool holds) { return holds ? RowRole::header : RowRole::data; };
  if (!fits(record))
    return header_if(2 * seen.values < record.size() ||
                     (record.separator() != ' ' && !is_delimited(record) && !is_value(record[0])));
  if (seen.misplaced > seen.values || (record.size() == 1 && width() > 1 && seen.values == 0)) return RowRole::header;
  if (below_a_header || seen.repeated > 0) return RowRole::data;
  // In a table of words alone, the header is the row whose words never recur. A single row can only be data.
  if (seen.values == 0) return header_if(rows_ > 1 || seen.misplaced > 0);
  return rows_ > 1 ? judge_with_numbers(record, seen) : RowRole::data;
}

/// For a first row of numbers, or of numbers and words that do not come again.
RowRole Survey::judge_with_numbers(const io::Records& record, const Evidence& seen) const {
  const bool has_odd_word = seen.misplaced + seen.strays > 0;
  const bool mostly_outliers = 2 * seen.outliers > seen.values;
  if (seen.names_labels || (has_odd_word && mostly_outliers)) return RowRole::header;
  if (!numbers_its_columns(record)) return seen.strays > 0 ? RowRole::ambiguous : RowRole::data;
  if (has_odd_word || mostly_outliers || seen.number_among_words || record[0].empty()) return RowRole::header;
  if (record.all_numbers()) {
    // A label column has few distinct values, so a number that heads it is an outlier.
    const RowRole role = io::judge_numbered_row(record, 0);
    return role == RowRole::ambiguous && seen.outliers > 0 && width() > 2 ? RowRole::header : role;
  }
  return seen.values > 2 ? RowRole::ambiguous : RowRole::data;
}

bool Survey::heads_named_rows(const io::Records& record) const {
  const std::string_view line = record.whole_line();
  return record.cells() == width() - 1 && width() > 2 && !record.looks_like_comment() &&
         (line.starts_with('"') || line.find_first_of(",;\t") != std::string_view::npos);
}

bool Survey::is_marked_header(const io::Records& record) const {
  if (record.separator() != ' ' || record.size() != width() + 1 ||
      record[0].find_first_not_of("#%/") != std::string_view::npos)
    return false;
  for (Index field = 1; field < record.size(); ++field) {
    if (io::is_number(record[field])) return false;
  }
  return true;
}

}  // namespace libgpu::mlp
