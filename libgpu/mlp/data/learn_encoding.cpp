// Learns what each column holds, and its categories, from the training rows.
#include <algorithm>
#include <set>

#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/encoder.hpp"
#include "libgpu/mlp/data/truth.hpp"
#include "libgpu/mlp/data/words.hpp"

namespace libgpu::mlp {
namespace {

enum class Content : std::uint8_t { numbers, times, categories };

/// Fewer different values than this are all levels, and never free text.
constexpr std::size_t many = 32;
/// Each one-hot level is an input. The place of an embedded one must be exact in float32.
constexpr std::size_t most_one_hot_levels = 1000;
constexpr std::size_t most_embedded_levels = std::size_t{1} << 23;

/// Counts cells of one kind, and their different texts up to a bound.
struct Census {
  static constexpr std::size_t few = 12;

  Index cells = 0;
  Index first_row = 0;
  std::set<std::string> texts;

  void add(const Column& column, Index row) {
    if (cells++ == 0) first_row = row;
    if (is_few()) texts.insert(column.key(row));
  }
  [[nodiscard]] bool is_few() const { return texts.size() <= few; }
};

/// Whether all its numbers are dates such as 20240131, of which there are too many for that to be chance.
bool holds_compact_dates(const Column& column) {
  Census dates;
  for (Index row = 0; row < column.size(); ++row) {
    if (column.is_missing(row)) continue;
    if (column.numbers[row] < 1e7 || !io::parse_date(column.key(row))) return false;
    dates.add(column, row);
  }
  return dates.texts.size() > Census::few / 2;
}

/// Refuses numbers or dates with words among them, unless the column looks like codes or grades such as 1, 2, 3+.
Content content_of(const Dataset& data, Index index) {
  const Column& column = data.columns[index];
  if (column.holds_times) return Content::times;
  if (column.is_category || column.holds_codes()) return Content::categories;
  if (column.count(Column::Cell::word) == 0) return holds_compact_dates(column) ? Content::times : Content::numbers;

  Census numbers;
  Census dates;
  Census words;
  for (Index row = 0; row < column.size(); ++row) {
    if (column.cell(row) == Column::Cell::number) numbers.add(column, row);
    if (!column.is_word(row)) continue;
    if (const std::string text = column.key(row); !marks_a_gap(text))
      (io::parse_date(text) ? dates : words).add(column, row);
  }
  const bool mostly_dates = dates.cells > numbers.cells;
  const Census& values = mostly_dates ? dates : numbers;
  const Census& stray = mostly_dates ? numbers : dates;
  const Index others = words.cells + stray.cells;
  if (others == 0) return mostly_dates ? Content::times : Content::categories;
  const bool is_damaged = values.is_few() ? others == 1 && values.cells > 1
                                          : 10 * others < values.cells || (words.is_few() && stray.is_few());
  if (!is_damaged) return Content::categories;
  const Index row = (words.cells > 0 ? words : stray).first_row;
  fail(Status::bad_file,
       "{}: {} holds {}, but here it has {}; empty that cell, or give --category-columns or --ignore-columns",
       data.place_of(row), data.title_of(index), mostly_dates ? "dates" : "numbers", io::quoted(column.key(row)));
}

/// If a column has a single missing-value mark, such as ?, that gets no level and acts as an empty cell. NA among codes
/// such as EU is a code.
void drop_sole_gap_mark(const Column& column, std::map<std::string, Index>& counts) {
  const auto is_mark = [](const auto& entry) { return marks_a_gap(entry.first); };
  const auto is_code = [](const auto& entry) {
    return entry.first != "NA" && entry.first.size() == 2 &&
           std::ranges::all_of(entry.first, [](char c) { return c >= 'A' && c <= 'Z'; });
  };
  if (std::ranges::count_if(counts, is_mark) != 1 || column.count(Column::Cell::empty) > 0 || column.is_category)
    return;
  const auto mark = std::ranges::find_if(counts, is_mark);
  const bool is_a_name =
      io::fold(mark->first) == "none" || (mark->first == "NA" && std::ranges::any_of(counts, is_code));
  if (!is_a_name) counts.erase(mark);
}

/// In a column of many distinct values, those that occur once are identifiers and get no level.
std::vector<std::string> levels_of(const Dataset& data, Index index, std::map<std::string, Index> counts,
                                   std::size_t most, Warnings& warnings) {
  drop_sole_gap_mark(data.columns[index], counts);
  std::vector<std::pair<std::string, Index>> frequent;
  std::ranges::copy_if(counts, std::back_inserter(frequent),
                       [&](const auto& entry) { return entry.second > 1 || counts.size() < many; });
  std::ranges::stable_sort(frequent, std::greater(), &std::pair<std::string, Index>::second);
  if (frequent.size() > most) {
    warn(warnings,
         "{}: {} has {} different values in the training rows; the limit is the {} most frequent, and the others count "
         "as missing",
         data.name, data.title_of(index), counts.size(), most);
    frequent.resize(most);
  } else if (frequent.size() >= many && !data.columns[index].is_category) {
    warn(warnings, "{}: {} was taken as {} categories, such as {}", data.name, data.title_of(index), frequent.size(),
         io::quoted(frequent[0].first));
  } else if (frequent.empty()) {
    warn(warnings, "{}: no value of {} comes twice, so it was left out", data.name, data.title_of(index));
  }
  std::vector<std::string> levels(frequent.size());
  std::ranges::transform(frequent, levels.begin(), &std::pair<std::string, Index>::first);
  std::ranges::sort(levels);
  return levels;
}

/// The weekday, the month and the hour, each if it varies.
void add_calendar(Feature feature, const Values& times, const Rows& rows, std::vector<Feature>& features) {
  for (const Part part : {Part::weekday, Part::month, Part::hour}) {
    std::set<std::string> levels;
    for (const Index row : rows) {
      if (!std::isnan(times[row])) levels.insert(calendar_level(part, times[row]));
    }
    feature.part = part;
    feature.levels.assign(levels.begin(), levels.end());
    if (levels.size() > 1) features.push_back(feature);
  }
}

/// Adds the features of a column of words. Phrases give their words, and are also categories if they often repeat.
void learn_words(const Dataset& data, Feature feature, const Rows& rows, bool embeds, std::vector<Feature>& features,
                 Warnings& warnings) {
  const Column& column = data.columns[feature.column];
  std::map<std::string, Index> counts = column.tally(rows);
  if (embeds && !column.is_category && counts.size() >= many && are_phrases(counts)) {
    Feature text = feature;
    text.part = Part::words;
    text.levels = vocabulary_of(counts);
    if (!text.levels.empty()) {
      features.push_back(std::move(text));
      if (4 * counts.size() > rows.size()) return;
    }
  }
  feature.levels =
      levels_of(data, feature.column, std::move(counts), embeds ? most_embedded_levels : most_one_hot_levels, warnings);
  if (!feature.levels.empty()) features.push_back(std::move(feature));
}

/// Adds a column's features, and the values of the one that is a number.
void learn_column(const Dataset& data, Index index, const Rows& rows, bool embeds, std::vector<Feature>& features,
                  std::vector<Values>& values, Warnings& warnings) {
  Feature feature{.name = data.name_of(index), .column = index, .levels = {}};
  const Content content = data.is_table() ? content_of(data, index) : Content::numbers;
  if (content == Content::categories) return learn_words(data, std::move(feature), rows, embeds, features, warnings);
  values.push_back(content == Content::times ? times_of(data, index, nullptr) : numbers_of(data, index, nullptr));
  feature.part = content == Content::times ? Part::time : Part::value;
  feature.notation = values.back().notation;
  features.push_back(feature);
  if (content == Content::times) add_calendar(feature, values.back(), rows, features);
}

}  // namespace

Encoding Encoding::plain(Index inputs, Index classes) {
  Encoding encoding;
  encoding.columns = inputs;
  encoding.label_names.resize(1);
  for (Index i = 0; i < inputs; ++i) encoding.features.push_back({.name = {}, .column = i, .levels = {}});
  for (Index i = 0; i < classes; ++i) encoding.classes.push_back(std::to_string(i));
  return encoding;
}

bool Encoding::takes_only_numbers() const {
  const auto is_number = [](const Feature& feature) { return feature.part == Part::value && feature.levels.empty(); };
  return std::ranges::all_of(features, is_number) &&
         std::ranges::adjacent_find(features, std::greater_equal(), &Feature::column) == features.end();
}

Index Encoding::inputs() const {
  Index sum = 0;
  for (const Feature& feature : features) sum += feature.inputs();
  return sum;
}

std::vector<Index> Encoding::columns_read() const {
  std::set<Index> read;
  for (const Feature& feature : features) read.insert(feature.column);
  return {read.begin(), read.end()};
}

Encoding learn_encoding(const Context& context, const Dataset& data, const Labels& labels, const Rows& rows,
                        Problem problem, const Settings& settings, Warnings& warnings) {
  const bool embeds = settings.recipe == Recipe::automatic;
  Encoding encoding;
  if (problem == Problem::regression) {
    encoding.targets = learn_targets(data, labels, rows, warnings);
  } else {
    encoding.classes = learn_classes(data, labels, rows, settings.problem == Problem::classification, warnings);
  }
  encoding.columns = data.width;
  encoding.label_columns = labels.columns;
  for (const Column* column : labels.values) encoding.label_names.push_back(column->name);
  encoding.weight_column = data.weight_column;
  std::vector<Values> values;
  // The last feature is never taken for an index.
  const Index indexes =
      std::min(data.index_columns(), data.width - std::ssize(labels.columns) - (data.weight_column ? 2 : 1));
  for (Index index = 0; index < data.width; ++index) {
    if (labels.holds(index) || (data.is_table() && data.columns[index].is_ignored)) continue;
    if (index < indexes) {
      warn(warnings, "{}: {} only numbers the rows, and was left out", data.name, data.title_of(index));
    } else {
      learn_column(data, index, rows, embeds, encoding.features, values, warnings);
    }
  }
  if (encoding.features.empty()) fail(Status::bad_file, "{}: it has no feature beside its labels", data.name);
  std::vector<Feature*> numbers;
  for (Feature& feature : encoding.features) {
    if (feature.levels.empty()) numbers.push_back(&feature);
  }
  const Scaling scaling = settings.scaling == Scaling::automatic && data.images ? Scaling::shared : settings.scaling;
  encoding.has_pixels = learn_scales(context, numbers, values, rows, scaling);
  if (embeds && !encoding.has_pixels) learn_quantiles(context, numbers, values, rows);
  return encoding;
}

}  // namespace libgpu::mlp
