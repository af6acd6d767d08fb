// Finds a model's features and labels in new data.
#include <algorithm>
#include <set>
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

Labels labels_at(const Dataset& data, const Rows& columns) {
  if (data.labels || !data.label_columns.empty()) return find_labels(data, Problem::automatic);
  return data.is_table() ? Labels::in(data, columns) : Labels();
}

/// The labels under the names that they had in training, if all of those are there.
Labels labels_by_name(const Encoding& encoding, const Dataset& data, const Names& names) {
  Rows columns;
  for (const std::string& name : encoding.label_names) {
    if (const auto column = names.find(name)) columns.push_back(*column);
  }
  // Targets that the user lists in another order go by their names.
  if (!data.labels && !columns.empty() && std::ranges::is_permutation(columns, data.label_columns))
    return Labels::in(data, columns);
  return labels_at(data, columns.size() == encoding.label_names.size() ? columns : Rows());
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
  Binding binding{.columns = {}, .labels = labels_by_name(encoding, data, names)};
  for (const Feature& feature : encoding.features) {
    const auto column = names.find(feature.name);
    if (!column)
      fail(Status::bad_file, "{}: it has no column {}, which is one of the model's {} features", data.name,
           io::quoted(feature.name), encoding.columns_read().size());
    binding.columns.push_back(*column);
  }
  return binding;
}

/// The kept columns, if they are extra ones, such as identifiers that training never saw. With them the data has
/// `width` columns, where the model takes `features`.
Rows extra_kept_columns(const Encoding& encoding, const Dataset& data, Index width, Index features) {
  const std::set<Index> distinct(data.kept_columns.begin(), data.kept_columns.end());
  Rows kept(distinct.begin(), distinct.end());
  const Index rest = width - std::ssize(kept) - std::ssize(data.label_columns);
  if (kept.empty() || rest != features || kept == encoding.label_columns || kept == data.label_columns) return {};
  const bool may_have_labels = kept.size() == encoding.label_names.size() && data.label_columns.empty() && !data.labels;
  if (may_have_labels && !std::ranges::all_of(kept, [&](Index column) { return data.columns[column].is_ignored; })) {
    fail(
        Status::bad_file,
        "{}: the kept {} could be an extra one, or another could hold labels; give it in --ignore-columns too, or give "
        "--label-column",
        data.name, data.title_of(kept[0]));
  }
  return kept;
}

/// The columns that new data may have beside their labels, in the order of training.
struct Arrangement {
  Index width;
  Rows places;  ///< Of each feature among them.
};

/// All columns of training, all but its weights, or only those that the model reads. An earlier one is preferred.
std::vector<Arrangement> arrangements_of(const Encoding& encoding) {
  std::vector<Arrangement> all;
  const auto add = [&](Index width, const auto& place_of) {
    Rows& places = all.emplace_back(Arrangement{width, {}}).places;
    for (const Feature& feature : encoding.features) places.push_back(place_of(feature.column));
  };
  Rows absent = encoding.label_columns;
  const auto among_the_rest = [&](Index column) {
    return column - std::ranges::count_if(absent, [&](Index other) { return other < column; });
  };
  add(encoding.columns - std::ssize(absent), among_the_rest);
  if (encoding.weight_column) {
    absent.push_back(*encoding.weight_column);
    add(encoding.columns - std::ssize(absent), among_the_rest);
  }
  const Rows read = encoding.columns_read();
  add(std::ssize(read), [&](Index column) { return std::ranges::lower_bound(read, column) - read.begin(); });
  return all;
}

/// Finds the labels, unless their names have, and returns the columns that hold neither them, an index nor an extra
/// kept column. Training had `trained` such columns.
Rows columns_to_match(const Encoding& encoding, const Dataset& data, Index trained, Labels& labels) {
  // The index column that pandas writes is skipped, unless training also left out a column in that place.
  const bool skips_index = data.is_table() && data.columns[0].is_index &&
                           (encoding.columns_read()[0] == 0 || std::ranges::count(encoding.label_columns, 0) > 0) &&
                           encoding.features[0].name != "index";
  const Index first = skips_index ? 1 : 0;
  const Rows extra = labels.values.empty() || !data.label_columns.empty() || data.labels
                         ? extra_kept_columns(encoding, data, data.width - first, trained)
                         : Rows();
  if (extra.empty() && labels.values.empty() && data.is_table() &&
      data.width - first == trained + std::ssize(encoding.label_names)) {
    Rows columns = encoding.label_columns;
    for (Index& column : columns) column += first;
    labels = !columns.empty()
                 ? labels_at(data, columns)
                 : find_labels(data, encoding.is_regression() ? Problem::regression : Problem::classification);
  }
  Rows given;
  for (Index column = first; column < data.width; ++column) {
    if (!labels.holds(column) && std::ranges::count(extra, column) == 0) given.push_back(column);
  }
  return given;
}

Binding bind_by_position(const Encoding& encoding, const Dataset& data, const Names& names) {
  const std::vector<Arrangement> arrangements = arrangements_of(encoding);
  const Index trained = arrangements[0].width;
  Binding binding{.columns = {}, .labels = labels_by_name(encoding, data, names)};
  const Rows given = columns_to_match(encoding, data, trained, binding.labels);
  const bool has_labels = !binding.labels.values.empty();
  if (encoding.weight_column && std::ssize(given) == trained && !has_labels && !data.weight_column) {
    fail(Status::bad_file, "{}: one of its {} columns could hold weights or labels; give {}", data.name, trained,
         "--weight-column or --label-column");
  }
  const auto found = std::ranges::find(arrangements, std::ssize(given), &Arrangement::width);
  if (found == arrangements.end()) {
    fail(Status::bad_file, "{}: it has {} {}, but the model takes {} features", data.name, given.size(),
         data.is_table() && !has_labels ? "columns" : "features", trained);
  }
  for (const Feature& feature : encoding.features) {
    const Index place = found->places[binding.columns.size()];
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
  for (const Index column : binding.columns) {
    if (!binding.labels.holds(column)) continue;
    fail(Status::bad_file, "{}: {} is one of the model's features, so it cannot hold the labels", data.name,
         data.title_of(column));
  }
  if (!binding.labels.values.empty() && binding.labels.values.size() != encoding.label_names.size()) {
    fail(Status::bad_file, "{}: it has {} columns of labels, but the model was trained on {}", data.name,
         binding.labels.values.size(), encoding.label_names.size());
  }
  return binding;
}

Binding bind_as_learnt(const Encoding& encoding, const Labels& labels) {
  Binding binding{.columns = std::vector<Index>(encoding.features.size()), .labels = labels};
  std::ranges::transform(encoding.features, binding.columns.begin(), &Feature::column);
  return binding;
}

}  // namespace libgpu::mlp
