#include "gpu/mlp.h"

#include <array>

#include "capi/mlp_options.g.hpp"
#include "libgpu/charts/charts.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/mlp/data/files.hpp"
#include "libgpu/mlp/predict.hpp"
#include "libgpu/mlp/train.hpp"

using namespace libgpu;
using namespace libgpu::capi;
using namespace libgpu::mlp;

namespace {

/// It borrows the model's names.
struct ImportanceLists {
  explicit ImportanceLists(const Model& model) {
    for (const auto& [column, value] : model.importances) {
      columns.push_back(column);
      names.push_back(std::ranges::find(model.encoding.features, column, &Feature::column)->name.c_str());
      values.push_back(value);
    }
  }

  std::vector<Index> columns;
  std::vector<const char*> names;
  std::vector<double> values;
};

}  // namespace

struct gpu_mlp_data {
  Dataset data;
  std::string warnings = join_lines(data.warnings);
};

struct gpu_mlp_model {
  Model model;
  Report report;
  std::string warnings = join_lines(report.warnings);
  std::vector<const char*> class_names = pointers_to(model.encoding.classes);
  std::vector<const char*> label_names = pointers_to(model.encoding.label_names);
  ImportanceLists importances{model};
  RowNetworks row_networks{};
};

struct gpu_mlp_predictions {
  Predictions predictions;
  std::string warnings = join_lines(predictions.warnings);
  std::vector<const char*> kept_names = pointers_to(predictions.kept_names);
  std::vector<const char*> kept_cells = pointers_to(predictions.kept_cells);
};

namespace {

static_assert(static_cast<int>(Header::skipped) == GPU_MLP_HEADER_SKIP &&
              static_cast<int>(Decimal::comma) == GPU_MLP_DECIMAL_COMMA &&
              static_cast<int>(io::DateOrder::ymd) == GPU_MLP_DATE_ORDER_YMD &&
              static_cast<int>(ColumnKind::category) == GPU_MLP_COLUMN_KIND_CATEGORY &&
              static_cast<int>(Optimizer::adam) == GPU_MLP_OPTIMIZER_ADAM &&
              static_cast<int>(Schedule::cosine) == GPU_MLP_SCHEDULE_COSINE &&
              static_cast<int>(Scaling::none) == GPU_MLP_SCALING_NONE &&
              static_cast<int>(Recipe::original) == GPU_MLP_RECIPE_ORIGINAL &&
              static_cast<int>(Problem::regression) == GPU_MLP_TASK_REGRESSION &&
              static_cast<int>(Path::general) == GPU_MLP_KERNEL_GENERAL);

ReadOptions read_options_of(const gpu_mlp_data_options* options) {
  ReadOptions reading;
  load(read_options(options), reading);
  return reading;
}

template <class T>
gpu_status create_data(Index rows, Index columns, const T* values, const Index* labels, const char* const* names,
                       gpu_mlp_data** data) {
  return guard([&] {
    gpu_mlp_data*& created = fresh(data, "data");
    const auto cells = span_of(values, io::count_elements(std::array{rows, columns}), "values");
    Dataset samples = dataset_from(rows, columns, cells, span_of(labels, labels == nullptr ? 0 : rows, "labels"));
    samples.matrix_names = optional_names(names, columns, "names");
    created = new gpu_mlp_data{std::move(samples)};
  });
}

/// The result points to the settings' widths and class weights.
gpu_mlp_options options_of(const Settings& settings, const gpu_mlp_model* resume) {
  auto options = default_options<gpu_mlp_options>();
  store(settings, options);
  options.hidden_count = std::ssize(settings.hidden);
  options.hidden = settings.hidden.data();
  options.class_weights = settings.class_weights.empty() ? nullptr : settings.class_weights.c_str();
  options.resume = resume;
  return options;
}

gpu_mlp_options default_training() {
  static const std::vector<Index> hidden = Settings().hidden;
  auto options = default_options<gpu_mlp_options>();
  options.hidden_count = std::ssize(hidden);
  options.hidden = hidden.data();
  return options;
}

gpu_mlp_epoch epoch_of(const Model& model, Index index) {
  const Epoch& epoch = model.epochs[index];
  return {sizeof(gpu_mlp_epoch),
          index + 1,
          epoch.loss,
          epoch.test_loss,
          epoch.test_accuracy,
          epoch.samples_per_second,
          epoch.test_r2,
          model.settings.recipe == Recipe::automatic ? 1 : 0};
}

/// The result points into `score`.
gpu_mlp_score public_score(const Score& score) {
  return {.struct_size = 0,
          .rows = score.rows,
          .loss = score.loss,
          .accuracy = score.accuracy,
          .balanced_accuracy = score.balanced_accuracy,
          .auc = score.auc,
          .rmse = score.rmse,
          .r2 = score.r2,
          .baseline = score.baseline,
          .beats_baseline = score.beats_baseline ? 1 : 0,
          .from_folds = score.from_folds ? 1 : 0,
          .targets = std::ssize(score.target_rmse),
          .target_rmse = score.target_rmse.data(),
          .target_r2 = score.target_r2.data()};
}

Request request_of(const gpu_mlp_options& given) {
  const auto hidden = span_of(given.hidden, given.hidden_count, "hidden");
  Request request;
  load(given, request, request.settings);
  request.settings.hidden.assign(hidden.begin(), hidden.end());
  request.test = given.test == nullptr ? nullptr : &given.test->data;
  request.resume = given.resume == nullptr ? nullptr : &given.resume->model;
  request.progress = progress_of(given.progress, given.user_data);
  request.on_epoch = [given](const Model& model) {
    const gpu_mlp_epoch epoch = epoch_of(model, std::ssize(model.epochs) - 1);
    return given.on_epoch != nullptr && given.on_epoch(&epoch, given.user_data) != 0;
  };
  return request;
}

}  // namespace

