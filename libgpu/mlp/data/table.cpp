// Tables of numbers and words in delimited text.
#include <algorithm>
#include <array>
#include <limits>
#include <unordered_map>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/table.hpp"
#include "libgpu/mlp/data/files.hpp"

namespace libgpu::mlp {
namespace {

bool is_blank(std::string_view cell) {
  constexpr std::array marks{"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "NaN", "nan"};
  return cell.size() <= 4 && std::ranges::find(marks, cell) != marks.end();
}

std::string_view cell_of(const io::Records& record, Index field) { return field < record.size() ? record[field] : ""; }

class ColumnBuilder {
 public:
  void add(const io::Records& record, Index field) {
    const std::string_view cell = cell_of(record, field);
    const bool blank = is_blank(cell);
    if (!blank && !io::is_number(cell)) return add_word(record.text(field));
    const double value = blank ? NAN : record.number(field, "a value");
    if (std::abs(value) > std::numeric_limits<float>::max()) {
      const auto cause =
          fmt::format("{}:{}: the value {} is infinite or too large for float32; a missing one is an empty cell",
                      record.name(), record.line(), io::quoted(cell));
      if (cell.find_first_of("iI") != 0) fail(Status::bad_file, "{}", cause);
      if (infinity_.empty()) infinity_ = cause;
      return add_word(record.text(field));
    }
    if (cell.size() > 1 && cell[0] == '0' && cell.find_first_not_of("0123456789") == std::string_view::npos)
      column_.spellings.emplace(value, cell);
    column_.numbers.push_back(value);
  }

  void add_word(const std::string& word) {
    const auto [entry, is_new] = codes_.emplace(word, codes_.size());
    if (is_new) column_.words.push_back(word);
    column_.codes.resize(column_.numbers.size(), -1);
    column_.codes.push_back(entry->second);
    column_.numbers.push_back(NAN);
  }

  Column finish() && {
    // Among words these can be categories, but among numbers they only mark a gap.
    const auto marks_a_gap = [](const std::string& word) {
      return word == "None" || word == "none" || word == "-" || word == ".";
    };
    const bool has_numbers = !std::ranges::all_of(column_.numbers, [](double value) { return std::isnan(value); });
    if (has_numbers && !infinity_.empty()) fail(Status::bad_file, "{}", infinity_);
    if (has_numbers && std::ranges::all_of(column_.words, marks_a_gap)) column_.words.clear();
    column_.codes.resize(column_.words.empty() ? 0 : column_.numbers.size(), -1);
    return std::move(column_);
  }

 private:
  Column column_;
  std::unordered_map<std::string, std::int32_t> codes_;
  std::string infinity_;  ///< The refusal of the first "inf", which among words is only a word.
};

/// What the first thousand rows show.
class Survey {
 public:
  explicit Survey(io::Records records) {
    constexpr Index most_rows = 1000;
    std::map<Index, std::pair<Index, Index>> by_cells;  // How many rows have that many, and their most fields.
    std::vector<io::Records> sample;
    while (std::ssize(sample) < most_rows && records.next()) {
      auto& [rows, fields] = by_cells[records.cells()];
      ++rows;
      fields = std::max(fields, records.size());
      sample.push_back(records);
    }
    if (sample.empty()) fail(Status::bad_file, "{}: there are no rows in it", records.name());
    width_ = std::ranges::max_element(by_cells, {}, [](const auto& entry) { return entry.second; })->second.second;
    balance_.resize(width_);
    words_.resize(width_);
    for (const io::Records& record : sample) {
      for (Index field = 0; fits(record) && field < record.size(); ++field) {
        if (is_blank(record[field])) continue;
        const bool number = io::is_number(record[field]);
        balance_[field] += number ? 1 : -1;
        if (!number) ++words_[field][record[field]];
      }
      rows_ += fits(record) ? 1 : 0;
    }
  }

  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] bool fits(const io::Records& record) const {
    return record.size() <= width_ && record.cells() >= width_;
  }

  /// Whether a record above the data is a title or a header.
  [[nodiscard]] bool is_heading(const io::Records& record, bool below_a_header) const {
    Index numbers = 0;
    Index misplaced = 0;  // Words in columns of numbers.
    Index repeated = 0;
    for (Index field = 0; field < record.size(); ++field) {
      if (is_blank(record[field])) continue;
      if (io::is_number(record[field])) {
        ++numbers;
      } else if (fits(record) && balance_[field] >= 0) {
        ++misplaced;
      } else if (fits(record) && words_[field].contains(record[field])) {
        repeated += words_[field].at(record[field]) > 1 ? 1 : 0;
      }
    }
    if (!fits(record)) return 2 * numbers < record.size();
    if (misplaced > numbers || (record.size() == 1 && width_ > 1 && numbers == 0)) return true;
    if (below_a_header) return false;
    // In a table of words alone, only a header's never come again. A single row can only be data.
    if (numbers == 0) return repeated == 0 && (rows_ > 1 || misplaced > 0);
    return numbers_its_columns(record, misplaced) || (repeated == 0 && has_a_stray_word(record));
  }

  /// R heads all columns but the first, which names the rows.
  [[nodiscard]] bool heads_named_rows(const io::Records& record) const {
    const std::string_view line = record.whole_line();
    return record.cells() == width_ - 1 && width_ > 2 &&
           (line.starts_with('"') || line.find_first_of(",;\t") != std::string_view::npos);
  }

 private:
  /// With years, or from 0 as pandas does, perhaps with a named column or an index beside them.
  [[nodiscard]] bool numbers_its_columns(const io::Records& record, Index misplaced) const {
    std::vector<Index> numbers;
    for (Index field = 0; field < record.size(); ++field) {
      if (!io::is_number(record[field])) continue;
      numbers.push_back(numbers.empty() ? record.try_integer(field).value_or(-1) : numbers.back() + 1);
      if (record[field] != std::to_string(numbers.back())) return false;
    }
    const bool years = numbers[0] >= 1900 && numbers[0] <= 2100;
    return rows_ > 1 && (numbers[0] == 0 || years) &&
           numbers.size() >= (years || misplaced > 0 || record[0].empty() ? 2 : 4);
  }

  /// One that never comes again, in a column whose other words all come many times.
  [[nodiscard]] bool has_a_stray_word(const io::Records& record) const {
    for (Index field = 0; field < record.size(); ++field) {
      const auto is_rare = [](const auto& entry) { return entry.second < 5; };
      if (words_[field].contains(record[field]) && words_[field].size() > 2 &&
          std::ranges::count_if(words_[field], is_rare) == 1)
        return true;
    }
    return false;
  }

  Index width_ = 0;
  Index rows_ = 0;
  std::vector<Index> balance_;  ///< Of each column, its numbers less its words.
  std::vector<std::unordered_map<std::string_view, Index>> words_;
};

/// Moves to the first row of data, and returns the header's names if there is one.
std::vector<std::string> pass_headings(io::Records& records, const Survey& survey, Header header, Warnings& warnings) {
  std::optional<io::Records> found;
  for (records.next(); records.valid(); records.next()) {
    const bool candidate = (survey.fits(records) && (records.size() > 1 || survey.width() == 1)) ||
                           (!found && survey.heads_named_rows(records));
    const bool heading = survey.is_heading(records, found.has_value());
    if (candidate && header != Header::automatic ? header == Header::absent || found : !heading) break;
    if (found || !candidate) warnings.push_back(io::skipped_line_warning(candidate ? *found : records));
    if (candidate) found = records;
  }
  if (!records.valid())
    fail(Status::bad_file, "{}: there is no row of data in it; if it has no header, give --header no", records.name());
  std::vector<std::string> names(survey.width());
  if (!found) return names;
  const Index first = survey.fits(*found) ? 0 : 1;
  for (Index field = 0; field < found->size(); ++field) names[first + field] = found->text(field);
  if (names[0].empty()) names[0] = "index";
  if (header == Header::automatic && std::ranges::any_of(names, io::is_number)) {
    warn(warnings, "{}:{}: this row was taken as the header; if it is data, give --header no", records.name(),
         found->line());
  }
  return names;
}

Index column_called(const Dataset& data, const std::string& wanted) {
  for (const bool exactly : {true, false}) {
    const auto matches = [&](const Column& column) {
      return exactly ? column.name == wanted : io::fold(column.name) == io::fold(wanted);
    };
    const auto count = std::ranges::count_if(data.columns, matches);
    if (count == 1) return std::ranges::find_if(data.columns, matches) - data.columns.begin();
    if (count > 1 && !wanted.empty())
      fail(Status::bad_file, "{}: {} columns are called {}; give a number from 0", data.name, count,
           io::quoted(wanted));
  }
  const auto number =
      io::as_integer(wanted == "first" ? 0 : (wanted == "last" ? -1 : io::parse_number(wanted).value_or(NAN)));
  if (number && *number >= -data.width && *number < data.width) return *number < 0 ? *number + data.width : *number;
  std::string names;
  for (const Column& column : std::span(data.columns).first(std::min<Index>(data.width, 20))) {
    if (!column.name.empty()) names += (names.empty() ? " and called " : ", ") + io::quoted(column.name);
  }
  fail(Status::bad_file, "{}: there is no column {}; the columns are numbered 0 to {}{}{}", data.name,
       io::quoted(wanted), data.width - 1, names, data.width > 20 && !names.empty() ? " and so on" : "");
}

void mark_columns(Dataset& data, std::string_view list, bool Column::* mark) {
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find(','));
    data.columns[column_called(data, std::string(name))].*mark = true;
    list.remove_prefix(std::min(list.size(), name.size() + 1));
  }
}

}  // namespace

