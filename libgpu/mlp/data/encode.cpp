// Turns rows of data into inputs and classes.
#include <algorithm>
#include <array>
#include <chrono>
#include <unordered_map>

#include "libgpu/core/parallel.hpp"
#include "libgpu/io/numbers.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

/// Finds cells among a model's classes or levels. A cell that no name spells exactly may match the one name that
/// differs only in case and the like, or that is the same number.
class Lookup {
 public:
  explicit Lookup(const std::vector<std::string>& names) : names_(names) {
    for (std::int32_t i = 0; i < std::ssize(names); ++i) {
      known_.emplace(names[i], i);
      folded_.emplace(io::fold(names[i]), i);
      if (const auto value = value_of(names[i]))
        spelling_matters_ = !by_value_.emplace(*value, i).second || spelling_matters_;
    }
  }

  /// A place among the names, or no_label or unknown_class.
  std::int32_t find(const Column& column, Index row) {
    const auto [entry, is_new] = known_.try_emplace(column.key(row), unknown_class);
    if (is_new) entry->second = find_similar(entry->first, column.numbers[row]);
    return entry->second;
  }

 private:
  static bool is_digits(const std::string& text) { return text.find_first_not_of("0123456789") == std::string::npos; }

  static std::optional<double> value_of(const std::string& text) {
    const std::string word = io::fold(text);
    if (word == "true" || word == "false") return word == "true" ? 1 : 0;
    auto value = io::parse_number(text);
    if (!value) value = io::parse_number(text, ',');
    return value && std::isfinite(*value) && !is_zero_padded(text) ? value : std::nullopt;
  }

  [[nodiscard]] std::int32_t find_similar(const std::string& key, double number) const {
    if (const std::string folded = io::fold(key); folded_.count(folded) == 1) return folded_.find(folded)->second;
    if (marks_a_gap(key)) return no_label;
    const std::optional<double> value = value_of(key);
    if (!value || spelling_matters_) return unknown_class;
    const auto same = by_value_.find(std::isnan(number) ? *value : number);
    // Two strings of digits that differ are two codes, also where float64 cannot tell them apart.
    return same == by_value_.end() || (is_digits(key) && is_digits(names_[same->second])) ? unknown_class
                                                                                          : same->second;
  }

  const std::vector<std::string>& names_;
  std::unordered_map<std::string, std::int32_t> known_{{"", no_label}};
  std::unordered_multimap<std::string, std::int32_t> folded_;
  std::unordered_map<double, std::int32_t> by_value_;
  bool spelling_matters_ = false;  ///< Two names are the same number, as 2.1 and 2.10 are.
};

std::vector<std::int32_t> levels_in(const Dataset& data, Index index, const Feature& feature) {
  Column spare;
  const Column& column = data.column(index, spare);
  if (column.holds_times)
    fail(Status::bad_file, "{}: {} holds times, but the model takes categories there", data.name, data.title_of(index));
  Lookup lookup(feature.levels);
  std::vector<std::int32_t> levels(data.rows);
  for (Index row = 0; row < data.rows; ++row) levels[row] = lookup.find(column, row);
  return levels;
}

/// A month that training never saw sets no input. The point in time is still an input, so there is no warning.
std::vector<std::int32_t> calendar_levels_in(const Values& times, Index rows, const Feature& feature) {
  std::vector<std::int32_t> levels(rows, no_label);
  for (Index row = 0; row < rows; ++row) {
    if (std::isnan(times[row])) continue;
    const auto found = std::ranges::find(feature.levels, calendar_level(feature.part, times[row]));
    if (found != feature.levels.end()) levels[row] = static_cast<std::int32_t>(found - feature.levels.begin());
  }
  return levels;
}

/// A date such as 28-May cannot be placed among dates with a year, whose mean is the feature's value for a gap.
void check_years(const Dataset& data, Index column, const Values& times, const Feature& feature) {
  for (Index row = 0; row < data.rows; ++row) {
    if (std::isnan(times[row]) || io::lacks_year(times[row]) == io::lacks_year(feature.missing)) continue;
    fail(Status::bad_file, "{}: {} has a date {} a year, unlike the dates in training; write all in the same way",
         data.place_of(row), data.title_of(column), io::lacks_year(times[row]) ? "without" : "with");
  }
}

}  // namespace

