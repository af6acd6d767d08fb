// Finds the labels of a table, and their classes.
#include <algorithm>
#include <limits>
#include <numeric>
#include <set>

#include "libgpu/io/amounts.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

/// The different numbers of some rows.
struct Range {
  Range(const Column& column, const Rows& rows) {
    std::set<double> values;
    for (const Index row : rows) {
      if (!std::isnan(column.numbers[row])) values.insert(column.numbers[row]);
    }
    if (values.empty()) return;
    is_whole =
        column.unit.empty() && std::ranges::all_of(values, [](double value) { return value == std::trunc(value); });
    is_dense = is_whole && *values.rbegin() - *values.begin() < 1.1 * static_cast<double>(values.size());
    numbers_classes = is_dense && (*values.begin() == 0 || *values.begin() == 1);
  }

  bool is_whole = true;
  bool is_dense = false;         ///< Few whole numbers between the least and the greatest are absent.
  bool numbers_classes = false;  ///< They are dense and start at 0 or 1, like class indices.
};

/// Whether the column at one end of a table could hold its classes.
bool could_be_labels(const Dataset& data, Index index, const Rows& rows, bool is_last) {
  constexpr Index few = 12;
  constexpr Index wide = 32;
  const Column& column = data.columns[index];
  if (column.is_ignored || column.is_category || column.holds_times) return false;
  const std::map<std::string, Index> counts = column.tally(rows);
  const Index classes = std::ssize(counts);
  const bool names_the_rows = classes == data.rows && classes > 2;
  if (classes < 2 || names_the_rows || classes > std::max<Index>(data.rows / 3, 10)) return false;
  if (column.count(Column::Cell::word) > 0)
    return !std::ranges::all_of(counts, [](const auto& entry) { return io::parse_date(entry.first).has_value(); });
  const Range range(column, rows);
  if (!range.is_whole) return is_last && column.unit.empty() && classes <= few && 5 * classes <= data.rows;
  // A pixel at the edge of an image is nearly constant.
  const auto is_dominant = [&](const auto& entry) { return 5 * entry.second > 4 * data.rows; };
  if (data.width > wide && classes > 2 && !(is_last && range.numbers_classes) &&
      std::ranges::any_of(counts, is_dominant))
    return false;
  return classes <= few || range.numbers_classes || (is_last && classes <= 2 * few);
}