Dataset read_table_dataset(const io::Text& text, const ReadOptions& options) {
  io::Records records(text);
  records.expect_cells(Survey(records).width());
  const Survey survey(records);
  Dataset data;
  data.name = text.name;
  data.width = survey.width();
  const std::vector<std::string> names = pass_headings(records, survey, options.header, data.warnings);
  // A cell takes a byte at least, and a growing vector holds up to twice its size.
  const double cells = static_cast<double>(records.most_remaining() + 1) * static_cast<double>(data.width);
  require_host_memory(2 * sizeof(double) * std::min(cells, static_cast<double>(text.content.size())),
                      "reading " + text.name);

  std::vector<ColumnBuilder> builders(data.width);
  bool has_empty_rows = false;
  for (; records.valid(); records.next()) {
    if (!survey.fits(records)) {
      records.refuse("this row has {} cells, but the table has {} columns",
                     std::max(records.size(), std::min(records.cells(), data.width)), data.width);
    }
    if (records.follows_empty_cells() && !data.lines.empty() && !std::exchange(has_empty_rows, true)) {
      warn(data.warnings, "{}:{}: a row of empty cells above this line was skipped, as are any more", text.name,
           records.line());
    }
    data.lines.push_back(records.line());
    for (Index field = 0; field < data.width; ++field) builders[field].add(records, field);
  }
  data.rows = std::ssize(data.lines);
  for (Index field = 0; field < data.width; ++field)
    data.columns.emplace_back(std::move(builders[field]).finish()).name = names[field];
  if (options.label_column) data.label_column = column_called(data, *options.label_column);
  mark_columns(data, options.category_columns, &Column::is_category);
  mark_columns(data, options.ignored_columns, &Column::is_ignored);
  return data;
}

