#include "libgpu/mlp/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/progress.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/mlp/loss.hpp"

namespace libgpu::mlp {
namespace {

/// As much of a Row of loss.hpp as evaluation needs. It sums in float64.
struct HostRow {
  std::span<const float> outputs;
  Index best = std::ranges::max_element(outputs) - outputs.begin();

  [[nodiscard]] float max() const { return outputs[best]; }
  [[nodiscard]] double sum(const auto& f) const {
    double total = 0;
    for (const float output : outputs) total += f(output);
    return total;
  }
};

struct Evaluation {
  Index best;  ///< The predicted class.
  double log_sum_exp;
};

Evaluation evaluate(std::span<const float> logits) {
  HostRow row{logits};
  return {row.best, CrossEntropy<HostRow, double>(row).log_sum_exp()};
}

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

std::vector<float> logits_of_rows(Context& context, const Model& model, const Encoder& encoder,
                                  std::span<const Index> rows, Warnings& warnings) {
  const Examples none;
  const auto learner = make_learner(context, {.topology = model.topology}, {model.state.weights, {}, {}, 0}, none);
  // In pieces, so that the encoded rows need fit neither the host nor the GPU.
  const Index piece = ceil_div(Index{1} << 23, padded(model.topology.widths[0]));
  std::vector<float> logits;
  logits.reserve(rows.size() * model.topology.classes());
  for (Index first = 0; first < std::ssize(rows); first += piece) {
    const Examples examples =
        encoder.encode(context, rows.subspan(first, std::min(piece, std::ssize(rows) - first)), warnings);
    std::ranges::copy(logits_of(*learner, examples), std::back_inserter(logits));
  }
  return logits;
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

Score score_of(const Context& context, std::span<const float> logits, std::span<const std::int32_t> labels,
               Index classes) {
  std::vector<double> losses(labels.size());
  std::vector<char> right(labels.size());
  parallel_ranges(context.threads(), std::ssize(labels), ceil_div(4096, classes), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      if (labels[row] < 0) continue;
      const auto [best, log_sum_exp] = evaluate(logits.subspan(row * classes, classes));
      losses[row] = log_sum_exp - logits[(row * classes) + labels[row]];
      right[row] = best == labels[row] && std::isfinite(losses[row]) ? 1 : 0;
    }
  });
  const auto known = static_cast<double>(std::ranges::count_if(labels, [](std::int32_t label) { return label >= 0; }));
  const auto labelled = known + static_cast<double>(std::ranges::count(labels, unknown_class));
  return {.loss = known == 0 ? NAN : std::accumulate(losses.begin(), losses.end(), 0.0) / known,
          .accuracy = labelled == 0 ? NAN : static_cast<double>(std::ranges::count(right, 1)) / labelled};
}

Predictions predict(Context& context, const Model& model, const Dataset& data) {
  const Stopwatch watch;
  const Index classes = model.topology.classes();
  require_host_memory(
      static_cast<double>(classes) * ((4.0 * static_cast<double>(data.rows)) + (8.0 * static_cast<double>(classes))),
      "the predictions");
  Predictions result;
  result.classes = model.encoding.classes;
  const Rows rows = rows_in_file(data);
  const Binding binding = bind_data(model.encoding, data);
  std::vector<float> values =
      logits_of_rows(context, model, Encoder(model.encoding, data, binding), rows, result.warnings);
  const std::vector<std::int32_t> labels = classes_of(model.encoding, data, binding.labels, rows, result.warnings);
  result.score = score_of(context, values, labels, classes);
  result.labelled = std::ssize(rows) - std::ranges::count(labels, no_label);
  if (result.labelled > 0) result.confusion.resize(classes * classes);

  for (Index row = 0; row < std::ssize(rows); ++row) {
    const std::span logits = std::span(values).subspan(row * classes, classes);
    const auto [best, log_sum_exp] = evaluate(logits);
    if (!std::isfinite(log_sum_exp))
      fail(Status::bad_file, "{}: its values are too large for the model",
           data.place_of(std::max<Index>(rows[row], 0)));
    for (float& value : logits) value = static_cast<float>(std::exp(value - log_sum_exp));
    result.predicted.push_back(best);
    if (labels[row] >= 0) ++result.confusion[(labels[row] * classes) + best];
  }
  result.probabilities = std::move(values);
  result.seconds = watch.seconds();
  return result;
}

void write_predictions(const std::string& path, const Predictions& predictions) {
  const std::string extension = io::extension_of(path);
  require(extension != ".npy" && extension != ".safetensors", "{}: predictions are a table in text; write a .csv file",
          path);
  const char separator = extension == ".tsv" ? '\t' : ',';
  io::Output output(path);
  output.write("prediction");
  for (const std::string& name : predictions.classes) output.print("{}{}", separator, io::escape_field("p_" + name));
  const float* probability = predictions.probabilities.data();
  for (const Index best : predictions.predicted) {
    output.print("\n{}", io::escape_field(predictions.classes[best]));
    for (std::size_t i = 0; i < predictions.classes.size(); ++i) output.print("{}{}", separator, *probability++);
  }
  output.write("\n");
  output.commit();
}

}  // namespace libgpu::mlp
