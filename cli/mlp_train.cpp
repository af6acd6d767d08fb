// gpucli mlp train
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "mlp.hpp"
#include "monitor.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

/// Prints each epoch as it ends, between the drawings of the progress bar.
struct Watcher {
  Session& session;
  Monitor monitor;

  static int32_t on_progress(const gpu_progress* progress, void* self) {
    return Monitor::callback(progress, &static_cast<Watcher*>(self)->monitor);
  }

  static int32_t on_epoch(const gpu_mlp_epoch* epoch, void* user_data) {
    Watcher& self = *static_cast<Watcher*>(user_data);
    std::string line = fmt::format("loss {:.4f}", epoch->loss);
    if (!std::isnan(epoch->test_accuracy))
      line += fmt::format(", test loss {:.4f}, test accuracy {:.2f}%", epoch->test_loss, 100 * epoch->test_accuracy);
    if (!std::isnan(epoch->samples_per_second)) line += fmt::format(", {:.0f} samples/s", epoch->samples_per_second);
    self.monitor.erase();
    self.session.announce(fmt::format("epoch {}", epoch->number), line);
    return 0;
  }
};

/// What is not given is the library's default, or with --resume what the model was trained with.
struct Train {
  static constexpr std::int64_t not_given = -1;

  std::string path;
  DataFlags data;
  std::string test;
  std::string test_labels;
  std::vector<std::int64_t> hidden;
  std::int64_t epochs = not_given;
  std::int64_t batch = not_given;
  std::int64_t limit = not_given;
  std::optional<double> learning_rate;
  std::optional<double> momentum;
  std::optional<double> weight_decay;
  std::optional<double> holdout;
  Choice optimizer{{"sgd", "momentum", "adam"}};
  Choice schedule{{"constant", "linear", "cosine"}};
  Choice scaling{{"auto", "columns", "shared", "none"}};
  Choice precision{{"float32", "tf32"}};
  Choice kernel{{"auto", "fused", "general"}};
  bool no_shuffle = false;
  bool timing = false;
  std::string resume;
  std::string checkpoint;
  std::string out;
  std::string plot;

  std::vector<Option> options() {
    std::vector<Option> all{{"DATA", &path, "A table, an array with --labels, or a folder of IDX or raw files"}};
    data.add_options(all);
    all.insert(
        all.end(),
        {{"--category-columns", &data.category_columns, "Columns whose numbers are only names, separated by commas"},
         {"--ignore-columns", &data.ignore_columns, "Columns to leave out"},
         {"--test", &test, "Test data (default: a folder's own, or else rows held back)"},
         {"--test-labels", &test_labels, "The labels of the test data"},
         {"--holdout", &holdout, "The share of rows to hold back (default: 0.2 without test data)",
          Range::not_negative},
         {"--limit", &limit, "Use only this many first rows", Range::positive},
         {"--hidden", &hidden, "The hidden layers' widths, such as 512,256, or 0 for none (default: 1024)",
          Range::not_negative},
         {"--epochs", &epochs, "In all, with those of a resumed model (default: 10)", Range::not_negative},
         {"--batch", &batch, "Samples in a step (default: 32)", Range::positive},
         {"--optimizer", &optimizer.chosen, "Default: sgd", optimizer.words},
         {"--lr", &learning_rate, "The learning rate (default: 0.01, or 0.001 for adam)", Range::not_negative},
         {"--schedule", &schedule.chosen, "How it falls over the epochs (default: constant)", schedule.words},
         {"--momentum", &momentum, "Of momentum, which it implies over sgd, and adam's beta1 (default: 0.9)",
          Range::not_negative},
         {"--weight-decay", &weight_decay, "Default: 0", Range::not_negative},
         {"--scaling", &scaling.chosen, "Standardise each column, all together, or none", scaling.words},
         {"--no-shuffle", &no_shuffle, "Keep the rows' order"},
         {"--precision", &precision.chosen, "tf32 allows 11-bit factors on the general path", precision.words},
         {"--kernel", &kernel.chosen, "The path on a card (default: auto)", kernel.words},
         {"--resume", &resume, "Carry on from this model, with its settings unless others are given"},
         {"--checkpoint", &checkpoint, "Keep the model in this file as it trains, and go on from it if it exists"},
         {"--out", &out, "Write the model; after Ctrl-C, beside an existing file"},
         {"--plot", &plot, "Write the curves as SVG"},
         {"--timing", &timing, "Print where the time went"}});
    return all;
  }

