// The reading of samples, and gpucli mlp eval and predict.
#include "mlp.hpp"
#include "outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace gpucli {
namespace {

/// A model's answers for some data.
struct Answers {
  std::string model_path;
  std::string data_path;
  DataFlags data;

  std::vector<std::string> names;
  Handle<gpu_mlp_predictions> handle;
  gpu_mlp_predictions_info info{};

  std::vector<Option> input_options() {
    std::vector<Option> all{{"MODEL", &model_path, "As `mlp train` writes it"},
                            {"DATA", &data_path, "A table, an array, or a folder, of which the test files are used"}};
    data.add_options(all);
    return all;
  }

  void compute(Session& session) {
    const auto model = create<gpu_mlp_model>(gpu_mlp_model_read, model_path.c_str());
    const auto samples = data.read(session, data_path, true);
    handle = create<gpu_mlp_predictions>(gpu_mlp_predict, session.context().get(), model.get(), samples.get());
    info = filled<gpu_mlp_predictions_info>(gpu_mlp_predictions_get_info, handle.get());
    names = class_names_of(filled<gpu_mlp_model_info>(gpu_mlp_model_get_info, model.get()));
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
    check_outputs({{out, {".csv", ".tsv"}}}, {model_path, data_path, data.labels});
    compute(session);
    if (!out.empty()) check(gpu_mlp_predictions_write(handle.get(), out.c_str()));
    Json predictions = Json::array();
    for (std::int64_t row = 0; row < info.rows; ++row) {
      const std::string& name = names[info.predicted[row]];
      const float probability = info.probabilities[(row * info.classes) + info.predicted[row]];
      predictions.push_back(name);
      if (out.empty()) session.line("", session.flags().quiet ? name : fmt::format("{}\t{:.4f}", name, probability));
    }
    session.json() = {{"predictions", std::move(predictions)}, {"classes", names}};
    if (session.flags().json) session.json()["probabilities"] = json_rows(info.probabilities, info.rows);
    if (!out.empty()) session.detail("written", fmt::format("{} predictions to {}", info.rows, out));
  }
};

}  // namespace

void DataFlags::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--labels", &labels, "A file with a label for each sample"},
       {"--label-column", &label_column, "A table's column of labels: a name, a number from 0, first or last"},
       {"--header", &header.chosen, "Whether a table's first row names its columns; skip ignores the names",
        header.words},
       {"--decimal", &decimal.chosen, "The decimal mark, where a number such as 1,200 leaves it open", decimal.words},
       {"--date-order", &date_order.chosen, "The order of dates such as 01/02/2024, where they leave it open",
        date_order.words}});
}

Handle<gpu_mlp_data> DataFlags::read(Session& session, const std::string& path, bool test_part) const {
  const auto text = [](const std::string& value) { return value.empty() ? nullptr : value.c_str(); };
  auto options = filled<gpu_mlp_data_options>(gpu_mlp_data_options_init);
  options.labels_path = text(labels);
  options.label_column = text(label_column);
  options.category_columns = text(category_columns);
  options.ignore_columns = text(ignore_columns);
  header.apply_to(options.header);
  decimal.apply_to(options.decimal_mark);
  date_order.apply_to(options.date_order);
  options.test_part = test_part ? 1 : 0;
  auto samples = create<gpu_mlp_data>(gpu_mlp_data_read, path.c_str(), &options);
  session.warn(filled<gpu_mlp_data_info>(gpu_mlp_data_get_info, samples.get()).warnings);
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