std::string calendar_level(Part part, double seconds) {
  namespace chrono = std::chrono;
  constexpr std::array weekdays{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  constexpr std::array months{"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
  const chrono::sys_seconds time{chrono::seconds(static_cast<Index>(std::floor(seconds)))};
  const chrono::sys_days day = chrono::floor<chrono::days>(time);
  if (part == Part::weekday) return weekdays[chrono::weekday(day).c_encoding()];
  if (part == Part::month) return months[static_cast<unsigned>(chrono::year_month_day(day).month()) - 1];
  return fmt::format("{:02}", chrono::floor<chrono::hours>(time - day).count());
}

Encoder::Encoder(const Encoding& encoding, const Dataset& data, const Binding& binding) : data_(data) {
  std::map<Index, Values> times;  // By column, since several features share one.
  for (std::size_t i = 0; i < encoding.features.size(); ++i) {
    const Feature& feature = encoding.features[i];
    const Index column = binding.columns[i];
    const bool is_time = feature.part != Part::value;
    if (is_time && !times.contains(column)) times[column] = times_of(data, column, &feature.notation);
    if (feature.part == Part::time) check_years(data, column, times[column], feature);
    if (feature.levels.empty()) {
      numbers_.push_back({&feature, width_, is_time ? times[column] : numbers_of(data, column, &feature.notation)});
    } else {
      categories_.push_back(
          {width_, column,
           is_time ? calendar_levels_in(times[column], data.rows, feature) : levels_in(data, column, feature)});
    }
    width_ += feature.inputs();
  }
}

template <class Set>
void Encoder::for_each_input(Index row, const Set& set) const {
  for (const auto& [feature, input, values] : numbers_) {
    const double value = row == empty_row ? NAN : values[row];
    set(input, static_cast<float>(((std::isnan(value) ? feature->missing : value) - feature->mean) * feature->scale));
  }
  for (const Category& category : categories_) {
    const std::int32_t level = row == empty_row ? no_label : category.levels[row];
    set(category.first_input + std::max(level, 0), level >= 0 ? 1.0F : 0.0F);
  }
  set(width_, 1.0F);
}

Examples Encoder::encode(const Context& context, std::span<const Index> rows, Warnings& warnings) const {
  Examples examples(std::ssize(rows), padded(width_), std::ssize(numbers_) + std::ssize(categories_) + 1);
  parallel_ranges(context.threads(), examples.rows, ceil_div(1 << 16, examples.stride), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (examples.is_sparse()) {
        Examples::Entry* entry = &examples.entries[i * examples.entries_in_a_row];
        for_each_input(rows[i],
                       [&](Index input, float value) { *entry++ = {static_cast<std::int32_t>(input), value}; });
      } else {
        float* inputs = examples.inputs.get() + (i * examples.stride);
        std::fill_n(inputs, examples.stride, 0.0F);
        for_each_input(rows[i], [&](Index input, float value) { inputs[input] = value; });
      }
    }
  });
  for (const Category& category : categories_) {
    if (std::ranges::any_of(rows,
                            [&](Index row) { return row != empty_row && category.levels[row] == unknown_class; })) {
      warn(warnings, "{}: {} has values that training saw seldom or never, which count as missing", data_.name,
           data_.title_of(category.column));
    }
  }
  return examples;
}

std::vector<std::int32_t> classes_of(const Encoding& encoding, const Dataset& data, const Labels& labels,
                                     const Rows& rows, Warnings& warnings) {
  std::vector<std::int32_t> classes(rows.size(), no_label);
  Lookup lookup(encoding.classes);
  for (std::size_t i = 0; i < rows.size() && labels.values != nullptr; ++i) {
    if (rows[i] != empty_row) classes[i] = lookup.find(*labels.values, rows[i]);
  }
  if (const auto unknown = std::ranges::find(classes, unknown_class); unknown != classes.end()) {
    const Index row = rows[unknown - classes.begin()];
    warn(warnings, "{}: the model has no class {}; {} such rows count as wrong", data.place_of(row),
         io::quoted(labels.values->key(row)), std::ranges::count(classes, unknown_class));
  }
  return classes;
}

}  // namespace libgpu::mlp
