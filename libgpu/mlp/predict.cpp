#include "libgpu/mlp/predict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/progress.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/mlp/ensemble/blend.hpp"
#include "libgpu/mlp/ensemble/team.hpp"

namespace libgpu::mlp {
namespace {

/// The rows in the order of their file, with its rows of empty cells, so that the predictions stand in line with it.
Rows rows_in_file(const Dataset& data) {
  Rows rows;
  auto empty = data.empty_rows.begin();
  for (Index row = 0; row < data.rows; ++row) {
    for (; empty != data.empty_rows.end() && *empty == row; ++empty) rows.push_back(empty_row);
    rows.push_back(row);
  }
  rows.insert(rows.end(), data.empty_rows.end() - empty, empty_row);
  return rows;
}

/// A few rows are answered on the host before a device could be given the weights.
std::vector<float> outputs_of_lone_rows(const Context& context, const Model& model, const RowNetworks& networks,
                                        const Encoder& encoder, std::span<const Index> rows, Warnings& warnings) {
  if (model.is_ensemble()) {
    return lone_ensemble_outputs(context.simd(), model.encoding, model.members, networks.of(model).networks,
                                 encoder.encode_fields(context, rows, warnings));
  }
  const Examples examples = encoder.encode(context, rows, warnings);
  std::vector<float> inputs(examples.stride);
  std::vector<float> outputs(examples.rows * model.topology.outputs());
  for (Index row = 0; row < examples.rows; ++row) {
    examples.expand(row, inputs.data());
    networks.of(model).networks[0].forward(context.simd(), inputs.data(), &outputs[row * model.topology.outputs()]);
  }
  return outputs;
}

std::vector<float> outputs_of_rows(Context& context, const Model& model, const Encoder& encoder,
                                   std::span<const Index> rows, Warnings& warnings) {
  // In pieces, so that the encoded rows need fit neither the host nor the GPU.
  const Index piece = ceil_div(Index{1} << 23, padded(model.topology.widths[0]));
  const auto in_pieces = [&](const auto& outputs_of_piece) {
    std::vector<float> outputs;
    outputs.reserve(rows.size() * model.topology.outputs());
    for (Index first = 0; first < std::ssize(rows); first += piece) {
      std::ranges::copy(outputs_of_piece(rows.subspan(first, std::min(piece, std::ssize(rows) - first))),
                        std::back_inserter(outputs));
    }
    return outputs;
  };
  if (model.is_ensemble()) {
    const HostContext host(context);
    return in_pieces([&](std::span<const Index> some) {
      return ensemble_outputs(*host, model.encoding, model.members, encoder.encode_fields(context, some, warnings));
    });
  }
  const Examples none;
  const auto learner = make_learner(context, {.topology = model.topology}, {model.state.weights, {}, {}, 0}, none);
  return in_pieces(
      [&](std::span<const Index> some) { return logits_of(*learner, encoder.encode(context, some, warnings)); });
}

std::vector<float> outputs_of_numbers(const Model& model, std::span<const RowNetwork> networks,
                                      std::span<const double> values) {
  static const SimdLevel simd = detect_simd();
  const std::vector<Feature>& features = model.encoding.features;
  if (model.is_ensemble()) {
    Fields fields;
    fields.rows = 1;
    for (std::size_t i = 0; i < values.size(); ++i) fields.cells.push_back(features[i].clipped(values[i]));
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!features[i].knots.empty()) fields.cells.push_back(features[i].place_of(values[i]));
    }
    return lone_ensemble_outputs(simd, model.encoding, model.members, networks, fields);
  }
  std::vector<float> inputs(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) inputs[i] = static_cast<float>(features[i].scaled(values[i]));
  std::vector<float> outputs(model.topology.outputs());
  networks[0].forward(simd, inputs.data(), outputs.data());
  return outputs;
}

bool is_finite(float value) { return std::isfinite(value); }

void add_classes(const Encoding& encoding, std::vector<float> logits, const Truth& truth, Predictions& result) {
  const Index classes = encoding.outputs();
  result.classes = encoding.classes;
  if (result.score.rows > 0) result.confusion.resize(classes * classes);
  for (Index row = 0; row < result.rows; ++row) {
    const std::span own = std::span(logits).subspan(row * classes, classes);
    const Index best = result.predicted.emplace_back(std::ranges::max_element(own) - own.begin());
    if (truth.classes[row] >= 0) ++result.confusion[(truth.classes[row] * classes) + best];
  }
  result.probabilities = answers_of(encoding, std::move(logits));
}

void add_values(const Encoding& encoding, const std::vector<float>& outputs, Predictions& result) {
  result.targets = encoding.label_names;
  result.values.resize(outputs.size());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    result.values[i] = encoding.targets[i % encoding.targets.size()].value_of(outputs[i]);
}

void add_kept_cells(const Dataset& data, const Rows& rows, Predictions& result) {
  for (const Index column : data.kept_columns)
    result.kept_names.push_back(data.name_of(column).empty() ? std::to_string(column) : data.name_of(column));
  for (const Index row : rows) {
    for (const Index column : data.kept_columns)
      result.kept_cells.push_back(row == empty_row ? "" : data.columns[column].text(row));
  }
}

}  // namespace

