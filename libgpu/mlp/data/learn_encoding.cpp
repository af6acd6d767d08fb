// Learns scales, categories and classes from the training rows.
#include <algorithm>
#include <set>

#include "libgpu/core/parallel.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

/// Sums about a value near the data, which keeps the variance of large numbers accurate.
struct Moments {
  double origin = 0;
  double count = 0;
  double sum = 0;
  double squares = 0;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  void add(double value) {
    if (std::isnan(value)) return;
    count += 1;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    lowest = std::min(lowest, value);
    highest = std::max(highest, value);
  }
  [[nodiscard]] double mean() const { return count == 0 ? 0 : origin + (sum / count); }
  [[nodiscard]] double variance() const {
    return count == 0 ? 0 : std::max(0.0, (squares - (sum * sum / count)) / count);
  }
};

std::vector<Moments> moments_of(const Context& context, const Dataset& data, const std::vector<Feature*>& features,
                                const Rows& rows) {
  std::vector<Moments> all(features.size());
  parallel_ranges(context.threads(), std::ssize(all), 32, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const auto first =
          std::ranges::find_if(rows, [&](Index row) { return !std::isnan(data.number(row, features[i]->column)); });
      if (first != rows.end()) all[i].origin = data.number(*first, features[i]->column);
    }
    for (const Index row : rows) {
      for (Index i = begin; i < end; ++i) all[i].add(data.number(row, features[i]->column));
    }
  });
  return all;
}

/// Many columns that mostly span one range are pixels. Scaled one by one, those that are nearly always dark would
/// shout.
bool look_like_pixels(const std::vector<Moments>& all) {
  constexpr std::size_t fewest = 64;
  if (all.size() < fewest) return false;
  const double lowest = std::ranges::min(all, {}, &Moments::lowest).lowest;
  const double highest = std::ranges::max(all, {}, &Moments::highest).highest;
  const auto spans = [&](const Moments& each) {
    return each.lowest == lowest && each.highest - lowest >= (highest - lowest) / 2;
  };
  return 2 * std::ranges::count_if(all, spans) > std::ssize(all);
}

void learn_scales(const Context& context, const Dataset& data, const Rows& rows, Scaling scaling, Encoding& encoding) {
  std::vector<Feature*> features;
  for (Feature& feature : encoding.features) {
    if (feature.levels.empty()) features.push_back(&feature);
  }
  const std::vector<Moments> all = moments_of(context, data, features, rows);
  if (scaling == Scaling::automatic)
    scaling = data.images || look_like_pixels(all) ? Scaling::shared : Scaling::columns;
  double count = 0;
  double shared_mean = 0;
  double shared_variance = 0;
  for (const Moments& each : all) count += each.count;
  for (const Moments& each : all) shared_mean += each.mean() * each.count / std::max(count, 1.0);
  for (const Moments& each : all)
    shared_variance += (each.variance() + std::pow(each.mean() - shared_mean, 2)) * each.count / std::max(count, 1.0);

  for (std::size_t i = 0; i < all.size(); ++i) {
    Feature& feature = *features[i];
    feature.missing = all[i].mean();
    if (scaling == Scaling::none) continue;
    // A constant has taught nothing, so no later value of it may count.
    const double variance = scaling == Scaling::shared ? shared_variance : all[i].variance();
    feature.mean = scaling == Scaling::shared ? shared_mean : all[i].mean();
    feature.scale = variance > 0 ? 1 / std::sqrt(variance) : 0;
  }
}

/// Whether a column is categories. Where it mixes many numbers with a few words, those are likely damage.
bool holds_categories(const Dataset& data, Index index, const Rows& rows, Warnings& warnings) {
  const Column& column = data.columns[index];
  if (column.is_category || column.words.empty()) return column.is_category;
  const auto words = std::ranges::count_if(column.codes, [](std::int32_t code) { return code >= 0; });
  const auto numbers = std::ranges::count_if(column.numbers, [](double value) { return !std::isnan(value); });
  if (words >= numbers) return true;
  const Index row = std::ranges::find(column.codes, 0) - column.codes.begin();
  constexpr std::size_t few = 12;
  if (words == 1 || (10 * words < numbers && column.tally(rows).size() > few)) {
    fail(Status::bad_file,
         "{}: {} holds numbers, but here it has {}; empty that cell, or give --category-columns or --ignore-columns",
         data.place_of(row), data.title_of(index), io::quoted(column.key(row)));
  }
  warn(warnings, "{}: {} has {} among its numbers, so its values were taken as categories", data.place_of(row),
       data.title_of(index), io::quoted(column.key(row)));
  return true;
}

