#include "libgpu/mlp/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "libgpu/core/fail.hpp"
#include "libgpu/core/host_memory.hpp"
#include "libgpu/core/parallel.hpp"
#include "libgpu/core/progress.hpp"
#include "libgpu/io/output.hpp"
#include "libgpu/mlp/learner.hpp"

namespace libgpu::mlp {
namespace {

struct Verdict {
  Index best;
  double log_total;  ///< Of the exponentials of the logits.
};

Verdict verdict_of(std::span<const float> logits) {
  const auto best = std::ranges::max_element(logits);
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - *best);
  return {best - logits.begin(), *best + std::log(total)};
}

std::vector<float> logits_of(Context& context, const Model& model, const Dataset& data, const Binding& binding,
                             const Rows& rows, Warnings& warnings) {
  const Examples none;
  const auto learner = make_learner(context, {.topology = model.topology}, {model.state.weights, {}, {}, 0}, none);
  // In pieces, so that the encoded rows need fit neither the host nor the card.
  const Index piece = ceil_div(Index{1} << 24, padded(model.topology.widths[0]));
  std::vector<float> logits;
  logits.reserve(data.rows * model.topology.classes());
  for (Index first = 0; first < data.rows; first += piece) {
    const Examples examples = encode(context, model.encoding, data, binding,
                                     std::span(rows).subspan(first, std::min(piece, data.rows - first)), warnings);
    learner->set_test(examples);
    std::ranges::copy(learner->logits(), std::back_inserter(logits));
  }
  return logits;
}

}  // namespace

Score score_of(const Context& context, std::span<const float> logits, std::span<const std::int32_t> labels,
               Index classes) {
  std::vector<double> losses(labels.size());
  std::vector<char> right(labels.size());
  parallel_ranges(context.threads(), std::ssize(labels), ceil_div(4096, classes), [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      if (labels[row] < 0) continue;
      const Verdict verdict = verdict_of(logits.subspan(row * classes, classes));
      losses[row] = verdict.log_total - logits[(row * classes) + labels[row]];
      right[row] = verdict.best == labels[row] && std::isfinite(losses[row]) ? 1 : 0;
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
  Rows rows(data.rows);
  std::iota(rows.begin(), rows.end(), 0);
  const Binding binding = bind_data(model.encoding, data, result.warnings);
  std::vector<float> values = logits_of(context, model, data, binding, rows, result.warnings);
  const std::vector<std::int32_t> labels = classes_of(model.encoding, data, binding.labels, rows, result.warnings);
  result.score = score_of(context, values, labels, classes);
  result.labelled = data.rows - std::ranges::count(labels, no_label);
  if (result.labelled > 0) result.confusion.resize(classes * classes);

  for (const Index row : rows) {
    const std::span logits = std::span(values).subspan(row * classes, classes);
    const Verdict verdict = verdict_of(logits);
    if (!std::isfinite(verdict.log_total))
      fail(Status::bad_file, "{}: its values are too large for the model", data.place_of(row));
    for (float& value : logits) value = static_cast<float>(std::exp(value - verdict.log_total));
    result.predicted.push_back(verdict.best);
    if (labels[row] >= 0) ++result.confusion[(labels[row] * classes) + verdict.best];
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