  [[nodiscard]] gpu_mlp_options settings_from(const gpu_mlp_model* start, const CommonFlags& flags) const {
    auto settings = start == nullptr ? filled<gpu_mlp_options>(gpu_mlp_options_init)
                                     : filled<gpu_mlp_options>(gpu_mlp_model_get_options, start);
    if (hidden.size() > 1 && std::ranges::count(hidden, 0) > 0) throw UsageError("a width of --hidden is 0");
    if (std::max(momentum.value_or(0), holdout.value_or(0)) >= 1)
      throw UsageError("--momentum and --holdout must be under 1");
    if (!hidden.empty()) {
      settings.hidden = hidden.data();
      settings.hidden_count = hidden[0] == 0 ? 0 : std::ssize(hidden);
    }
    for (const auto& [given, field] :
         {std::pair{epochs, &settings.epochs}, {batch, &settings.batch}, {limit, &settings.limit}}) {
      if (given != not_given) *field = given;
    }
    for (const auto& [given, field] : {std::pair{learning_rate, &settings.learning_rate},
                                       {momentum, &settings.momentum},
                                       {weight_decay, &settings.weight_decay},
                                       {holdout, &settings.holdout}}) {
      *field = given.value_or(*field);
    }
    optimizer.apply_to(settings.optimizer);
    if (momentum > 0 && settings.optimizer == GPU_MLP_OPTIMIZER_SGD) settings.optimizer = GPU_MLP_OPTIMIZER_MOMENTUM;
    schedule.apply_to(settings.schedule);
    scaling.apply_to(settings.scaling);
    precision.apply_to(settings.precision);
    kernel.apply_to(settings.kernel);
    if (no_shuffle) settings.shuffle = 0;
    if (std::ranges::count(flags.given, "--seed") > 0) settings.seed = flags.seed;
    return settings;
  }

  void operator()(Session& session) {
    if (test.empty() && !test_labels.empty()) throw UsageError("--test-labels needs --test");
    const auto start = resume.empty() ? nullptr : create<gpu_mlp_model>(gpu_mlp_model_read, resume.c_str());
    gpu_mlp_options settings = settings_from(start.get(), session.flags());
    check_outputs({{out, {".safetensors"}}, {plot, {".svg"}}, {checkpoint == out ? "" : checkpoint}},
                  {path, data.labels, test, test_labels});
    check_outputs({{plot}}, {resume});  // The new model may take the old one's place.
    const auto samples = data.read(session, path, false);
    if (test.empty() && filled<gpu_mlp_data_info>(gpu_mlp_data_get_info, samples.get()).has_test_part != 0) test = path;
    // The model finds its own columns in the test data.
    const DataFlags test_flags{test_labels, "", "", "", data.header, data.decimal, data.date_order};
    const auto test_samples = test.empty() ? nullptr : test_flags.read(session, test, true);
    settings.test = test_samples.get();
    if (!checkpoint.empty()) settings.checkpoint_path = checkpoint.c_str();

    const Handle<gpu_mlp_model> model = train(session, samples.get(), settings);
    keep(session, model.get(), start.get());
    report(session, model.get());
    save(session, plot, [&](const char* to) { return gpu_mlp_model_write_plot(model.get(), to); });
  }

  /// Writes the model, and sets `out` to where it went.
  void keep(Session& session, const gpu_mlp_model* model, const gpu_mlp_model* start) {
    // The library only warns if its last checkpoint fails, so a checkpoint that is the only output is written again.
    if (out.empty()) out = checkpoint;
    if (out.empty() && Monitor::signal_received() != 0) out = unused_path("interrupted", ".safetensors");
    const bool continues_unfinished_model = start != nullptr && out == resume &&
                                            filled<gpu_mlp_model_info>(gpu_mlp_model_get_info, start).epochs <
                                                filled<gpu_mlp_options>(gpu_mlp_model_get_options, start).epochs;
    out = save(
        session, out, [&](const char* to) { return gpu_mlp_model_write(model, to); },
        out == checkpoint || continues_unfinished_model ? IfInterrupted::replace : IfInterrupted::keep_existing);
  }

