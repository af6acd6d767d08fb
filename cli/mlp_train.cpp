// gpucli mlp train
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "mlp.hpp"
#include "monitor.hpp"
#include "outputs.hpp"

namespace gpucli {
namespace {

void announce_epoch(Session& session, const gpu::mlp::Epoch& epoch) {
  std::string line = fmt::format("loss {:.4f}", epoch.loss);
  if (!std::isnan(epoch.test_accuracy))
    line += fmt::format(", test loss {:.4f}, test accuracy {:.2f}%", epoch.test_loss, 100 * epoch.test_accuracy);
  if (!std::isnan(epoch.test_r2))
    line += fmt::format(", test loss {:.4f}, test R2 {:.4f}", epoch.test_loss, epoch.test_r2);
  if (!std::isnan(epoch.samples_per_second)) line += fmt::format(", {:.0f} samples/s", epoch.samples_per_second);
  session.announce(fmt::format("epoch {}", epoch.number), line);
}

/// A setting that is not given is the library's default or, with --resume, the one that the model was trained with.
struct Train {
  std::string path;
  DataFlags data;
  gpu::mlp::Options settings;
  std::string test;
  std::string test_labels;
  std::vector<std::int64_t> hidden;
  bool timing = false;
  std::string resume;
  std::string out;
  std::string plot;

  std::vector<Option> options() {
    return joined({{{"DATA", &path, "A table, an array with --labels, or a folder of IDX or raw files"}},
                   without(data.options(), {"--keep"}),
                   {{"--test", &test, "Test data (default: a folder's own, or else rows held back)"},
                    {"--test-labels", &test_labels, "The labels of the test data"},
                    {"--hidden", &hidden, "The hidden layers' widths, such as 512,256, or 0 for none (default: 1024)",
                     Range::not_negative}},
                   flags_of(settings),
                   {{"--resume", &resume, "Carry on from this model, with its settings unless others are given"},
                    {"--out", &out, "Write the model; after Ctrl-C, beside an existing file"},
                    {"--plot", &plot, "Write the curves as SVG"},
                    {"--timing", &timing, "Print where the time went"}}});
  }

  /// Applies the flags that do not set one member of `settings` directly.
  void complete_settings(const CommonFlags& flags) {
    using gpu::mlp::Optimizer;
    if (hidden.size() > 1 && std::ranges::count(hidden, 0) > 0) throw UsageError("a width of --hidden is 0");
    if (!hidden.empty()) settings.hidden = hidden[0] == 0 ? std::vector<std::int64_t>() : hidden;
    const auto resumed =
        settings.resume == nullptr ? Optimizer::sgd : static_cast<Optimizer>(settings.resume->options().optimizer);
    // Plain SGD would ignore --momentum, so that flag selects the momentum optimizer.
    if (settings.momentum > 0 && settings.optimizer.value_or(resumed) == Optimizer::sgd)
      settings.optimizer = Optimizer::momentum;
    if (flags.has("--seed")) settings.seed = flags.seed;
  }

  void operator()(Session& session) {
    if (test.empty() && !test_labels.empty()) throw UsageError("--test-labels needs --test");
    std::optional<gpu::mlp::Model> start;
    if (!resume.empty()) settings.resume = &start.emplace(gpu::mlp::Model::read(resume));
    complete_settings(session.flags());
    const std::string checkpoint = settings.checkpoint;
    check_outputs({{out, {".safetensors"}}, {plot, {".svg"}}, {checkpoint == out ? "" : checkpoint}},
                  {path, data.reading.labels, test, test_labels});
    check_outputs({{plot}}, {resume});  // The new model may take the old one's place.
    const gpu::mlp::Data samples = data.read(session, path, false);
    if (test.empty() && samples.info().has_test_part != 0) test = path;
    std::optional<gpu::mlp::Data> test_samples;
    if (!test.empty()) settings.test = &test_samples.emplace(read_test_data(session));

    const gpu::mlp::Model model = train(session, samples);
    keep(session, model);
    report(session, model);
    save(session, plot, [&](const gpu::Path& to) { model.write_plot(to); });
  }

  gpu::mlp::Data read_test_data(Session& session) const {
    DataFlags flags = data;
    flags.reading.labels = test_labels;
    // The model finds its own columns in the test data.
    flags.reading.label_column = flags.reading.category_columns = flags.reading.ignore_columns = "";
    flags.reading.weight_column = "";
    return flags.read(session, test, true);
  }

