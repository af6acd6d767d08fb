// What all tables share once their cells are read, and tables from a caller's memory.
#include <algorithm>
#include <limits>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/files.hpp"

namespace libgpu::mlp {
namespace {

Index column_called(const Dataset& data, const std::string& wanted) {
  for (const bool exactly : {true, false}) {
    const auto matches = [&](const Column& column) {
      return exactly ? column.name == wanted : loose_name(column.name) == loose_name(wanted);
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

Rows columns_called(const Dataset& data, std::string_view list) {
  Rows columns;
  while (!list.empty()) {
    const std::string_view name = list.substr(0, list.find(','));
    columns.push_back(column_called(data, std::string(name)));
    list.remove_prefix(std::min(list.size(), name.size() + 1));
  }
  return columns;
}

/// A list of columns, unless it is the name of one.
Rows label_columns_called(const Dataset& data, const std::string& wanted) {
  const auto matches = [&](const Column& column) { return loose_name(column.name) == loose_name(wanted); };
  if (wanted.find(',') == std::string::npos || std::ranges::any_of(data.columns, matches))
    return {column_called(data, wanted)};
  const Rows columns = columns_called(data, wanted);
  for (const Index column : columns)
    require(std::ranges::count(columns, column) == 1, "{} is named twice as labels", data.title_of(column));
  return columns;
}

/// Whether numbers such as 1,200 stand beside whole numbers of three digits, which need no thousands mark.
bool has_hundreds(const Column& column) {
  auto open = column.ambiguous.begin();
  for (Index row = 0; row < column.size(); ++row) {
    const double size = std::abs(column.numbers[row]);
    if (open != column.ambiguous.end() && open->first == row) {
      ++open;
    } else if (size >= 100 && size < 1000) {
      return true;
    }
  }
  return false;
}

/// Whether the two decimal marks put a column's rows in different orders.
bool order_depends_on_mark(const Column& column) {
  std::vector<std::pair<double, double>> readings;
  readings.reserve(column.numbers.size());
  for (const double number : column.numbers) readings.emplace_back(number, number);
  for (const auto& [row, by_comma] : column.ambiguous) readings[row].second = by_comma;
  std::erase_if(readings, [](const auto& each) { return std::isnan(each.first); });
  std::ranges::sort(readings);
  return std::ranges::adjacent_find(readings, [](const auto& a, const auto& b) {
           return (a.first < b.first) != (a.second < b.second);
         }) != readings.end();
}

/// A column that does not show its decimal mark has that of the table's other columns of numbers.
void share_decimal_mark(Dataset& data, char separator) {
  const auto any_shows = [&](bool Column::* mark) {
    return std::ranges::any_of(data.columns, [&](const Column& column) {
      return column.*mark && !column.is_ignored && !column.is_category && column.count(Column::Cell::word) == 0;
    });
  };
  const bool point = any_shows(&Column::shows_point);
  const bool comma = any_shows(&Column::shows_comma);
  data.usual_decimal = separator == ';' ? Decimal::comma : Decimal::point;
  if (comma && separator != ',') data.usual_decimal = Decimal::unknown;
  for (Column& column : data.columns) {
    if (column.mark != Decimal::unknown) continue;
    // Between commas, 1.200 has decimals. The other columns settle the matter if they make the mark one of thousands.
    const bool has_thousands = point != comma && point == column.has_commas;
    column.may_have_thousands = separator != ',' && !column.ambiguous.empty() && !has_thousands &&
                                (has_hundreds(column) || (point == comma && order_depends_on_mark(column)));
    if (point == comma || column.may_have_thousands) continue;
    if (point || column.has_commas || separator == ';') column.settle(point ? Decimal::point : Decimal::comma);
  }
}

Column column_from(std::vector<double> values, ColumnKind kind, std::span<const std::string> words, Index index) {
  if (kind == ColumnKind::number || kind == ColumnKind::time) {
    // Well within the years of the calendar, which end at 32767.
    const double largest = kind == ColumnKind::time ? 5e11 : std::numeric_limits<float>::max();
    for (const double value : values)
      require(!(std::abs(value) > largest),
              "column {} holds {}, which is infinite or too large; a missing value is NaN", index, value);
    Column column(std::move(values));
    column.holds_times = kind == ColumnKind::time;
    return column;
  }
  Column column;
  for (const double value : values) {
    const Index place = io::as_integer(value).value_or(-1);
    require(std::isnan(value) || (place >= 0 && place < std::ssize(words)),
            "column {} holds {}, which is no place among the {} words", index, value, words.size());
    column.add(place < 0 ? std::string_view() : words[place]);
  }
  column.is_category = kind == ColumnKind::category;
  return column;
}

}  // namespace

void finish_table(Dataset& data, char separator, const ReadOptions& options) {
  for (Column& column : data.columns) column.finish(options.decimal);
  if (options.label_column) data.label_columns = label_columns_called(data, *options.label_column);
  if (options.weight_column) {
    data.weight_column = column_called(data, *options.weight_column);
    require(std::ranges::count(data.label_columns, *data.weight_column) == 0,
            "{} cannot hold both the labels and the weights", data.title_of(*data.weight_column));
    data.columns[*data.weight_column].is_ignored = true;
  }
  data.kept_columns = columns_called(data, options.kept_columns);
  for (const Index column : columns_called(data, options.category_columns)) data.columns[column].is_category = true;
  for (const Index column : columns_called(data, options.ignored_columns)) data.columns[column].is_ignored = true;
  share_decimal_mark(data, separator);
  data.date_order = options.date_order;
}

Dataset table_from(Index rows, std::span<const double> values, std::span<const ColumnKind> kinds,
                   std::span<const std::string> words, std::span<const std::string> names, const ReadOptions& options) {
  require(rows > 0 && !kinds.empty(), "the data: there are {} samples of {} features", rows, kinds.size());
  require(!options.labels_path, "a table in memory takes no file of labels");
  require_host_memory(2.0 * static_cast<double>(values.size_bytes()), "the samples");
  Dataset data;
  data.name = "the data";
  data.rows = rows;
  data.width = std::ssize(kinds);
  for (Index index = 0; index < data.width; ++index) {
    std::vector<double> cells(rows);
    for (Index row = 0; row < rows; ++row) cells[row] = values[(row * data.width) + index];
    data.columns.push_back(column_from(std::move(cells), kinds[index], words, index));
    if (!names.empty()) data.columns.back().name = names[index];
  }
  finish_table(data, ',', options);
  return data;
}

}  // namespace libgpu::mlp