  static Handle<gpu_mlp_model> train(Session& session, const gpu_mlp_data* samples, gpu_mlp_options settings) {
    gpu_context* context = session.context().get();
    Watcher watcher{session, {"loss", session.flags().quiet}};
    settings.progress = Watcher::on_progress;
    settings.on_epoch = Watcher::on_epoch;
    settings.user_data = &watcher;
    gpu_mlp_model* model = nullptr;
    const gpu_status status = gpu_mlp_train(context, samples, &settings, &model);
    if (model == nullptr) check(status);
    return Handle<gpu_mlp_model>(model);
  }

  void report(Session& session, const gpu_mlp_model* model) const {
    const auto info = filled<gpu_mlp_model_info>(gpu_mlp_model_get_info, model);
    session.warn(info.warnings);
    session.add_seconds(info.seconds);
    Json& json = session.json() = {{"losses", Json::array()},
                                   {"test_losses", Json::array()},
                                   {"test_accuracies", Json::array()},
                                   {"samples_per_second", Json::array()}};
    gpu_mlp_epoch epoch{0, 0, NAN, NAN, NAN, NAN};
    for (std::int64_t index = 0; index < info.epochs; ++index) {
      epoch = filled<gpu_mlp_epoch>(gpu_mlp_model_get_epoch, model, index);
      json["losses"].push_back(epoch.loss);
      json["test_losses"].push_back(epoch.test_loss);
      json["test_accuracies"].push_back(epoch.test_accuracy);
      json["samples_per_second"].push_back(epoch.samples_per_second);
    }
    const std::vector widths(info.widths, info.widths + info.layers + 1);
    const std::string label =
        info.label_name[0] != '\0' || info.label_column < 0 ? info.label_name : std::to_string(info.label_column);
    json.update({{"test_accuracy", epoch.test_accuracy},
                 {"widths", widths},
                 {"classes", class_names_of(info)},
                 {"label_column", info.label_column < 0 ? Json() : Json(label)},
                 {"training_rows", info.training_rows},
                 {"test_rows", info.test_rows},
                 {"steps", info.steps},
                 {"kernel", info.kernel},
                 {"out", out.empty() ? Json() : Json(out)},
                 {"ending", Monitor::signal_received() == 0 ? "finished" : "interrupted"}});

    session.detail("data", fmt::format("{} rows of {} features and {} classes{}", info.training_rows, info.features,
                                       info.classes, info.label_column < 0 ? "" : ", from column " + label));
    session.detail("network", fmt::format("{}, {} steps on {} ({})", fmt::join(widths, "-"), info.steps,
                                          session.context_info().device, info.kernel));
    if (!std::isnan(epoch.test_accuracy)) {
      session.line("accuracy", fmt::format("{:.2f}% of {} {}", 100 * epoch.test_accuracy, info.test_rows,
                                           test.empty() ? "rows held back" : "test rows"));
    } else if (info.epochs > 0) {
      session.line("loss", fmt::format("{:.4f}", epoch.loss));
    }
    session.detail("seconds", fmt::format("{:.3f}", info.seconds));
    for (const auto& [name, seconds] : {std::pair{"preparing", info.preparing_seconds},
                                        {"transfers", info.transfer_seconds},
                                        {"training", info.training_seconds},
                                        {"testing", info.testing_seconds}}) {
      json["timing"][name] = seconds;
      if (timing)
        session.line("", fmt::format("  {:<10}{:8.3f} s {:5.1f}%", name, seconds, 100 * seconds / info.seconds));
    }
    if (Monitor::signal_received() != 0)
      return session.line("written", fmt::format("{0}; carry on with --resume {0}", out));
    session.detail("written", out.empty() ? "nothing; --out keeps the model" : out);
  }
};

}  // namespace

Command mlp_train_command() {
  return make_command<Train>(
      "mlp", "train", "Train a classifier on images or a table",
      "gpucli mlp train flowers.csv --hidden 64 --optimizer adam --epochs 50 --out model.safetensors");
}

}  // namespace gpucli
