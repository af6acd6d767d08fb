// Finds the labels of a table, tells classes from quantities, and learns the classes.
#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <set>

#include "libgpu/io/amounts.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

/// Labels with so few different values are classes, unless they hardly repeat.
constexpr Index always_classes = 20;

/// The different numbers of some rows.
struct Range {
  Range(const Column& column, const Rows& rows) {
    std::map<double, Index> counts;
    for (const Index row : rows) {
      if (!std::isnan(column.numbers[row])) ++counts[column.numbers[row]];
    }
    if (counts.empty()) return;
    count = std::ssize(counts);
    lone = std::ranges::count_if(counts, [](const auto& entry) { return entry.second == 1; });
    const double least = counts.begin()->first;
    is_whole = column.unit.empty() &&
               std::ranges::all_of(counts, [](const auto& entry) { return entry.first == std::trunc(entry.first); });
    is_dense = is_whole && counts.rbegin()->first - least < 1.1 * static_cast<double>(count);
    numbers_classes = is_dense && (least == 0 || least == 1);
  }

  Index count = 0;
  Index lone = 0;  ///< How many of them come only once.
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

Index label_column_of(const Dataset& data, Problem problem) {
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
  if (problem == Problem::regression) return last;
  const bool first_could = first != last && could_be_labels(data, first, rows, false);
  const bool last_could = could_be_labels(data, last, rows, true);
  if (first_could && last_could) {
    fail(Status::bad_file, "{}: the labels could be in {} or in {}; give --label-column", data.name,
         data.title_of(first), data.title_of(last));
  }
  if (!first_could && !last_could) {
    fail(Status::bad_file,
         "{}: neither {} nor {} holds a few classes as words or whole numbers; give --label-column or --labels, or "
         "--task regression to predict the last column",
         data.name, data.title_of(first), data.title_of(last));
  }
  return first_could ? first : last;
}

bool names_classes(const std::string& name) { return names_labels(name) && !loose_name(name).starts_with("target"); }

/// Whether labels measure something, as prices do. With `readily`, so do most numbers that would make rare classes.
bool is_quantity(const Column& column, const Rows& rows, bool readily) {
  constexpr Index most_scattered = 50;
  constexpr Index most_dense = 100;
  constexpr Index most_rare_whole_classes = 6;
  if (column.is_category || 2 * column.count(Column::Cell::word) >= column.count(Column::Cell::number)) return false;
  if (std::ranges::any_of(rows, [&](Index row) { return is_zero_padded(column.text(row)); })) return false;
  const Range range(column, rows);
  const bool are_many = range.count > always_classes;
  // A count or a score has a thin tail, which class indices seldom have.
  if (range.numbers_classes) return readily && are_many && range.lone > 0 && !names_classes(column.name);
  if (are_many) {
    return readily || range.count > (range.is_dense ? most_dense : most_scattered) ||
           (range.is_whole ? 2 : 5) * range.count > std::ssize(rows);
  }
  const bool are_rare = 2 * range.lone > range.count || (range.is_whole && 3 * range.count > std::ssize(rows));
  return readily && are_rare && (!range.is_whole || range.count > most_rare_whole_classes) && !column.holds_codes();
}

/// Refuses a single word among numbers, and labels that name each row.
void check_classes(const Dataset& data, const Labels& labels, const Rows& rows, Index classes, Warnings& warnings) {
  const Column& column = *labels.values[0];
  const auto word = std::ranges::find_if(rows, [&](Index row) { return column.is_word(row); });
  if (word != rows.end() && column.count(Column::Cell::word) == 1 &&
      column.count(Column::Cell::number) > always_classes) {
    fail(Status::bad_file, "{}: the labels are numbers, but this one is {}; mend it, or leave it empty",
         data.place_of(*word), io::quoted(column.key(*word)));
  }
  // Only a column can have been taken for the labels by mistake.
  if (classes <= always_classes || labels.columns.empty()) return;
  const std::string where = data.title_of(labels.columns[0]);
  if (2 * classes > std::ssize(rows)) {
    fail(Status::bad_file,
         "{}: there are {} different values in {}, which are too many to be classes; check --label-column and --task",
         data.name, classes, where);
  }
  if (word == rows.end() && !names_classes(column.name)) {
    warn(warnings, "{}: the {} numbers in {} were taken as classes; if they are a quantity, give --task regression",
         data.name, classes, where);
  }
}

}  // namespace