/// A column with a name such as "label" is always preferred, whatever it holds.
std::optional<Index> column_named_as_labels(const Dataset& data) {
  const auto all_called = [&](const auto& matches) {
    std::vector<Index> found;
    for (Index i = 0; i < data.width; ++i) {
      if (!data.columns[i].is_ignored && matches(data.columns[i].name)) found.push_back(i);
    }
    return found;
  };
  std::vector<Index> found = all_called(names_labels);
  // Beside an x, y is a coordinate.
  if (found.empty() && all_called([](const std::string& name) { return loose_name(name) == "x"; }).empty())
    found = all_called([](const std::string& name) { return loose_name(name) == "y"; });
  if (found.size() > 1) {
    fail(Status::bad_file, "{}: both {} and {} are named as labels; give --label-column", data.name,
         data.title_of(found[0]), data.title_of(found[1]));
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

Index label_column_of(const Dataset& data) {
  if (const auto named = column_named_as_labels(data)) return *named;
  Rows rows(data.rows);
  std::iota(rows.begin(), rows.end(), 0);

  // An index or an ignored column at either end of the table is skipped.
  const Index indexes = data.index_columns();
  const auto is_aside = [&](Index i) {
    const Column& column = data.columns[i];
    return column.is_ignored || column.is_index || i < indexes;
  };
  Index first = 0;
  Index last = data.width - 1;
  while (first < last && is_aside(first)) ++first;
  while (first < last && is_aside(last)) --last;
  const bool first_could = first != last && could_be_labels(data, first, rows, false);
  const bool last_could = could_be_labels(data, last, rows, true);
  if (first_could && last_could) {
    fail(Status::bad_file, "{}: the labels could be in {} or in {}; give --label-column", data.name,
         data.title_of(first), data.title_of(last));
  }
  if (!first_could && !last_could) {
    fail(Status::bad_file,
         "{}: neither {} nor {} holds a few classes as words or whole numbers; give --label-column, or --labels",
         data.name, data.title_of(first), data.title_of(last));
  }
  return first_could ? first : last;
}

/// Refuses labels that measure something, such as prices, or that name each row, and a single word among numbers.
void check_classes(const Dataset& data, const Labels& labels, const Rows& rows,
                   const std::vector<std::string>& classes) {
  constexpr std::size_t always_classes = 20;
  constexpr std::size_t most_scattered = 50;
  constexpr std::size_t most_dense = 100;
  const Column& column = *labels.values;
  if (column.is_category) return;
  const auto word = std::ranges::find_if(rows, [&](Index row) { return column.is_word(row); });
  if (word != rows.end() && column.count(Column::Cell::word) == 1 &&
      column.count(Column::Cell::number) > Index{always_classes}) {
    fail(Status::bad_file, "{}: the labels are numbers, but this one is {}; mend it, or leave it empty",
         data.place_of(*word), io::quoted(column.key(*word)));
  }
  if (classes.size() <= always_classes) return;
  const std::string where = labels.column ? data.title_of(*labels.column) : "the labels";
  const bool are_numbers = 2 * column.count(Column::Cell::word) < column.count(Column::Cell::number) &&
                           std::ranges::none_of(classes, is_zero_padded);
  const Range range(column, rows);
  const bool is_quantity = are_numbers && !range.numbers_classes &&
                           (classes.size() > (range.is_dense ? most_dense : most_scattered) ||
                            (range.is_whole ? 2 : 5) * classes.size() > rows.size());
  if (is_quantity) {
    fail(Status::bad_file,
         "{}: there are {} different numbers in {}, which are a quantity and too many to be classes; {}", data.name,
         classes.size(), where,
         labels.column ? "check --label-column, or if they do name classes, give it in --category-columns too"
                       : "if they do name classes, number them from 0");
  }
  // Only a column can have been taken for the labels by mistake.
  if (labels.column && 2 * classes.size() > rows.size()) {
    fail(Status::bad_file,
         "{}: there are {} different values in {}, which are too many to be classes; check --label-column", data.name,
         classes.size(), where);
  }
}

}  // namespace

Labels find_labels(const Dataset& data) {
  if (data.labels) return {&*data.labels, std::nullopt};
  if (!data.is_table()) return {};
  const Index column = data.label_column ? *data.label_column : label_column_of(data);
  return {&data.columns[column], column};
}

std::vector<std::string> learn_classes(const Dataset& data, const Labels& labels, const Rows& rows,
                                       Warnings& warnings) {
  std::vector<std::string> classes;
  for (const auto& [name, count] : labels.values->tally(rows)) classes.push_back(name);
  if (classes.size() < 2)
    fail(Status::bad_file, "{}: all {} training rows are of the class {}; a classifier needs two", data.name,
         rows.size(), io::quoted(classes[0]));
  check_classes(data, labels, rows, classes);
  std::set<std::string> folded;
  for (const std::string& name : classes) {
    if (!folded.insert(io::fold(name)).second)
      warn(warnings, "{}: the class {} is spelt much like another, and was kept apart from it", data.name,
           io::quoted(name));
    if (marks_a_gap(name))
      warn(warnings, "{}: {} is a class; only an empty cell is a missing label among words", data.name,
           io::quoted(name));
  }
  std::ranges::stable_sort(classes, {}, [](const std::string& name) {
    const std::optional<io::Amount> amount = io::parse_amount(name);
    const double value = amount ? amount->by_point.value_or(amount->by_comma.value_or(NAN)) : NAN;
    return std::isnan(value) ? HUGE_VAL : value;
  });
  return classes;
}

Rows labelled_rows(const Dataset& data, const Labels& labels, Index limit, Warnings& warnings) {
  const Index count = limit == 0 ? data.rows : std::min(limit, data.rows);
  if (count > std::numeric_limits<std::int32_t>::max())
    fail(Status::bad_file, "{}: {} rows are past the limit of 2^31 - 1", data.name, count);
  Rows rows;
  std::optional<Index> first_gap;
  for (Index row = 0; row < count && labels.values != nullptr; ++row) {
    if (!labels.values->is_missing(row)) {
      rows.push_back(row);
    } else if (!first_gap) {
      first_gap = row;
    }
  }
  if (rows.empty())
    fail(Status::bad_file, "{}: it has no labels; give --labels or --test-labels, or for a table --label-column",
         data.name);
  if (first_gap)
    warn(warnings, "{}: this row has no label; {} such rows were left out", data.place_of(*first_gap),
         count - std::ssize(rows));
  return rows;
}

}  // namespace libgpu::mlp