/// Among many values, those that come once are names and teach nothing.
std::vector<std::string> levels_of(const Column& column, const Rows& rows) {
  constexpr std::size_t many = 32;
  constexpr std::size_t most = 1000;
  const std::map<std::string, Index> counts = column.tally(rows);
  std::vector<std::string> levels;
  for (const auto& [key, count] : counts) {
    if (count > 1 || counts.size() < many) levels.push_back(key);
  }
  std::ranges::stable_sort(levels, std::greater(), [&](const std::string& key) { return counts.at(key); });
  levels.resize(std::min(levels.size(), most));
  std::ranges::sort(levels);
  return levels;
}

std::optional<Feature> feature_of(const Dataset& data, Index index, const Rows& rows, Warnings& warnings) {
  Feature feature{.name = data.name_of(index), .column = index, .levels = {}};
  if (!data.is_table()) return feature;
  const Column& column = data.columns[index];
  if (column.is_ignored) return std::nullopt;
  if (index == 0 && data.width > 2 && column.numbers_its_rows()) {
    warn(warnings, "{}: {} only numbers the rows, and was left out", data.name, data.title_of(index));
    return std::nullopt;
  }
  if (!holds_categories(data, index, rows, warnings)) return feature;
  feature.levels = levels_of(column, rows);
  if (feature.levels.size() > 30 && !column.is_category) {
    warn(warnings, "{}: {} was taken as {} categories, such as {}, and not as numbers", data.name, data.title_of(index),
         feature.levels.size(), io::quoted(feature.levels[0]));
  }
  if (!feature.levels.empty()) return feature;
  warn(warnings, "{}: no value of {} comes twice, so it was left out", data.name, data.title_of(index));
  return std::nullopt;
}

/// Numbers by value, and then words.
std::vector<std::string> learn_classes(const Dataset& data, const Labels& labels, const Rows& rows,
                                       Warnings& warnings) {
  const std::string where = labels.column ? data.title_of(*labels.column) : "the labels";
  std::vector<std::string> classes;
  std::set<std::string> folded;
  for (const auto& [name, count] : labels.values->tally(rows)) {
    classes.push_back(name);
    if (!folded.insert(io::fold(name)).second)
      warn(warnings, "{}: the class {} is spelt much like another, and was kept apart from it", data.name,
           io::quoted(name));
  }
  if (classes.size() < 2)
    fail(Status::bad_file, "{}: all {} training rows are of the class {}; a classifier needs two", data.name,
         rows.size(), io::quoted(classes[0]));
  const auto value_of = [](const std::string& name) { return io::parse_number(name).value_or(HUGE_VAL); };
  const auto has_fraction = [&](const std::string& name) { return value_of(name) != std::trunc(value_of(name)); };
  // Only a column can have been taken for the labels by mistake.
  if (labels.column && classes.size() > 20 &&
      (std::ranges::any_of(classes, has_fraction) ? 5 : 2) * classes.size() > rows.size()) {
    fail(Status::bad_file,
         "{}: there are {} different values in {}, which are too many to be classes; check --label-column", data.name,
         classes.size(), where);
  }
  std::ranges::stable_sort(classes, {}, value_of);
  return classes;
}

}  // namespace

Encoding Encoding::plain(Index inputs, Index classes) {
  Encoding encoding;
  encoding.columns = inputs;
  for (Index i = 0; i < inputs; ++i) encoding.features.push_back({.name = {}, .column = i, .levels = {}});
  for (Index i = 0; i < classes; ++i) encoding.classes.push_back(std::to_string(i));
  return encoding;
}

Index Encoding::inputs() const {
  Index sum = 0;
  for (const Feature& feature : features) sum += feature.inputs();
  return sum;
}

Encoding learn_encoding(const Context& context, const Dataset& data, const Labels& labels, const Rows& rows,
                        Scaling scaling, Warnings& warnings) {
  Encoding encoding{.features = {},
                    .classes = learn_classes(data, labels, rows, warnings),
                    .columns = data.width,
                    .label_column = labels.column,
                    .label_name = labels.values->name};
  for (Index index = 0; index < data.width; ++index) {
    if (index == labels.column) continue;
    if (auto feature = feature_of(data, index, rows, warnings)) encoding.features.push_back(std::move(*feature));
  }
  if (encoding.features.empty()) fail(Status::bad_file, "{}: it has no feature beside its labels", data.name);
  learn_scales(context, data, rows, scaling, encoding);
  return encoding;
}

}  // namespace libgpu::mlp
