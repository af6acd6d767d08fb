// Turns rows of data into inputs and classes.
#include <algorithm>
#include <unordered_map>

#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

/// The place of each row's key among `names`, or no_label or unknown_class. Where no name is spelt just so, the one
/// that differs only in case and the like serves.
std::vector<std::int32_t> places_of(const std::vector<std::string>& names, const Column& column,
                                    std::span<const Index> rows) {
  std::unordered_map<std::string, std::int32_t> known{{"", no_label}};
  std::unordered_multimap<std::string, std::int32_t> folded;
  for (std::int32_t i = 0; i < std::ssize(names); ++i) {
    known.emplace(names[i], i);
    folded.emplace(io::fold(names[i]), i);
  }
  std::vector<std::int32_t> places;
  places.reserve(rows.size());
  for (const Index row : rows) {
    const auto [entry, is_new] = known.try_emplace(column.key(row), unknown_class);
    if (is_new && folded.count(io::fold(entry->first)) == 1)
      entry->second = folded.find(io::fold(entry->first))->second;
    places.push_back(entry->second);
  }
  return places;
}

/// A feature, where the data has it, and where its inputs start.
struct Source {
  const Feature* feature;
  Index column;
  Index first_input;
};

void check_numbers(const Dataset& data, Index index, std::span<const Index> rows) {
  if (!data.is_table() || data.columns[index].words.empty()) return;
  const Column& column = data.columns[index];
  const auto word = std::ranges::find_if(rows, [&](Index row) { return column.is_word(row); });
  if (word == rows.end()) return;
  fail(Status::bad_file, "{}: {} is {}, but the model takes a number there", data.place_of(*word), data.title_of(index),
       io::quoted(column.key(*word)));
}

void set_levels(const Dataset& data, const Source& source, std::span<const Index> rows, Index stride, float* inputs,
                Warnings& warnings) {
  if (!data.is_table()) {
    fail(Status::bad_file, "{}: the model's feature {} is a category, which only a table can hold", data.name,
         source.feature->column);
  }
  const std::vector<std::int32_t> places = places_of(source.feature->levels, data.columns[source.column], rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (places[i] >= 0) inputs[(i * stride) + source.first_input + places[i]] = 1;
  }
  if (std::ranges::count(places, unknown_class) > 0) {
    warn(warnings, "{}: {} has values that training saw seldom or never, which count as missing", data.name,
         data.title_of(source.column));
  }
}

}  // namespace

Examples encode(const Context& context, const Encoding& encoding, const Dataset& data, const Binding& binding,
                std::span<const Index> rows, Warnings& warnings) {
  std::vector<Source> numbers;
  std::vector<Source> categories;
  Index width = 0;
  for (std::size_t i = 0; i < encoding.features.size(); ++i) {
    const Feature& feature = encoding.features[i];
    (feature.levels.empty() ? numbers : categories).push_back({&feature, binding.columns[i], width});
    width += feature.inputs();
  }
  for (const Source& source : numbers) check_numbers(data, source.column, rows);

  const Index stride = padded(width);
  require_host_memory(static_cast<double>(rows.size()) * static_cast<double>(stride) * sizeof(float),
                      "the encoded samples");
  Examples examples{std::ssize(rows), stride, std::make_unique_for_overwrite<float[]>(rows.size() * stride)};
  parallel_ranges(context.threads(), examples.rows, ceil_div(1 << 16, stride), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      float* inputs = examples.inputs.get() + (i * stride);
      std::fill_n(inputs, stride, 0.0F);
      inputs[width] = 1;
      for (const auto& [feature, column, first_input] : numbers) {
        const double value = data.number(rows[i], column);
        inputs[first_input] =
            static_cast<float>(((std::isnan(value) ? feature->missing : value) - feature->mean) * feature->scale);
      }
    }
  });
  for (const Source& source : categories) set_levels(data, source, rows, stride, examples.inputs.get(), warnings);
  return examples;
}

std::vector<std::int32_t> classes_of(const Encoding& encoding, const Dataset& data, const Labels& labels,
                                     const Rows& rows, Warnings& warnings) {
  std::vector<std::int32_t> classes =
      labels.values == nullptr ? std::vector(rows.size(), no_label) : places_of(encoding.classes, *labels.values, rows);
  if (const auto unknown = std::ranges::find(classes, unknown_class); unknown != classes.end()) {
    const Index row = rows[unknown - classes.begin()];
    warn(warnings, "{}: the model has no class {}; {} such rows count as wrong", data.place_of(row),
         io::quoted(labels.values->key(row)), std::ranges::count(classes, unknown_class));
  }
  return classes;
}

}  // namespace libgpu::mlp
