// The reading of samples, and gpucli mlp eval and predict.
#include "mlp.hpp"
#include "outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace gpucli {
namespace {

/// What eval and predict share: the flags for a model and its data, and the predictions.
struct Answers {
  std::string model_path;
  std::string data_path;
  DataFlags data;

  std::vector<std::string> names;
  std::optional<gpu::mlp::Predictions> predictions;
  gpu_mlp_predictions_info info{};

  std::vector<Option> input_options() {
    // A model knows its own columns.
    return joined({{{"MODEL", &model_path, "A model, as `mlp train` writes it"},
                    {"DATA", &data_path, "A table, an array, or a folder, of which the test files are used"}},
                   without(data.options(), {"--category-columns", "--ignore-columns"})});
  }

  void compute(Session& session) {
    const auto model = gpu::mlp::Model::read(model_path);
    const auto samples = data.read(session, data_path, true);
    predictions = gpu::mlp::predict(session.context(), model, samples);
    info = predictions->info();
    names = model.classes();
    session.warn(info.warnings);
    session.add_seconds(info.seconds);
  }

  template <class T>
  [[nodiscard]] Json json_rows(const T* values, std::int64_t rows) const {
    Json list = Json::array();
    for (std::int64_t row = 0; row < rows; ++row)
      list.push_back(std::vector(values + (row * info.classes), values + ((row + 1) * info.classes)));
    return list;
  }
};

struct Evaluate : Answers {
  std::vector<Option> options() { return input_options(); }

  void operator()(Session& session) {
    compute(session);
    if (info.labelled == 0)
      throw std::runtime_error(data_path + ": it has no labels; give --labels or --label-column, or use `mlp predict`");
    session.json() = {{"accuracy", info.accuracy},
                      {"loss", info.loss},
                      {"rows", info.labelled},
                      {"classes", names},
                      {"confusion", json_rows(info.confusion, info.classes)}};
    session.line("accuracy", fmt::format("{:.2f}% of {} rows", 100 * info.accuracy, info.labelled));
    session.detail("loss", fmt::format("{:.4f}", info.loss));
    constexpr std::int64_t most_printed = 40;
    if (info.classes > most_printed) return session.detail("confusion", "too large to print; --json gives it");
    session.detail("confusion", "a row for each true class, a column for each predicted one");
    const std::size_t width =
        std::max(std::ranges::max(names, {}, &std::string::size).size(), std::to_string(info.labelled).size());
    const auto print_row = [&](const std::string& title, const auto& cells) {
      std::string line = fmt::format("{:>{}}", title, width);
      for (const auto& cell : cells) line += fmt::format(" {:>{}}", cell, width);
      session.detail("", line);
    };
    print_row("", names);
    for (std::int64_t row = 0; row < info.classes; ++row)
      print_row(names[row], std::span(info.confusion + (row * info.classes), info.classes));
  }
};

struct Predict : Answers {
  std::string out;

  std::vector<Option> options() {
    std::vector<Option> all = input_options();
    all.push_back({"--out", &out, "Write each row's class and probabilities: .csv or .tsv"});
    return all;
  }

  void operator()(Session& session) {
    check_outputs({{out, {".csv", ".tsv"}}}, {model_path, data_path, data.reading.labels});
    compute(session);
    if (!out.empty()) predictions->write(out);
    Json predicted = Json::array();
    for (std::int64_t row = 0; row < info.rows; ++row) {
      const std::string& name = names[info.predicted[row]];
      const float probability = info.probabilities[(row * info.classes) + info.predicted[row]];
      predicted.push_back(name);
      if (out.empty()) session.line("", session.flags().quiet ? name : fmt::format("{}\t{:.4f}", name, probability));
    }
    session.json() = {{"predictions", std::move(predicted)}, {"classes", names}};
    if (session.flags().json) session.json()["probabilities"] = json_rows(info.probabilities, info.rows);
    if (!out.empty()) session.detail("written", fmt::format("{} predictions to {}", info.rows, out));
  }
};

}  // namespace

std::vector<Option> DataFlags::options() {
  return joined({flags_of(reading),
                 {{"--header", &header, "Whether a table's first row names its columns; skip ignores the names",
                   Words{"auto", "yes", "no", "skip"}}}});
}

gpu::mlp::Data DataFlags::read(Session& session, const std::string& path, bool test_part) const {
  gpu::mlp::DataOptions given = reading;
  if (header != "auto") given.header = header != "no";
  given.skip_header = header == "skip";
  given.test_part = test_part;
  auto samples = gpu::mlp::Data::read(path, given);
  session.warn(samples.info().warnings);
  return samples;
}

Command mlp_eval_command() {
  return make_command<Evaluate>("mlp", "eval", "Measure a model's accuracy on labelled data",
                                "gpucli mlp eval model.safetensors test.csv");
}

Command mlp_predict_command() {
  return make_command<Predict>("mlp", "predict", "Give each sample's class and probabilities",
                               "gpucli mlp predict model.safetensors new.csv --out classes.csv");
}

}  // namespace gpucli
