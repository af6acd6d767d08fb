/// @file
/// MLP classification and regression, for C++20. core.hpp states the conventions, and mlp.h documents each call.
#pragma once

#include "gpu/core.hpp"
#include "gpu/gemm.hpp"
#include "gpu/mlp_options.g.hpp"

namespace gpu::mlp {

using Epoch = gpu_mlp_epoch;
using Score = gpu_mlp_score;

/// Columns of several kinds in memory.
struct Table {
  std::vector<ColumnKind> kinds{};
  std::span<const double> values{};  ///< Row-major. Text and categories are indices into `words`.
  Strings words{};
  Strings names{};  ///< None, or one for each column.
  std::span<const Index> labels{};
};

class Data : public detail::Owner<gpu_mlp_data> {
 public:
  using Owner::Owner;
  /// Row-major. `labels` may be empty.
  Data(Index rows, Index columns, std::span<const float> values, std::span<const Index> labels = {})
      : Owner(open(gpu_mlp_data_create, rows, columns, values, labels)) {}
  Data(Index rows, Index columns, std::span<const double> values, std::span<const Index> labels = {})
      : Owner(open(gpu_mlp_data_create_float64, rows, columns, values, labels)) {}
  Data(Index rows, Index columns, std::span<const Index> values, std::span<const Index> labels = {})
      : Owner(open(gpu_mlp_data_create_int64, rows, columns, values, labels)) {}

  static Data from_table(const Table& table, const DataOptions& options = {}) {
    const Index columns = std::ssize(table.kinds);
    const Index rows = columns == 0 ? 0 : std::ssize(table.values) / columns;
    check_sizes(rows, columns, table.values.size(), table.labels);
    detail::require(table.names.empty() || std::ssize(table.names) == columns, "there must be a name for each column");
    const std::vector<const char*> words = detail::texts(table.words);
    const std::vector<const char*> names = detail::texts(table.names);
    std::vector<gpu_mlp_column_kind> kinds;
    kinds.reserve(columns);
    for (const ColumnKind kind : table.kinds) kinds.push_back(static_cast<gpu_mlp_column_kind>(kind));
    const gpu_mlp_data_options given = options_of(options);
    return Data(detail::create<gpu_mlp_data>(
        gpu_mlp_data_create_table, rows, columns, table.values.data(), kinds.data(), std::ssize(words), words.data(),
        table.labels.empty() ? nullptr : table.labels.data(), names.empty() ? nullptr : names.data(), &given));
  }

  static Data read(const Path& path, const DataOptions& options = {}) {
    const gpu_mlp_data_options given = options_of(options);
    return Data(detail::create<gpu_mlp_data>(gpu_mlp_data_read, detail::text(path), &given));
  }

  [[nodiscard]] gpu_mlp_data_info info() const {
    return detail::filled<gpu_mlp_data_info>(gpu_mlp_data_get_info, get());
  }

 private:
  /// Borrows the options' strings.
  static gpu_mlp_data_options options_of(const DataOptions& options) {
    gpu_mlp_data_options given = detail::plain_options(options);
    if (options.header) given.header = *options.header ? GPU_MLP_HEADER_YES : GPU_MLP_HEADER_NO;
    if (options.skip_header) given.header = GPU_MLP_HEADER_SKIP;
    return given;
  }

  static void check_sizes(Index rows, Index columns, std::size_t values, std::span<const Index> labels) {
    detail::require(detail::fills(values, std::vector{rows, columns}), "the values do not fill the rows");
    detail::require(labels.empty() || std::ssize(labels) == rows, "there must be a label for each row");
  }

  template <class Create, class T>
  static detail::Handle<gpu_mlp_data> open(Create create, Index rows, Index columns, std::span<const T> values,
                                           std::span<const Index> labels) {
    check_sizes(rows, columns, values.size(), labels);
    return detail::create<gpu_mlp_data>(create, rows, columns, values.data(), labels.empty() ? nullptr : labels.data(),
                                        nullptr);
  }
};

struct Layer {
  Index inputs = 0;
  Index outputs = 0;
  std::vector<float> weights{};  ///< [outputs, inputs]
  std::vector<float> bias{};
};

class Model : public detail::Owner<gpu_mlp_model> {
 public:
  using Owner::Owner;

  static Model read(const Path& path) {
    return Model(detail::create<gpu_mlp_model>(gpu_mlp_model_read, detail::text(path)));
  }
  void write(const Path& path) const { check(gpu_mlp_model_write(get(), detail::text(path))); }
  void write_plot(const Path& path) const { check(gpu_mlp_model_write_plot(get(), detail::text(path))); }

