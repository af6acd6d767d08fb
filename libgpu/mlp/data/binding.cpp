// Finds a model's features and labels in new data.
#include <algorithm>
#include <unordered_map>

#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/encoding.hpp"

namespace libgpu::mlp {
namespace {

/// The columns of a table by name; a spelling that differs only in case and the like serves too.
class Names {
 public:
  explicit Names(const Dataset& data) {
    for (Index i = 0; i < data.width; ++i) {
      const std::string name = data.name_of(i);
      if (name.empty()) continue;
      exact_.emplace(name, i);
      folded_.emplace(loose_name(name), i);
    }
  }

  [[nodiscard]] bool empty() const { return exact_.empty(); }
  [[nodiscard]] std::optional<Index> find(const std::string& name) const {
    if (name.empty()) return std::nullopt;
    if (exact_.count(name) == 1) return exact_.find(name)->second;
    const std::string key = loose_name(name);
    return folded_.count(key) == 1 ? std::optional(folded_.find(key)->second) : std::nullopt;
  }
  [[nodiscard]] bool is_repeated(const std::string& name) const { return exact_.count(name) > 1; }

 private:
  std::unordered_multimap<std::string, Index> exact_;
  std::unordered_multimap<std::string, Index> folded_;
};

Labels labels_at(const Dataset& data, std::optional<Index> column) {
  if (data.labels) return {&*data.labels, std::nullopt};
  if (data.label_column) column = data.label_column;
  if (!column || !data.is_table()) return {};
  return {&data.columns[*column], column};
}

/// Empty if either side has no names, or if they do not tell the model's columns apart.
std::optional<Binding> bind_by_name(const Encoding& encoding, const Dataset& data, const Names& names) {
  const auto is_nameless = [&](const Feature& feature) {
    return feature.name.empty() || names.is_repeated(feature.name);
  };
  if (std::ranges::any_of(encoding.features, is_nameless) || names.empty()) return std::nullopt;
  if (std::ranges::none_of(encoding.features,
                           [&](const Feature& feature) { return names.find(feature.name).has_value(); })) {
    // pandas numbers the columns that have no names.
    if (encoding.features[0].name == "0" || names.find("0")) return std::nullopt;
    const auto heads_a_column = [&](const std::string& level) { return names.find(level).has_value(); };
    if (std::ranges::all_of(encoding.features, [&](const Feature& feature) {
          return std::ranges::any_of(feature.levels, heads_a_column);
        })) {
      fail(Status::bad_file,
           "{}: its first row was taken as a header, but holds values that the model knows; give --header no",
           data.name);
    }
    fail(Status::bad_file,
         "{}: no column is called as in training, where the first feature was {}; rename them, or {} to take them in "
         "their order",
         data.name, io::quoted(encoding.features[0].name),
         data.lines.empty() ? "pass the values without names" : "give --header skip");
  }
  Binding binding{.columns = {}, .labels = labels_at(data, names.find(encoding.label_name))};
  for (const Feature& feature : encoding.features) {
    const auto column = names.find(feature.name);
    if (!column)
      fail(Status::bad_file, "{}: it has no column {}, which is one of the model's {} features", data.name,
           io::quoted(feature.name), encoding.columns_read().size());
    binding.columns.push_back(*column);
  }
  return binding;
}

Binding bind_by_position(const Encoding& encoding, const Dataset& data, const Names& names) {
  const std::vector<Index> read = encoding.columns_read();
  const Index trained = encoding.columns - (encoding.label_column ? 1 : 0);
  // The index column that pandas writes is skipped, unless training also left out a column in that place.
  const bool skips_index = data.is_table() && data.columns[0].is_index &&
                           (read[0] == 0 || encoding.label_column == 0) && encoding.features[0].name != "index";
  const Index first = skips_index ? 1 : 0;
  Binding binding{.columns = {}, .labels = labels_at(data, names.find(encoding.label_name))};
  if (binding.labels.values == nullptr && data.is_table() && data.width - first == trained + 1) {
    binding.labels = encoding.label_column ? labels_at(data, first + *encoding.label_column) : find_labels(data);
  }
  std::vector<Index> given;
  for (Index column = first; column < data.width; ++column) {
    if (column != binding.labels.column) given.push_back(column);
  }
  // The columns that training left out may be there or not.
  if (std::ssize(given) != trained && given.size() != read.size()) {
    fail(Status::bad_file, "{}: it has {} {}, but the model takes {} features", data.name, given.size(),
         data.is_table() && binding.labels.values == nullptr ? "columns" : "features", trained);
  }
  for (const Feature& feature : encoding.features) {
    const Index place = std::ssize(given) != trained
                            ? std::ranges::lower_bound(read, feature.column) - read.begin()
                            : feature.column - (feature.column > encoding.label_column.value_or(trained) ? 1 : 0);
    if (names.find(feature.name).value_or(given[place]) != given[place]) {
      fail(Status::bad_file,
           "{}: {} is in another place than in training, and the others cannot be matched by name; put them in the "
           "same order",
           data.name, io::quoted(feature.name));
    }
    binding.columns.push_back(given[place]);
  }
  return binding;
}

}  // namespace

Binding bind_data(const Encoding& encoding, const Dataset& data) {
  const Names names(data);
  const std::optional<Binding> named = bind_by_name(encoding, data, names);
  Binding binding = named ? *named : bind_by_position(encoding, data, names);
  if (binding.labels.column && std::ranges::count(binding.columns, *binding.labels.column) > 0) {
    fail(Status::bad_file, "{}: {} is one of the model's features, so it cannot hold the labels", data.name,
         data.title_of(*binding.labels.column));
  }
  return binding;
}

Binding bind_as_learnt(const Encoding& encoding, const Labels& labels) {
  Binding binding{.columns = std::vector<Index>(encoding.features.size()), .labels = labels};
  std::ranges::transform(encoding.features, binding.columns.begin(), &Feature::column);
  return binding;
}

}  // namespace libgpu::mlp