std::vector<float> logits_of(Learner& learner, const Examples& examples) {
  if (!examples.is_sparse()) {
    learner.set_test(examples);
    return learner.logits();
  }
  std::vector<float> logits;
  Examples window(examples.window_rows(), examples.stride);
  for (Index first = 0; first < examples.rows; first += window.rows) {
    window.rows = std::min(window.rows, examples.rows - first);
    for (Index i = 0; i < window.rows; ++i) examples.expand(first + i, window.inputs.get() + (i * window.stride));
    learner.set_test(window);
    std::ranges::copy(learner.logits(), std::back_inserter(logits));
  }
  return logits;
}

const RowNetworks::Copy& RowNetworks::of(const Model& model) const {
  const std::scoped_lock lock(mutex_);
  if (copy_.networks.empty()) {
    std::vector<RowNetwork> all;
    if (!model.is_ensemble()) all.emplace_back(model.topology, model.state.weights.data());
    for (const Member& member : model.members) all.emplace_back(member.layout.topology, member.weights.data());
    copy_ = {std::move(all), model.encoding.takes_only_numbers()};
  }
  return copy_;
}

Predictions predict(Context& context, const Model& model, const RowNetworks& networks, const Dataset& data) {
  const Stopwatch watch;
  const Encoding& encoding = model.encoding;
  const auto width = static_cast<double>(encoding.outputs());
  require_host_memory(width * ((12.0 * static_cast<double>(data.rows)) + (8.0 * width)), "the predictions");
  Predictions result;
  const Rows rows = rows_in_file(data);
  result.rows = std::ssize(rows);
  const Binding binding = bind_data(encoding, data);
  const Encoder encoder(encoding, data, binding);
  std::vector<float> outputs = result.rows <= most_lone_rows
                                   ? outputs_of_lone_rows(context, model, networks, encoder, rows, result.warnings)
                                   : outputs_of_rows(context, model, encoder, rows, result.warnings);
  if (const auto odd = std::ranges::find_if_not(outputs, is_finite); odd != outputs.end()) {
    fail(Status::bad_file, "{}: its values are too large for the model",
         data.place_of(std::max<Index>(rows[(odd - outputs.begin()) / encoding.outputs()], 0)));
  }
  const Truth truth = truth_of(encoding, data, binding.labels, rows, result.warnings);
  result.score = score_of(context, encoding, outputs, truth, Detail::full);
  if (encoding.is_regression()) {
    add_values(encoding, outputs, result);
  } else {
    add_classes(encoding, std::move(outputs), truth, result);
  }
  add_kept_cells(data, rows, result);
  result.seconds = watch.seconds();
  return result;
}

void predict_row(const Model& model, const RowNetworks& networks, std::span<const double> values,
                 std::span<double> answers) {
  const Encoding& encoding = model.encoding;
  const RowNetworks::Copy& copy = networks.of(model);
  require(copy.takes_only_numbers, "the model takes categories, dates or text, so it needs a table");
  require(values.size() == encoding.features.size() && std::ssize(answers) == encoding.outputs(),
          "the counts are {} and {}, but the model has {} features and {} outputs", values.size(), answers.size(),
          encoding.features.size(), encoding.outputs());
  require(
      std::ranges::none_of(values, [](double value) { return std::abs(value) > std::numeric_limits<float>::max(); }),
      "a value is infinite or too large for float32; a missing value is NaN");
  std::vector<float> outputs = outputs_of_numbers(model, copy.networks, values);
  require(std::ranges::all_of(outputs, is_finite), "the values are too large for the model");
  outputs = answers_of(encoding, std::move(outputs));
  for (std::size_t i = 0; i < answers.size(); ++i)
    answers[i] = encoding.is_regression() ? encoding.targets[i].value_of(outputs[i]) : outputs[i];
}

void write_predictions(const std::string& path, const Predictions& predictions) {
  const std::string extension = io::extension_of(path);
  require(extension != ".npy" && extension != ".safetensors", "{}: predictions are a table in text; write a .csv file",
          path);
  const char separator = extension == ".tsv" ? '\t' : ',';
  io::Output output(path);
  std::vector<std::string> cells;
  const auto write_row = [&] {
    output.print("{}\n", fmt::join(cells, std::string_view(&separator, 1)));
    cells.clear();
  };
  const std::size_t targets = predictions.targets.size();
  const std::size_t classes = predictions.classes.size();
  const std::size_t kept = predictions.kept_names.size();
  if (targets <= 1) cells.emplace_back("prediction");
  for (std::size_t i = 0; i < targets && targets > 1; ++i) {
    const std::string& name = predictions.targets[i];
    cells.push_back(io::escape_field("prediction_" + (name.empty() ? std::to_string(i) : name)));
  }
  for (const std::string& name : predictions.classes) cells.push_back(io::escape_field("p_" + name));
  for (const std::string& name : predictions.kept_names) cells.push_back(io::escape_field(name));
  write_row();
  for (Index row = 0; row < predictions.rows; ++row) {
    if (classes > 0) cells.push_back(io::escape_field(predictions.classes[predictions.predicted[row]]));
    for (const double value : std::span(predictions.values).subspan(row * targets, targets))
      cells.push_back(fmt::to_string(value));
    for (const float probability : std::span(predictions.probabilities).subspan(row * classes, classes))
      cells.push_back(fmt::to_string(probability));
    for (const std::string& cell : std::span(predictions.kept_cells).subspan(row * kept, kept))
      cells.push_back(cell.empty() ? cell : io::escape_field(cell));
    write_row();
  }
  output.commit();
}

}  // namespace libgpu::mlp