gpu_status gpu_mlp_data_options_init(gpu_mlp_data_options* options, int64_t struct_size) {
  return init_options(options, struct_size);
}

gpu_status gpu_mlp_data_read(const char* path, const gpu_mlp_data_options* options, gpu_mlp_data** data) {
  return guard([&] {
    gpu_mlp_data*& created = fresh(data, "data");
    created = new gpu_mlp_data{read_dataset(text_of(path, "path"), read_options_of(options))};
  });
}

gpu_status gpu_mlp_data_create(int64_t rows, int64_t columns, const float* values, const int64_t* labels,
                               const char* const* names, gpu_mlp_data** data) {
  return create_data(rows, columns, values, labels, names, data);
}

gpu_status gpu_mlp_data_create_float64(int64_t rows, int64_t columns, const double* values, const int64_t* labels,
                                       const char* const* names, gpu_mlp_data** data) {
  return create_data(rows, columns, values, labels, names, data);
}

gpu_status gpu_mlp_data_create_int64(int64_t rows, int64_t columns, const int64_t* values, const int64_t* labels,
                                     const char* const* names, gpu_mlp_data** data) {
  return create_data(rows, columns, values, labels, names, data);
}

gpu_status gpu_mlp_data_create_table(int64_t rows, int64_t columns, const double* values,
                                     const gpu_mlp_column_kind* kinds, int64_t word_count, const char* const* words,
                                     const int64_t* labels, const char* const* names,
                                     const gpu_mlp_data_options* options, gpu_mlp_data** data) {
  return guard([&] {
    gpu_mlp_data*& created = fresh(data, "data");
    const auto cells = span_of(values, io::count_elements(std::array{rows, columns}), "values");
    std::vector<ColumnKind> own_kinds;
    for (const gpu_mlp_column_kind kind : span_of(kinds, columns, "kinds"))
      own_kinds.push_back(enum_of(kind, ColumnKind::number, ColumnKind::category, "a kind"));
    const ReadOptions reading = read_options_of(options);
    require(labels == nullptr || !reading.label_column, "both labels and a label column were given");
    Dataset table = table_from(rows, cells, own_kinds,
                               optional_names(span_of(words, word_count, "words").data(), word_count, "words"),
                               optional_names(names, columns, "names"), reading);
    table.labels = labels_from(span_of(labels, labels == nullptr ? 0 : rows, "labels"));
    created = new gpu_mlp_data{std::move(table)};
  });
}