Labels Labels::in(const Dataset& table, const Rows& columns) {
  Labels labels{{}, columns};
  for (const Index column : columns) labels.values.push_back(&table.columns[column]);
  return labels;
}

Labels find_labels(const Dataset& data, Problem problem) {
  if (data.labels) return {{&*data.labels}, {}};
  if (!data.is_table()) return {};
  return Labels::in(data, data.label_columns.empty() ? Rows{label_column_of(data, problem)} : data.label_columns);
}

Problem problem_of(const Labels& labels, const Rows& rows, const Settings& settings) {
  const bool are_several = labels.values.size() > 1;
  require(!are_several || settings.problem != Problem::classification,
          "{} columns are named as labels, and classification takes one", labels.values.size());
  if (settings.problem != Problem::automatic) return settings.problem;
  const auto is_one_hot = [&](Index row) {
    const auto count = [&](double value) {
      return std::ranges::count(labels.values, value, [&](const Column* column) { return column->numbers[row]; });
    };
    return count(1) == 1 && count(0) + 1 == std::ssize(labels.values);
  };
  require(!are_several || !std::ranges::all_of(rows, is_one_hot),
          "the {} columns of labels look like one-hot classes; give one column of classes, or --task regression",
          labels.values.size());
  return are_several || is_quantity(*labels.values[0], rows, settings.recipe == Recipe::automatic)
             ? Problem::regression
             : Problem::classification;
}

std::vector<std::string> learn_classes(const Dataset& data, const Labels& labels, const Rows& rows, bool asked,
                                       Warnings& warnings) {
  std::vector<std::string> classes;
  for (const auto& [name, count] : labels.values[0]->tally(rows)) classes.push_back(name);
  if (classes.size() < 2)
    fail(Status::bad_file, "{}: all {} training rows are of the class {}; a classifier needs two", data.name,
         rows.size(), io::quoted(classes[0]));
  if (!asked && !labels.values[0]->is_category) check_classes(data, labels, rows, std::ssize(classes), warnings);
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

std::optional<Index> row_of_totals(const Dataset& data, const Labels& labels, Warnings& warnings) {
  if (labels.columns.empty()) return std::nullopt;
  const std::vector<double>& numbers = labels.values[0]->numbers;
  Index last = data.rows - 1;
  while (last > 0 && std::isnan(numbers[last])) --last;
  double sum = 0;
  double largest = 0;
  for (const double number : std::span(numbers).first(last)) {
    if (std::isnan(number)) continue;
    sum += number;
    largest = std::max(largest, std::abs(number));
  }
  constexpr double rounding = 1e-3;
  if (!(std::abs(numbers[last]) > 3 * largest && std::abs(numbers[last] - sum) < rounding * std::abs(sum)))
    return std::nullopt;
  warn(warnings, "{}: this row's label is the sum of all others, so it was taken as a total and not used",
       data.place_of(last));
  return last;
}

Rows labelled_rows(const Dataset& data, const Labels& labels, Index limit, Warnings& warnings) {
  const Index count = limit == 0 ? data.rows : std::min(limit, data.rows);
  if (count > std::numeric_limits<std::int32_t>::max())
    fail(Status::bad_file, "{}: {} rows are past the limit of 2^31 - 1", data.name, count);
  Rows rows;
  std::optional<Index> first_gap;
  Index gaps = 0;
  const std::optional<Index> totals = row_of_totals(data, labels, warnings);
  for (Index row = 0; row < count && !labels.values.empty(); ++row) {
    if (std::ranges::none_of(labels.values, [&](const Column* column) { return column->is_missing(row); })) {
      if (row != totals) rows.push_back(row);
    } else if (gaps++ == 0) {
      first_gap = row;
    }
  }
  if (rows.empty())
    fail(Status::bad_file, "{}: it has no labels; give --labels or --test-labels, or for a table --label-column",
         data.name);
  if (first_gap)
    warn(warnings, "{}: this row has no label; {} such rows were left out", data.place_of(*first_gap), gaps);
  return rows;
}

}  // namespace libgpu::mlp
