#include "libgpu/io/table.hpp"

#include <cmath>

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
    if (count_numbers(records) == 0) continue;
    ++rows;
    columns.fields = records.size();
    if (!records[0].empty() && !is_number(records[0])) ++labelled_rows;
  }
  columns.labelled = columns.fields > 1 && 2 * labelled_rows > rows;
  return columns;
}

/// As pandas writes a frame without names: an empty corner, then 0, 1, 2 and so on.
bool has_empty_corner(const Records& record) { return record.size() > 1 && record[0].empty(); }

bool counts_from_zero(const Records& record, Index first) {
  for (Index field = first; field < record.size(); ++field) {
    if (record[field] != std::to_string(field - first)) return false;
  }
  return true;
}

/// A line that is mostly numbers is data, so a damaged first row is refused and not taken for a title.
bool is_data(const Records& record, bool has_the_tables_width, bool labelled) {
  const Index numbers = count_numbers(record);
  if (2 * numbers != record.size()) return 2 * numbers > record.size();
  return has_the_tables_width && (record.size() > 2 || is_number(record[0]) || labelled);
}

}  // namespace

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
Array<T> read_table(const Text& text, Finite finite) {
  Records records(text);
  auto [fields, labelled] = survey_columns(records);
  if (fields == 0) fail(Status::bad_file, "{}: there are no numbers in it", text.name);

  Array<T> table;
  for (records.next(); records.valid(); records.next()) {
    const bool fits = records.size() == fields;
    if (fits && has_empty_corner(records) && (count_numbers(records) == 0 || counts_from_zero(records, 1))) {
      labelled = true;
      continue;
    }
    if (is_data(records, fits, labelled)) break;
    if (!fits) table.warnings.push_back(skipped_line_warning(records));
  }
  if (!records.valid()) fail(Status::bad_file, "{}: there is no row of numbers in it", text.name);

  fields = records.size();
  const Index first = labelled ? 1 : 0;
  const Index first_line = records.line();
  // A value takes two bytes at least, so the file's size bounds the memory.
  const Index most_values = std::min((records.most_remaining() + 1) * (fields - first), std::ssize(text.content));
  require_host_memory(static_cast<double>(most_values) * sizeof(T), "reading " + text.name);
  table.values.reserve(most_values);
  Index rows = 0;
  for (; records.valid(); records.next(), ++rows) {
    if (records.size() != fields) {
      records.refuse("this row has {} values, but the row on line {} has {}", records.size() - first, first_line,
                     fields - first);
    }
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

template Array<float> read_table(const Text&, Finite);
template Array<double> read_table(const Text&, Finite);

}  // namespace libgpu::io