  gpu::mlp::Model train(Session& session, const gpu::mlp::Data& samples) {
    const gpu::Context& context = session.context();
    Monitor monitor(session, "loss");
    settings.monitor = monitor.hooks();
    settings.on_epoch = [&](const gpu::mlp::Epoch& epoch) {
      // An ensemble has hundreds of short epochs.
      if (epoch.is_of_an_ensemble != 0) return;
      monitor.erase();
      announce_epoch(session, epoch);
    };
    return gpu::mlp::train(context, samples, settings);
  }

  /// Writes the model, and sets `out` to where it went.
  void keep(Session& session, const gpu::mlp::Model& model) {
    const std::string checkpoint = settings.checkpoint;
    const gpu::mlp::Model* start = settings.resume;
    // The library only warns if its last checkpoint fails, so a checkpoint that is the only output is written again.
    if (out.empty()) out = checkpoint;
    if (out.empty() && Monitor::signal_received() != 0) out = unused_path("interrupted", ".safetensors");
    const bool continues_unfinished_model = start != nullptr && out == resume && start->info().is_finished == 0;
    out = save(
        session, out, [&](const gpu::Path& to) { model.write(to); },
        out == checkpoint || continues_unfinished_model ? IfInterrupted::replace : IfInterrupted::keep_existing);
  }

  void report(Session& session, const gpu::mlp::Model& model) const {
    const auto info = model.info();
    session.warn(info.warnings);
    session.add_seconds(info.seconds);
    Json& json = session.json() = {{"losses", Json::array()},
                                   {"test_losses", Json::array()},
                                   {"test_accuracies", Json::array()},
                                   {"samples_per_second", Json::array()}};
    gpu::mlp::Epoch epoch{0, 0, NAN, NAN, NAN, NAN, NAN, 0};
    for (std::int64_t index = 0; index < info.epochs; ++index) {
      epoch = model.epoch(index);
      json["losses"].push_back(epoch.loss);
      json["test_losses"].push_back(epoch.test_loss);
      json["test_accuracies"].push_back(epoch.test_accuracy);
      json["samples_per_second"].push_back(epoch.samples_per_second);
    }
    const std::vector widths(info.widths, info.widths + info.layers + 1);
    const std::string label =
        info.label_name[0] != '\0' || info.label_column < 0 ? info.label_name : std::to_string(info.label_column);
    json.update({{"recipe", info.members > 0 ? "auto" : "original"},
                 {"members", std::max<std::int64_t>(info.members, 1)},
                 {"widths", widths},
                 {"classes", model.classes()},
                 {"label_column", info.label_column < 0 ? Json() : Json(label)},
                 {"training_rows", info.training_rows},
                 {"test_rows", info.test_rows},
                 {"steps", info.steps},
                 {"kernel", info.kernel},
                 {"out", out.empty() ? Json() : Json(out)},
                 {"ending", Monitor::signal_received() == 0 ? "finished" : "interrupted"}});

    const std::string outputs = info.targets == 0
                                    ? fmt::format("{} classes", info.classes)
                                    : fmt::format("{} number{} to predict", info.targets, info.targets > 1 ? "s" : "");
    session.detail("data", fmt::format("{} rows of {} features and {}{}", info.training_rows, info.features, outputs,
                                       info.label_column < 0 || info.targets > 1 ? "" : ", from column " + label));
    if (info.members > 0) {
      session.detail("ensemble", fmt::format("{} networks, {} epochs ({})", info.members, info.epochs, info.kernel));
    } else {
      session.detail("network", fmt::format("{}, {} steps on {} ({})", fmt::join(widths, "-"), info.steps,
                                            session.device(), info.kernel));
    }
    const gpu::mlp::Score score = model.score();
    const bool is_holdout = test.empty() && model.options().holdout > 0;
    const char* rows = is_holdout ? "rows held back" : "test rows";
    report_score(session, model, score, "test_", score.from_folds != 0 ? "rows held back in folds" : rows);
    if (score.rows == 0) {
      json[info.targets == 0 ? "test_accuracy" : "test_r2"] = info.targets == 0 ? epoch.test_accuracy : epoch.test_r2;
      if (info.epochs > 0) session.line("loss", fmt::format("{:.4f}", epoch.loss));
      if (info.members > 0 && info.is_finished != 0)
        session.detail("verdict", "there are too few rows to test the model");
    }
    report_importances(session, info);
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
  return make_command<Train>("mlp", "train", "Learn to predict a class or numbers from a table or images",
                             "gpucli mlp train flowers.csv --out model.safetensors");
}

}  // namespace gpucli
