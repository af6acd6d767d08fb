// The reading of samples, and gpucli mlp eval and predict.
#include "mlp.hpp"
#include "outputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

namespace gpucli {
namespace {

/// What eval and predict share: the flags for a model and its data, and the predictions.
struct Answers {
  std::string model_path;
  std::string data_path;
  DataFlags data;

  std::optional<gpu::mlp::Model> model;
  std::vector<std::string> names;
  std::optional<gpu::mlp::Predictions> predictions;
  gpu_mlp_predictions_info info{};

  std::vector<Option> input_options() {
    // A model knows its own columns.
    return joined({{{"MODEL", &model_path, "A model, as `mlp train` writes it"},
                    {"DATA", &data_path, "A table, an array, or a folder, of which the test files are used"}},
                   without(data.options(), {"--category-columns"})});
  }

  void compute(Session& session) {
    model = gpu::mlp::Model::read(model_path);
    const auto samples = data.read(session, data_path, true);
    predictions = gpu::mlp::predict(session.context(), *model, samples);
    info = predictions->info();
    names = model->classes();
    session.warn(info.warnings);
    session.add_seconds(info.seconds);
  }

  template <class T>
  [[nodiscard]] static Json json_rows(const T* values, std::int64_t rows, std::int64_t width) {
    Json list = Json::array();
    for (std::int64_t row = 0; row < rows; ++row)
      list.push_back(std::vector(values + (row * width), values + ((row + 1) * width)));
    return list;
  }
};

struct Evaluate : Answers {
  std::vector<Option> options() { return without(input_options(), {"--keep", "--ignore-columns"}); }

  void operator()(Session& session) {
    compute(session);
    if (info.labelled == 0)
      throw std::runtime_error(data_path + ": it has no labels; give --labels or --label-column, or use `mlp predict`");
    report_score(session, *model, predictions->score(), "", "rows");
    session.json().update({{"loss", info.loss}, {"rows", info.labelled}});
    if (info.targets > 0) return;
    session.json().update({{"classes", names}, {"confusion", json_rows(info.confusion, info.classes, info.classes)}});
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
    all.push_back({"--out", &out, "Write each row's class and probabilities, or its numbers: .csv or .tsv"});
    return all;
  }

  void operator()(Session& session) {
    check_outputs({{out, {".csv", ".tsv"}}}, {model_path, data_path, data.reading.labels});
    compute(session);
    if (!out.empty()) predictions->write(out);
    Json& json = session.json();
    json["predictions"] = Json::array();
    for (std::int64_t row = 0; row < info.rows; ++row) {
      if (session.flags().json) json["predictions"].push_back(json_of(row));
      if (out.empty()) session.line("", line_of(row, session.flags().quiet));
    }
    if (info.targets > 0) json["targets"] = model->targets();
    if (info.classes > 0) json["classes"] = names;
    if (session.flags().json) add_lists(json);
    if (!out.empty()) session.detail("written", fmt::format("{} predictions to {}", info.rows, out));
  }

  [[nodiscard]] std::span<const double> values_of(std::int64_t row) const {
    return {info.values + (row * info.targets), static_cast<std::size_t>(info.targets)};
  }

  [[nodiscard]] Json json_of(std::int64_t row) const {
    if (info.classes > 0) return names[info.predicted[row]];
    return info.targets == 1 ? Json(info.values[row]) : Json(values_of(row));
  }

  [[nodiscard]] std::string line_of(std::int64_t row, bool quiet) const {
    std::string line =
        info.classes > 0 ? names[info.predicted[row]] : fmt::format("{}", fmt::join(values_of(row), "\t"));
    if (info.classes > 0 && !quiet)
      line += fmt::format("\t{:.4f}", info.probabilities[(row * info.classes) + info.predicted[row]]);
    for (const char* cell : std::span(info.kept_cells + (row * info.kept_columns), info.kept_columns))
      line += fmt::format("\t{}", cell);
    return line;
  }

  void add_lists(Json& json) const {
    if (info.classes > 0) json["probabilities"] = json_rows(info.probabilities, info.rows, info.classes);
    for (std::int64_t column = 0; column < info.kept_columns; ++column) {
      Json& cells = json["kept"][info.kept_names[column]] = Json::array();
      for (std::int64_t row = 0; row < info.rows; ++row)
        cells.push_back(info.kept_cells[(row * info.kept_columns) + column]);
    }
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
  return make_command<Evaluate>("mlp", "eval", "Measure how good a model is on labelled data",
                                "gpucli mlp eval model.safetensors test.csv");
}

Command mlp_predict_command() {
  return make_command<Predict>("mlp", "predict", "Give each sample's class and probabilities, or its numbers",
                               "gpucli mlp predict model.safetensors new.csv --out classes.csv");
}

}  // namespace gpucli