Column read_text_labels(const io::Text& text, Index expected) {
  io::Records records(text);
  Index lines = 0;
  for (io::Records all = records; all.next();) ++lines;
  // A first line is a header if it is a word above numbers, or the one line too many.
  if (io::Records first = records; first.next() && lines > 1) {
    const bool is_word = !io::is_number(first[first.size() - 1]);
    if (first[0].empty() || io::is_header(first) || (is_word && lines == expected + 1)) records = first;
  }
  ColumnBuilder labels;
  std::optional<Index> last_index;
  while (records.next()) {
    const bool is_indexed = records.size() == 2 && io::is_number(records[0]);
    if (lines == 1 && expected != 1) {
      for (Index field = 0; field < records.size(); ++field) labels.add(records, field);
    } else if (is_indexed || records.size() == 1) {
      if (is_indexed && last_index >= records.integer(0, "the index"))
        records.refuse("the indices must rise, since labels go with the samples in their order");
      if (is_indexed) last_index = records.integer(0, "the index");
      labels.add(records, records.size() - 1);
    } else if (!records.all_numbers() && records.whole_line().find_first_of(",;\t") == std::string_view::npos) {
      labels.add_word(std::string(records.whole_line()));
    } else {
      records.refuse("this line has {} values; it must hold one label, perhaps after an index", records.size());
    }
  }
  return std::move(labels).finish();
}

}  // namespace libgpu::mlp