void gpu_mlp_data_destroy(gpu_mlp_data* data) { delete data; }

gpu_status gpu_mlp_data_get_info(const gpu_mlp_data* data, gpu_mlp_data_info* info, int64_t struct_size) {
  return guard([&] {
    const Dataset& self = deref(data, "data").data;
    write_struct(
        info, struct_size,
        {0, self.rows + std::ssize(self.empty_rows), self.width, self.has_test_part ? 1 : 0, data->warnings.c_str()},
        "info");
  });
}

gpu_status gpu_mlp_options_init(gpu_mlp_options* options, int64_t struct_size) {
  return guard([&] { write_struct(options, struct_size, default_training(), "options"); });
}

gpu_status gpu_mlp_train(gpu_context* context, const gpu_mlp_data* data, const gpu_mlp_options* options,
                         gpu_mlp_model** model) {
  return guard([&] {
    gpu_mlp_model*& created = fresh(model, "model");
    const Request request = request_of(read_struct(options, default_training(), "options"));
    const Dataset& samples = deref(data, "data").data;
    Trained trained = train(placement_of(context).for_job(is_small(samples, request)), samples, request);
    created = new gpu_mlp_model{std::move(trained.model), std::move(trained.report)};
    if (created->report.cancelled) fail(Status::cancelled, "training was cancelled; the model holds its progress");
  });
}

void gpu_mlp_model_destroy(gpu_mlp_model* model) { delete model; }

gpu_status gpu_mlp_model_get_info(const gpu_mlp_model* model, gpu_mlp_model_info* info, int64_t struct_size) {
  return guard([&] {
    const Model& self = deref(model, "model").model;
    const Report& report = model->report;
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .layers = self.topology.layers(),
                  .widths = self.topology.widths.data(),
                  .classes = std::ssize(self.encoding.classes),
                  .class_names = model->class_names.data(),
                  .features = std::ssize(self.encoding.columns_read()),
                  .label_column = self.encoding.label_columns.empty() ? -1 : self.encoding.label_columns[0],
                  .label_name = model->label_names[0],
                  .training_rows = self.training_rows,
                  .epochs = std::ssize(self.epochs),
                  .test_rows = report.test_rows,
                  .steps = report.steps,
                  .kernel = report.kernel.c_str(),
                  .seconds = report.preparing + report.transferring + report.stepping + report.testing,
                  .preparing_seconds = report.preparing,
                  .transfer_seconds = report.transferring,
                  .training_seconds = report.stepping,
                  .testing_seconds = report.testing,
                  .warnings = model->warnings.c_str(),
                  .members = std::ssize(self.members),
                  .targets = std::ssize(self.encoding.targets),
                  .target_names = model->label_names.data(),
                  .takes_only_numbers = self.encoding.takes_only_numbers() ? 1 : 0,
                  .is_finished = self.is_finished() ? 1 : 0,
                  .important_columns = std::ssize(self.importances),
                  .importance_columns = model->importances.columns.data(),
                  .importance_names = model->importances.names.data(),
                  .importances = model->importances.values.data()},
                 "info");
  });
}

gpu_status gpu_mlp_model_get_options(const gpu_mlp_model* model, gpu_mlp_options* options, int64_t struct_size) {
  return guard(
      [&] { write_struct(options, struct_size, options_of(deref(model, "model").model.settings, model), "options"); });
}

gpu_status gpu_mlp_model_get_score(const gpu_mlp_model* model, gpu_mlp_score* score, int64_t struct_size) {
  return guard([&] { write_struct(score, struct_size, public_score(deref(model, "model").model.score), "score"); });
}

gpu_status gpu_mlp_model_get_epoch(const gpu_mlp_model* model, int64_t index, gpu_mlp_epoch* epoch,
                                   int64_t struct_size) {
  return guard([&] {
    const Model& self = deref(model, "model").model;
    require(index >= 0 && index < std::ssize(self.epochs), "index is {}, but the model has had {} epochs", index,
            self.epochs.size());
    write_struct(epoch, struct_size, epoch_of(self, index), "epoch");
  });
}

