#include "libgpu/mlp/data/encoder.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/mlp/data/lookup.hpp"

namespace libgpu::mlp {
namespace {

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

double Feature::scaled(double value) const { return ((std::isnan(value) ? missing : value) - mean) * scale; }

float Feature::clipped(double value) const {
  constexpr double bound = 3;
  const double finite = std::clamp(scaled(value), -1e100, 1e100);
  return static_cast<float>(finite / std::sqrt(1 + (finite * finite / (bound * bound))));
}

float Feature::place_of(double value) const {
  if (std::isnan(value)) return static_cast<float>(knots.size());
  const auto above = std::upper_bound(knots.begin() + 1, knots.end() - 1, value);
  const double share = std::clamp((value - above[-1]) / (*above - above[-1]), 0.0, 1.0);
  return static_cast<float>(static_cast<double>(above - knots.begin() - 1) + share);
}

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
    const bool is_time = feature.reads_times();
    if (is_time && !times.contains(column)) times[column] = times_of(data, column, &feature.notation);
    if (feature.part == Part::time) check_years(data, column, times[column], feature);
    if (feature.levels.empty()) {
      numbers_.push_back({&feature, width_, is_time ? times[column] : numbers_of(data, column, &feature.notation)});
    } else if (feature.part == Part::words) {
      Column spare;
      texts_.push_back({&feature, find_words(data.column(column, spare), feature.levels)});
    } else {
      categories_.push_back(
          {&feature, width_, column,
           is_time ? calendar_levels_in(times[column], data.rows, feature) : levels_in(data, column, feature)});
    }
    width_ += feature.inputs();
  }
}

Encoder Encoder::mixed(const Rows& rows, Index column, const Rows& others) const {
  const auto rows_of = [&](const Feature* feature) -> const Rows& { return feature->column == column ? others : rows; };
  Encoder part(data_, width_);
  for (const Number& number : numbers_) {
    std::vector<double> values(rows.size());
    std::ranges::transform(rows_of(number.feature), values.begin(), [&](Index row) { return number.values[row]; });
    part.numbers_.push_back({number.feature, number.input, Values(std::move(values))});
  }
  for (const Category& category : categories_) {
    std::vector<std::int32_t> levels(rows.size());
    std::ranges::transform(rows_of(category.feature), levels.begin(), [&](Index row) { return category.levels[row]; });
    part.categories_.push_back({category.feature, category.first_input, category.column, std::move(levels)});
  }
  for (const Text& text : texts_) {
    Bags& bags = part.texts_.emplace_back(Text{text.feature, {}}).bags;
    for (const Index row : rows_of(text.feature)) bags.add(text.bags[row]);
  }
  return part;
}

template <class Set>
void Encoder::for_each_input(Index row, const Set& set) const {
  for (const Number& number : numbers_) set(number.input, static_cast<float>(number.feature->scaled(number.at(row))));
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
  warn_of_new_levels(rows, warnings);
  return examples;
}

Fields Encoder::encode_fields(const Context& context, std::span<const Index> rows, Warnings& warnings) const {
  const auto is_embedded = [](const Number& number) { return !number.feature->knots.empty(); };
  const Index places = std::ranges::count_if(numbers_, is_embedded) + std::ssize(categories_);
  const Index width = std::ssize(numbers_) + places;
  Fields fields;
  fields.rows = std::ssize(rows);
  require_host_memory(static_cast<double>(fields.rows * width) * sizeof(float), "the encoded samples");
  fields.cells.resize(fields.rows * width);
  parallel_ranges(context.threads(), fields.rows, ceil_div(1 << 14, width + 1), [&](Index begin, Index end) {
    float* cell = fields.cells.data() + (begin * width);
    for (const Index row : rows.subspan(begin, end - begin)) {
      for (const Number& number : numbers_) *cell++ = number.feature->clipped(number.at(row));
      for (const Number& number : numbers_) {
        if (is_embedded(number)) *cell++ = number.feature->place_of(number.at(row));
      }
      for (const Category& category : categories_) {
        const std::int32_t level = row == empty_row ? no_label : category.levels[row];
        *cell++ = static_cast<float>(level >= 0 ? level : std::ssize(category.feature->levels));
      }
    }
  });
  for (const Index row : rows) {
    for (const Text& text : texts_)
      fields.bags.add(row == empty_row ? std::span<const std::int32_t>() : text.bags[row]);
  }
  warn_of_new_levels(rows, warnings);
  return fields;
}

void Encoder::warn_of_new_levels(std::span<const Index> rows, Warnings& warnings) const {
  for (const Category& category : categories_) {
    if (std::ranges::any_of(rows,
                            [&](Index row) { return row != empty_row && category.levels[row] == unknown_class; })) {
      warn(warnings, "{}: {} has values that training saw seldom or never, which count as missing", data_.name,
           data_.title_of(category.column));
    }
  }
}

}  // namespace libgpu::mlp
