#include "libgpu/mlp/data/truth.hpp"

#include <numeric>

#include "libgpu/io/records.hpp"
#include "libgpu/mlp/data/lookup.hpp"
#include "libgpu/mlp/data/moments.hpp"

namespace libgpu::mlp {
namespace {

/// One target of every row. `trained` is null during training.
Values values_of(const Dataset& data, const Labels& labels, std::size_t target, const Notation* trained) {
  const Column& column = *labels.values[target];
  for (Index row = 0; row < column.size(); ++row) {
    if (!std::isinf(column.numbers[row]) && (!column.is_word(row) || marks_a_gap(column.key(row)))) continue;
    fail(Status::bad_file, "{}: the label is {}, but regression takes a number; mend it, or leave it empty",
         data.place_of(row), io::quoted(column.key(row)));
  }
  if (!labels.columns.empty()) return numbers_of(data, labels.columns[target], trained);
  if (!column.ambiguous.empty()) {
    fail(Status::bad_file, "{}: the label {} could have decimals or thousands; write it without a thousands mark",
         data.place_of(column.ambiguous[0].first), io::quoted(column.key(column.ambiguous[0].first)));
  }
  return Values(column.numbers);
}

void read_values(const Encoding& encoding, const Dataset& data, const Labels& labels, const Rows& rows, Truth& truth) {
  const std::size_t targets = encoding.targets.size();
  truth.values.assign(rows.size() * targets, NAN);
  std::ranges::fill(truth.classes, 0);
  for (std::size_t target = 0; target < targets; ++target) {
    const Values values = values_of(data, labels, target, &encoding.targets[target].notation);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i] != empty_row) truth.values[(i * targets) + target] = values[rows[i]];
      if (std::isnan(truth.values[(i * targets) + target])) truth.classes[i] = no_label;
    }
  }
}

void read_classes(const Encoding& encoding, const Dataset& data, const Column& labels, const Rows& rows,
                  std::vector<std::int32_t>& classes, Warnings& warnings) {
  Lookup lookup(encoding.classes);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != empty_row) classes[i] = lookup.find(labels, rows[i]);
  }
  if (const auto unknown = std::ranges::find(classes, unknown_class); unknown != classes.end()) {
    const Index row = rows[unknown - classes.begin()];
    warn(warnings, "{}: the model has no class {}; {} such rows count as wrong", data.place_of(row),
         io::quoted(labels.key(row)), std::ranges::count(classes, unknown_class));
  }
}

/// Reads "balanced", or a list such as "yes=3,no=1". A comma that follows no weight is part of a class's name.
std::vector<double> weights_of_classes(const Encoding& encoding, const Truth& truth, std::string_view text) {
  require(!encoding.is_regression(), "class weights were given, but the task is regression");
  std::vector<double> weights(encoding.classes.size(), text == "balanced" ? 0 : 1);
  if (text == "balanced") {
    for (const std::int32_t label : truth.classes) ++weights[label];
    for (double& weight : weights) weight = 1 / weight;
    return weights;
  }
  Lookup lookup(encoding.classes);
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(',', text.find('=', 1)));
    const std::size_t sign = item.rfind('=');
    const double weight = sign == std::string_view::npos ? NAN : io::parse_number(item.substr(sign + 1)).value_or(NAN);
    require(weight >= 0 && std::isfinite(weight),
            "the class weights have {}; give balanced, or pairs such as yes=3,no=1 with no negative weight",
            io::quoted(item));
    Column name;
    name.add(item.substr(0, sign).substr(std::min(item.find_first_not_of(' '), sign)));
    const std::int32_t label = lookup.find(name, 0);
    require(label >= 0, "the class weights name {}, which is no class", io::quoted(item.substr(0, sign)));
    weights[label] = weight;
    text.remove_prefix(std::min(text.size(), item.size() + 1));
  }
  return weights;
}

std::vector<double> weights_of_samples(const Dataset& data, const Rows& rows) {
  std::vector<double> weights(rows.size(), 1);
  if (!data.weight_column) return weights;
  const Values values = numbers_of(data, *data.weight_column, nullptr);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    weights[i] = values[rows[i]];
    if (weights[i] >= 0) continue;
    fail(Status::bad_file, "{}: the weight in {} is missing or negative", data.place_of(rows[i]),
         data.title_of(*data.weight_column));
  }
  return weights;
}

}  // namespace

