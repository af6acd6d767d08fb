#include "libgpu/io/table.hpp"

#include <cmath>
#include <utility>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/output.hpp"

namespace libgpu::io {
namespace {

Index count_numbers(const Records& record) {
  Index numbers = 0;
  for (Index field = 0; field < record.size(); ++field) numbers += is_number(record[field]) ? 1 : 0;
  return numbers;
}

/// A missing value, or a number with a sign such as % or $: damaged data, and no label or heading.
bool is_meant_as_a_number(std::string_view field) {
  for (const char* missing : {"NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "?"}) {
    if (field == missing) return true;
  }
  for (const std::string_view sign : {"%", "$", "\u20ac", "\u00a3", "(", ")", " "}) {
    if (field.starts_with(sign)) field.remove_prefix(sign.size());
    if (field.ends_with(sign)) field.remove_suffix(sign.size());
  }
  return is_number(field);
}

/// The shape of the data, judged by the last record, which no title precedes.
struct Columns {
  Index fields = 0;
  bool labelled = false;  ///< The first field names its row.
};

Columns survey_columns(Records records) {
  Columns columns;
  Index labelled_rows = 0;
  Index rows = 0;
  while (records.next()) {
    if (count_numbers(records) == 0 || (rows == 0 && records[0].empty())) continue;
    ++rows;
    columns.fields = records.size();
    if (!records[0].empty() && !is_meant_as_a_number(records[0])) ++labelled_rows;
  }
  columns.labelled = columns.fields > 1 && 2 * labelled_rows > rows;
  return columns;
}

/// The first value of a record whose fields from `first` on count up by one.
std::optional<Index> counts_up_from(const Records& record, Index first) {
  const std::optional<Index> start = record.try_integer(first);
  for (Index field = first; start && field < record.size(); ++field) {
    if (record[field] != std::to_string(*start + field - first)) return std::nullopt;
  }
  return start;
}

/// Whether the rows below are numbered from 0 or 1, or carry the record's own headings.
bool heads_an_index(const Records& record) {
  bool from_zero = true;
  bool from_one = true;
  bool mirrored = true;
  Index row = 0;
  for (Records below = record; below.next() && (from_zero || from_one || mirrored); ++row) {
    from_zero = from_zero && below[0] == std::to_string(row);
    from_one = from_one && below[0] == std::to_string(row + 1);
    mirrored = mirrored && row + 1 < record.size() && below[0] == record[row + 1];
  }
  return row > 1 && (from_zero || from_one || mirrored);
}

/// As pandas writes a frame: an empty corner, then headings, which may be numbers.
bool is_frame_header(const Records& record, bool labelled) {
  return record.size() > 1 && record[0].empty() &&
         (labelled || count_numbers(record) == 0 || counts_up_from(record, 1) == 0 || heads_an_index(record));
}

/// A line that is mostly numbers is data, so a damaged first row is refused and not taken for a title.
bool is_data(const Records& record, bool has_the_tables_width, bool labelled) {
  Index numbers = 0;
  for (Index field = 0; field < record.size(); ++field) numbers += is_meant_as_a_number(record[field]) ? 1 : 0;
  if (2 * numbers != record.size()) return 2 * numbers > record.size();
  return has_the_tables_width && (record.size() > 2 || is_number(record[0]) || labelled);
}

/// Column numbers and years are common headings, but nothing proves that they are not data.
bool resembles_headings(const Records& record, Index first) {
  const std::optional<Index> start = record.size() > first + 1 ? counts_up_from(record, first) : std::nullopt;
  return start && ((*start == 0 && record.size() > first + 2) || (*start >= 1900 && *start <= 2100));
}

/// Moves to the first row of data, and returns whether the rows start with a label.
template <class T>
bool pass_header(Records& records, Table<T>& table) {
  auto [fields, labelled] = survey_columns(records);
  if (fields == 0) fail(Status::bad_file, "{}: there are no numbers in it, or no whole row", records.name());
  for (records.next(); records.valid(); records.next()) {
    const bool fits = records.size() == fields;
    if (fits && is_frame_header(records, labelled)) {
      labelled = true;
    } else if (is_data(records, fits, labelled)) {
      return labelled;
    } else if (!fits || count_numbers(records) > 0) {
      table.warnings.push_back(skipped_line_warning(records));
    }
    table.headings.clear();
    for (Index field = fits && labelled ? 1 : 0; field < records.size(); ++field) {
      table.headings.push_back(records.text(field));
    }
  }
  fail(Status::bad_file, "{}: there is no row of numbers in it", records.name());
}

}  // namespace

bool is_matrix_market(const Text& text) {
  return std::string_view(text.content).substr(0, 1024).find("%MatrixMarket") != std::string_view::npos;
}

bool is_header(const Records& record) {
  Records below = record;
  return below.next() && count_numbers(record) < count_numbers(below) && !is_number(record[record.size() - 1]);
}

std::string skipped_line_warning(const Records& record) {
  return fmt::format("{}:{}: the line that starts with {} was taken as a title and skipped", record.name(),
                     record.line(), quoted(record[0]));
}

char separator_for(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".csv") return ',';
  return extension == ".tsv" ? '\t' : ' ';
}

template <class T>
Table<T> read_table(const Text& text, Finite finite) {
  Records records(text);
  Table<T> table;
  const Index first = pass_header(records, table) ? 1 : 0;
  const Index fields = records.size();
  if (table.headings.empty() && resembles_headings(records, first)) {
    table.warnings.push_back(fmt::format("{}:{}: this line was read as data; if it holds headings, start it with #",
                                         text.name, records.line()));
  }
  const Index first_line = records.line();
  // A value takes two bytes at least, so the file's size bounds the memory.
  const Index most_values = std::min((records.most_remaining() + 1) * (fields - first), std::ssize(text.content));
  require_host_memory(static_cast<double>(most_values) * sizeof(T), "reading " + text.name);
  table.values.reserve(most_values);
  Index rows = 0;
  bool has_empty_rows = false;
  for (; records.valid(); records.next(), ++rows) {
    if (records.size() != fields) {
      records.refuse("this row has {} values, but the row on line {} has {}", records.size() - first, first_line,
                     fields - first);
    }
    if (rows > 0 && records.follows_empty_cells() && !std::exchange(has_empty_rows, true)) {
      table.warnings.push_back(
          fmt::format("{}:{}: a row of empty cells above this line was skipped", text.name, records.line()));
    }
    if (first > 0) table.labels.push_back(records.text(0));
    for (Index field = first; field < fields; ++field) {
      const double value =
          finite == Finite::required ? records.finite(field, "a value") : records.number(field, "a value");
      if (std::isfinite(value) && !std::isfinite(static_cast<T>(value))) {
        records.refuse("the value {} is too large for float32", quoted(records[field]));
      }
      table.values.push_back(static_cast<T>(value));
    }
  }
  table.shape = {rows, fields - first};
  return table;
}

template Table<float> read_table(const Text&, Finite);
template Table<double> read_table(const Text&, Finite);

}  // namespace libgpu::io
