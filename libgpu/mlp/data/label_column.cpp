// Finds the labels of a table.
#include <algorithm>
#include <limits>
#include <numeric>

#include "libgpu/io/text.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

/// 0 for a column that cannot hold classes, 1 for one that is nearly constant as a pixel at an edge is, 2 for one with
/// gaps, and otherwise 3.
int fitness_as_labels(const Column& column, const Rows& rows) {
  const bool whole =
      std::ranges::all_of(column.numbers, [](double value) { return std::isnan(value) || value == std::trunc(value); });
  if (!whole || column.is_ignored || column.is_category) return 0;
  const std::map<std::string, Index> counts = column.tally(rows);
  const Index classes = std::ssize(counts);
  const bool numbers_the_rows = classes == std::ssize(rows) && classes > 2;
  if (classes < 2 || numbers_the_rows || classes > std::max<Index>(std::ssize(rows) / 3, 10)) return 0;
  const auto is_dominant = [&](const auto& entry) { return 5 * entry.second > 4 * std::ssize(rows); };
  if (classes > 2 && column.words.empty() && std::ranges::any_of(counts, is_dominant)) return 1;
  return std::ranges::any_of(rows, [&](Index row) { return column.is_missing(row); }) ? 2 : 3;
}

std::optional<Index> column_named_as_labels(const Dataset& data, const Rows& rows) {
  for (const std::string name : {"label", "labels", "target", "class", "y"}) {
    if (name == "y" &&
        std::ranges::any_of(data.columns, [](const Column& column) { return io::fold(column.name) == "x"; }))
      break;
    for (Index i = 0; i < data.width; ++i) {
      if (io::fold(data.columns[i].name) == name && fitness_as_labels(data.columns[i], rows) > 0) return i;
    }
  }
  return std::nullopt;
}

Index guess_label_column(const Dataset& data, Warnings& warnings) {
  Rows rows(data.rows);
  std::iota(rows.begin(), rows.end(), 0);
  if (const auto named = column_named_as_labels(data, rows)) return *named;

  // Beside an index or a column to ignore, the next one is the table's end.
  const auto is_aside = [&](Index i) {
    const Column& column = data.columns[i];
    return column.is_ignored || (i == 0 && column.numbers_its_rows());
  };
  Index first = 0;
  Index last = data.width - 1;
  while (first < last && is_aside(first)) ++first;
  while (first < last && is_aside(last)) --last;
  const int first_fitness = first == last ? 0 : fitness_as_labels(data.columns[first], rows);
  const int last_fitness = fitness_as_labels(data.columns[last], rows);
  if (first_fitness + last_fitness == 0) {
    fail(Status::bad_file,
         "{}: neither {} nor {} holds a few classes as words or whole numbers; give --label-column, or --labels",
         data.name, data.title_of(first), data.title_of(last));
  }
  const auto has_words = [](const Column& column) { return !column.words.empty(); };
  const bool only_words = has_words(data.columns[first]) && std::ranges::count_if(data.columns, has_words) == 1;
  const bool takes_first = first_fitness > last_fitness || (first_fitness == last_fitness && only_words);
  if (std::min(first_fitness, last_fitness) > (data.width > 32 ? 1 : 0)) {
    warn(warnings, "{}: the labels were taken from {}, but could be in {}; --label-column settles it", data.name,
         data.title_of(takes_first ? first : last), data.title_of(takes_first ? last : first));
  }
  return takes_first ? first : last;
}

}  // namespace

Labels find_labels(const Dataset& data, Warnings& warnings) {
  if (data.labels) return {&*data.labels, std::nullopt};
  if (!data.is_table()) return {};
  const Index column = data.label_column ? *data.label_column : guess_label_column(data, warnings);
  return {&data.columns[column], column};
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