gpu_status gpu_mlp_model_get_layer(const gpu_mlp_model* model, int64_t layer, float* weights, int64_t weight_count,
                                   float* bias, int64_t bias_count) {
  return guard([&] {
    const Model& self = deref(model, "model").model;
    require(!self.is_ensemble(),
            "the model is an ensemble, which has no layers of its own; train with the original recipe");
    require(layer >= 0 && layer < self.topology.layers(), "layer is {}; it must be from 0 to {}", layer,
            self.topology.layers() - 1);
    const Index units = self.topology.widths[layer + 1];
    const Index size = units * self.topology.widths[layer];
    require(weight_count == size && bias_count == units,
            "the counts are {} and {}, but the layer has {} weights and {} biases", weight_count, bias_count, size,
            units);
    unpack_layer(self.topology, self.state.weights, static_cast<int>(layer), &deref(weights, "weights"),
                 &deref(bias, "bias"));
  });
}

gpu_status gpu_mlp_model_read(const char* path, gpu_mlp_model** model) {
  return guard([&] {
    gpu_mlp_model*& created = fresh(model, "model");
    created = new gpu_mlp_model{read_model(text_of(path, "path")), {}};
  });
}

gpu_status gpu_mlp_model_write(const gpu_mlp_model* model, const char* path) {
  return guard([&] { write_model(text_of(path, "path"), deref(model, "model").model); });
}

gpu_status gpu_mlp_model_write_plot(const gpu_mlp_model* model, const char* path) {
  return guard([&] { charts::plot_epochs(text_of(path, "path"), deref(model, "model").model); });
}

gpu_status gpu_mlp_predict(gpu_context* context, const gpu_mlp_model* model, const gpu_mlp_data* data,
                           gpu_mlp_predictions** predictions) {
  return guard([&] {
    gpu_mlp_predictions*& created = fresh(predictions, "predictions");
    const gpu_mlp_model& self = deref(model, "model");
    Context& chosen = placement_of(context).for_job(is_small(self.model, deref(data, "data").data));
    created = new gpu_mlp_predictions{predict(chosen, self.model, self.row_networks, data->data)};
  });
}

gpu_status gpu_mlp_predict_row(const gpu_mlp_model* model, const double* values, int64_t value_count, double* answers,
                               int64_t answer_count) {
  return guard([&] {
    const gpu_mlp_model& self = deref(model, "model");
    predict_row(self.model, self.row_networks, span_of(values, value_count, "values"),
                span_of(answers, answer_count, "answers"));
  });
}

void gpu_mlp_predictions_destroy(gpu_mlp_predictions* predictions) { delete predictions; }

gpu_status gpu_mlp_predictions_get_info(const gpu_mlp_predictions* predictions, gpu_mlp_predictions_info* info,
                                        int64_t struct_size) {
  return guard([&] {
    const Predictions& self = deref(predictions, "predictions").predictions;
    write_struct(info, struct_size,
                 {.struct_size = 0,
                  .rows = self.rows,
                  .classes = std::ssize(self.classes),
                  .predicted = self.predicted.data(),
                  .probabilities = self.probabilities.data(),
                  .labelled = self.score.rows,
                  .accuracy = self.score.accuracy,
                  .loss = self.score.loss,
                  .confusion = self.confusion.empty() ? nullptr : self.confusion.data(),
                  .seconds = self.seconds,
                  .warnings = predictions->warnings.c_str(),
                  .targets = std::ssize(self.targets),
                  .values = self.values.data(),
                  .kept_columns = std::ssize(self.kept_names),
                  .kept_names = predictions->kept_names.data(),
                  .kept_cells = predictions->kept_cells.data()},
                 "info");
  });
}

gpu_status gpu_mlp_predictions_get_score(const gpu_mlp_predictions* predictions, gpu_mlp_score* score,
                                         int64_t struct_size) {
  return guard([&] {
    write_struct(score, struct_size, public_score(deref(predictions, "predictions").predictions.score), "score");
  });
}

gpu_status gpu_mlp_predictions_write(const gpu_mlp_predictions* predictions, const char* path) {
  return guard([&] { write_predictions(text_of(path, "path"), deref(predictions, "predictions").predictions); });
}