  [[nodiscard]] gpu_mlp_model_info info() const {
    return detail::filled<gpu_mlp_model_info>(gpu_mlp_model_get_info, get());
  }
  /// The options that it was trained with.
  [[nodiscard]] gpu_mlp_options options() const {
    return detail::filled<gpu_mlp_options>(gpu_mlp_model_get_options, get());
  }
  [[nodiscard]] Strings classes() const { return detail::strings(info().class_names, info().classes); }
  [[nodiscard]] Strings targets() const { return detail::strings(info().target_names, info().targets); }
  /// On rows that it was not trained on.
  [[nodiscard]] Score score() const { return detail::filled<Score>(gpu_mlp_model_get_score, get()); }
  [[nodiscard]] Epoch epoch(Index index) const { return detail::filled<Epoch>(gpu_mlp_model_get_epoch, get(), index); }
  /// Writes each class's probability, or each target's value, for one row of numbers. Threads may call it at once.
  void predict_row(std::span<const double> values, std::span<double> answers) const {
    check(gpu_mlp_predict_row(get(), values.data(), std::ssize(values), answers.data(), std::ssize(answers)));
  }
  [[nodiscard]] Layer layer(Index index) const {
    const gpu_mlp_model_info self = info();
    detail::require(index >= 0 && index < self.layers, "the model has no such layer");
    Layer found{.inputs = self.widths[index], .outputs = self.widths[index + 1]};
    found.weights.resize(found.inputs * found.outputs);
    found.bias.resize(found.outputs);
    check(gpu_mlp_model_get_layer(get(), index, found.weights.data(), std::ssize(found.weights), found.bias.data(),
                                  found.outputs));
    return found;
  }
};

/// A model that was stopped can be resumed.
inline Model train(const Context& context, const Data& data, const Options& options = {}) {
  gpu_mlp_options given = options.resume == nullptr ? detail::plain_options(options)
                                                    : detail::plain_options(options, options.resume->options());
  if (options.hidden) {
    given.hidden = options.hidden->data();
    given.hidden_count = std::ssize(*options.hidden);
  }
  // The library cannot see that an option was given if its value is the default.
  if (options.hidden || detail::sets_a_network(options)) given.recipe = GPU_MLP_RECIPE_ORIGINAL;
  detail::require(options.members.value_or(0) == 0 || (options.optimizer != Optimizer::sgd && !options.schedule),
                  "an ensemble's members have their own optimizer and schedule");
  detail::require(options.test == nullptr || options.test->get() != nullptr, "the test data was moved from");
  given.test = options.test == nullptr ? nullptr : options.test->get();

  struct Watch : detail::Relay {
    const Options& options;
  } watch{detail::Relay(options.monitor), options};
  given.user_data = static_cast<detail::Relay*>(&watch);
  given.progress = detail::Relay::on_progress;
  given.on_epoch = [](const Epoch* epoch, void* relay) {
    auto& self = *static_cast<Watch*>(static_cast<detail::Relay*>(relay));
    return self.call(self.options.on_epoch, *epoch);
  };
  return Model(watch.create<gpu_mlp_model>(gpu_mlp_train, context.get(), data.get(), &given));
}

class Predictions : public detail::Owner<gpu_mlp_predictions> {
 public:
  using Owner::Owner;

  [[nodiscard]] gpu_mlp_predictions_info info() const {
    return detail::filled<gpu_mlp_predictions_info>(gpu_mlp_predictions_get_info, get());
  }
  /// For each row, an index into the model's classes.
  [[nodiscard]] std::vector<Index> predicted() const {
    const gpu_mlp_predictions_info self = info();
    return {self.predicted, self.predicted + (self.classes > 0 ? self.rows : 0)};
  }
  /// [rows, classes]
  [[nodiscard]] std::vector<float> probabilities() const {
    const gpu_mlp_predictions_info self = info();
    return {self.probabilities, self.probabilities + (self.rows * self.classes)};
  }
  /// The numbers of a regression, as [rows, targets].
  [[nodiscard]] std::vector<double> values() const {
    const gpu_mlp_predictions_info self = info();
    return {self.values, self.values + (self.rows * self.targets)};
  }
  [[nodiscard]] Score score() const { return detail::filled<Score>(gpu_mlp_predictions_get_score, get()); }
  void write(const Path& path) const { check(gpu_mlp_predictions_write(get(), detail::text(path))); }
};

inline Predictions predict(const Context& context, const Model& model, const Data& data) {
  return Predictions(detail::create<gpu_mlp_predictions>(gpu_mlp_predict, context.get(), model.get(), data.get()));
}

}  // namespace gpu::mlp