Truth Truth::of(std::span<const std::int32_t> rows) const {
  const Index targets = classes.empty() ? 0 : std::ssize(values) / std::ssize(classes);
  Truth part;
  for (const std::int32_t row : rows) {
    part.classes.push_back(classes[row]);
    part.values.insert(part.values.end(), values.begin() + (row * targets), values.begin() + ((row + 1) * targets));
  }
  return part;
}

std::vector<Target> learn_targets(const Dataset& data, const Labels& labels, const Rows& rows, Warnings& warnings) {
  std::vector<Target> targets(labels.values.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const Values values = values_of(data, labels, i, nullptr);
    Moments moments;
    for (const Index row : rows) moments.add(values[row]);
    if (moments.count == 0) fail(Status::bad_file, "{}: its labels hold no number", data.name);
    targets[i] = {moments.mean(), std::sqrt(moments.variance()), values.notation};
    const auto square = [&](Index row) { return std::pow(values[row] - targets[i].mean, 2); };
    constexpr std::size_t enough_rows = 20;
    if (const Index wildest = std::ranges::max(rows, {}, square);
        rows.size() >= enough_rows && 2 * square(wildest) > moments.count * moments.variance()) {
      warn(warnings,
           "{}: the label {} alone has most of the variance, and will rule the fit; if it is a mistake, empty it",
           data.place_of(wildest), io::quoted(labels.values[i]->text(wildest)));
    }
  }
  return targets;
}

Truth truth_of(const Encoding& encoding, const Dataset& data, const Labels& labels, const Rows& rows,
               Warnings& warnings) {
  Truth truth{std::vector(rows.size(), no_label), {}};
  if (labels.values.empty()) return truth;
  if (encoding.is_regression()) {
    // New rows may have a placeholder where their targets will be.
    if (labels.values[0]->count(Column::Cell::number) == 0) return truth;
    read_values(encoding, data, labels, rows, truth);
    const auto totals = std::ranges::find(rows, row_of_totals(data, labels, warnings));
    if (totals != rows.end()) truth.classes[totals - rows.begin()] = no_label;
  } else {
    read_classes(encoding, data, *labels.values[0], rows, truth.classes, warnings);
  }
  return truth;
}

std::vector<float> right_answers(const Encoding& encoding, const Truth& truth) {
  const Index outputs = encoding.outputs();
  std::vector<float> right(truth.classes.size() * outputs);
  for (Index row = 0; row < std::ssize(truth.classes); ++row) {
    if (truth.classes[row] < 0) continue;
    if (!encoding.is_regression()) right[(row * outputs) + truth.classes[row]] = 1;
    for (Index t = 0; t < std::ssize(encoding.targets); ++t) {
      const auto& [mean, deviation, notation] = encoding.targets[t];
      const Index at = (row * outputs) + t;
      if (deviation > 0) right[at] = static_cast<float>((truth.values[at] - mean) / deviation);
    }
  }
  return right;
}

Goals goals_of(const Encoding& encoding, const Dataset& data, const Rows& rows, const Truth& truth,
               const std::string& class_weights) {
  Goals goals;
  if (encoding.is_regression()) goals.targets = right_answers(encoding, truth);
  if (!data.weight_column && class_weights.empty()) return goals;
  std::vector<double> weights = weights_of_samples(data, rows);
  if (!class_weights.empty()) {
    const std::vector<double> by_class = weights_of_classes(encoding, truth, class_weights);
    for (std::size_t i = 0; i < rows.size(); ++i) weights[i] *= by_class[truth.classes[i]];
  }
  const double mean = std::accumulate(weights.begin(), weights.end(), 0.0) / static_cast<double>(rows.size());
  require(mean > 0 && std::isfinite(mean), "the weights of the training rows are all 0, or too large");
  for (const double weight : weights) goals.weights.push_back(static_cast<float>(weight / mean));
  return goals;
}

}  // namespace libgpu::mlp
