#include "libgpu/mlp/files/description.hpp"

#include "libgpu/io/json.hpp"

namespace libgpu::mlp {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

constexpr int format_version = 3;

const Words optimizer_words{"sgd", "momentum", "adam"};
const Words schedule_words{"constant", "linear", "cosine"};
const Words scaling_words{"auto", "columns", "shared", "none"};
const Words precision_words{"float32", "tf32"};
const Words part_words{"value", "time", "weekday", "month", "hour", "words"};
const Words recipe_words{"auto", "original"};
const Words task_words{"auto", "classification", "regression"};
const Words decimal_words{"auto", "point", "comma"};
const Words date_order_words{"auto", "dmy", "mdy", "ymd"};

/// The writer and the reader below share one list of each record's fields. A field that an older version lacks keeps
/// its default.
struct FieldWriter {
  template <class T>
  void operator()(const char* key, const T& value) const {
    json[key] = value;
  }
  template <class T>
  void operator()(const char* key, const std::optional<T>& value) const {
    json[key] = value ? Json(*value) : Json();
  }
  template <class Enum>
  void operator()(const char* key, Enum value, const Words& words) const {
    json[key] = words[static_cast<int>(value)];
  }
  /// A record within this one, whose fields `fields` lists.
  void record(const char* key, const auto& value, const auto& fields) const {
    fields(value, FieldWriter{json[key], version});
  }
  void records(const char* key, const auto& values, const auto& fields) const {
    Json& list = json[key] = Json::array();
    for (const auto& value : values) fields(value, FieldWriter{list.emplace_back(), version});
  }

  Json& json;
  int version;
};

struct FieldReader {
  template <class T>
  void operator()(const char* key, T& value) const {
    json.at(key).get_to(value);
  }
  void operator()(const char* key, double& value) const {
    value = json.at(key).is_null() ? NAN : json.at(key).get<double>();
  }
  void operator()(const char* key, std::vector<double>& values) const {
    for (const Json& each : json.at(key)) values.push_back(each.is_null() ? NAN : each.get<double>());
  }
  template <class T>
  void operator()(const char* key, std::optional<T>& value) const {
    value = json.at(key).is_null() ? std::nullopt : std::optional(json.at(key).get<T>());
  }
  template <class Enum>
  void operator()(const char* key, Enum& value, const Words& words) const {
    const auto found = std::ranges::find(words, json.at(key).get<std::string>());
    require(found != words.end(), "its {} is not known", key);
    value = static_cast<Enum>(found - words.begin());
  }
  void record(const char* key, auto& value, const auto& fields) const {
    fields(value, FieldReader{json.at(key), version});
  }
  void records(const char* key, auto& values, const auto& fields) const {
    for (const Json& each : json.at(key)) fields(values.emplace_back(), FieldReader{each, version});
  }

  const Json& json;
  int version;
};

constexpr auto settings_fields = [](auto& settings, const auto& field) {
  field("epochs", settings.epochs);
  field("batch", settings.batch);
  field("limit", settings.limit);
  field("optimizer", settings.optimizer, optimizer_words);
  field("schedule", settings.schedule, schedule_words);
  field("scaling", settings.scaling, scaling_words);
  field("precision", settings.precision, precision_words);
  field("learning_rate", settings.learning_rate);
  field("momentum", settings.momentum);
  field("weight_decay", settings.weight_decay);
  field("holdout", settings.holdout);
  field("seed", settings.seed);
  field("shuffle", settings.shuffle);
  if (field.version < 3) return;
  field("recipe", settings.recipe, recipe_words);
  field("task", settings.problem, task_words);
  field("class_weights", settings.class_weights);
};

constexpr auto notation_fields = [](auto& notation, const auto& field) {
  field("unit", notation.unit);
  field("decimal", notation.decimal, decimal_words);
  field("date_order", notation.date_order, date_order_words);
};

constexpr auto feature_fields = [](auto& feature, const auto& field) {
  field("name", feature.name);
  field("column", feature.column);
  field("levels", feature.levels);
  field("mean", feature.mean);
  field("scale", feature.scale);
  field("missing", feature.missing);
  if (field.version < 2) return;
  field("part", feature.part, part_words);
  notation_fields(feature.notation, field);
  if (field.version >= 3) field("knots", feature.knots);
};

constexpr auto target_fields = [](auto& target, const auto& field) {
  field("mean", target.mean);
  field("deviation", target.deviation);
  notation_fields(target.notation, field);
};

constexpr auto epoch_fields = [](auto& epoch, const auto& field) {
  field("loss", epoch.loss);
  field("test_loss", epoch.test_loss);
  field("test_accuracy", epoch.test_accuracy);
  if (field.version >= 3) field("test_r2", epoch.test_r2);
};

constexpr auto score_fields = [](auto& score, const auto& field) {
  field("rows", score.rows);
  field("loss", score.loss);
  field("accuracy", score.accuracy);
  field("balanced_accuracy", score.balanced_accuracy);
  field("auc", score.auc);
  field("rmse", score.rmse);
  field("r2", score.r2);
  field("baseline", score.baseline);
  field("beats_baseline", score.beats_baseline);
  field("from_folds", score.from_folds);
  field("target_rmse", score.target_rmse);
  field("target_r2", score.target_r2);
};

constexpr auto importance_fields = [](auto& importance, const auto& field) {
  field("column", importance.column);
  field("value", importance.value);
};

constexpr auto shape_fields = [](auto& shape, const auto& field) {
  field("width", shape.width);
  field("depth", shape.depth);
  field("embeddings", shape.embeddings);
};

constexpr auto member_fields = [](auto& member, const auto& field) {
  field("share", member.share);
  shape_fields(member.layout.shape, field);
};

constexpr auto setting_fields = [](auto& setting, const auto& field) {
  shape_fields(setting.shape, field);
  field("rate", setting.rate);
  field("decay", setting.decay);
  field("sparsity", setting.sparsity);
  field("dropout", setting.dropout);
  field("input_dropout", setting.input_dropout);
  field("patience", setting.patience);
  field("table_rates", setting.table_rates);
};

constexpr auto standing_fields = [](auto& standing, const auto& field) {
  field("least_error", standing.least_error);
  field("best_epoch", standing.best_epoch);
  field("stopped", standing.stopped);
};

constexpr auto unfinished_fields = [](auto& run, const auto& field) {
  field.records("settings", run.plan.settings, setting_fields);
  field("folds", run.plan.folds);
  field("fold_rows", run.plan.fold_rows);
  field("batch", run.plan.batch);
  field("epochs", run.plan.epochs);
  field("seed", run.plan.seed);
  field.records("standings", run.standings, standing_fields);
  field("least_progress", run.least_progress);
};

constexpr auto model_fields = [](auto& model, const auto& field) {
  field("classes", model.encoding.classes);
  field("columns", model.encoding.columns);
  field("steps", model.state.steps);
  field("training_rows", model.training_rows);
  field("training_hash", model.training_hash);
  field("position", model.position);
  field("loss_sum", model.loss_sum);
  field.record("settings", model.settings, settings_fields);
  field.records("features", model.encoding.features, feature_fields);
  field.records("epochs", model.epochs, epoch_fields);
  if (field.version < 3) return;
  field("label_columns", model.encoding.label_columns);
  field("label_names", model.encoding.label_names);
  field("weight_column", model.encoding.weight_column);
  field.records("targets", model.encoding.targets, target_fields);
  field.records("members", model.members, member_fields);
  field.record("score", model.score, score_fields);
  field.records("importances", model.importances, importance_fields);
};

bool is_within(Index value, Index least, Index most) { return value >= least && value <= most; }

bool is_sound(const Feature& feature, bool of_an_ensemble) {
  const std::vector<double>& knots = feature.knots;
  const auto is_no_step = [](double below, double above) { return !(std::isfinite(above - below) && below < above); };
  const bool has_its_levels = feature.part == Part::value || feature.levels.empty() == (feature.part == Part::time);
  return has_its_levels && std::isfinite(feature.mean + feature.scale + feature.missing) &&
         (of_an_ensemble || feature.part != Part::words) && knots.size() != 1 &&
         std::ranges::adjacent_find(knots, is_no_step) == knots.end() &&
         std::max(knots.size(), feature.levels.size()) <= (1 << 24);
}

void check_encoding(const Model& model) {
  const Encoding& encoding = model.encoding;
  const auto is_column = [&](Index column) { return column >= 0 && column < encoding.columns; };
  const Rows read = encoding.columns_read();
  const auto is_read = [&](Index column) { return std::ranges::binary_search(read, column); };
  require(std::ranges::all_of(read, is_column) && std::ranges::all_of(encoding.label_columns, is_column) &&
              std::ranges::none_of(encoding.label_columns, is_read) && is_column(encoding.weight_column.value_or(0)) &&
              (!encoding.weight_column || !is_read(*encoding.weight_column)) &&
              std::ranges::all_of(model.importances, is_read, &Importance::column),
          "a column is out of range");
  require(!read.empty() &&
              std::ranges::all_of(encoding.features,
                                  [&](const Feature& feature) { return is_sound(feature, model.is_ensemble()); }),
          "a feature is damaged");
  const std::size_t labels = std::max<std::size_t>(encoding.targets.size(), 1);
  const auto is_finite = [](const Target& target) { return std::isfinite(target.mean + target.deviation); };
  require(encoding.classes.empty() != encoding.targets.empty() && encoding.label_names.size() == labels &&
              (encoding.label_columns.empty() || encoding.label_columns.size() == labels) &&
              std::ranges::all_of(encoding.targets, is_finite) &&
              model.score.target_rmse.size() == model.score.target_r2.size(),
          "its classes or targets do not fit its labels");
}

Layout checked_layout(const Schema& schema, const Shape& shape) {
  const auto is_width = [](Index width) { return is_within(width, 0, 1024) && width % embedding_lanes == 0; };
  require(is_within(shape.width, 1, most_member_width) && is_within(shape.depth, 0, most_member_depth) &&
              std::ranges::all_of(shape.embeddings, is_width),
          "a member's shape is out of range");
  const Layout layout(schema, shape);
  require(layout.topology.widths[0] > 0, "a member has no inputs");
  return layout;
}

void check_unfinished(const Model& model, const Schema& schema) {
  const auto& [plan, standings, least_progress, states] = *model.unfinished;
  for (const Setting& setting : plan.settings) {
    checked_layout(schema, setting.shape);
    require(
        std::min(setting.dropout, setting.input_dropout) >= 0 && std::max(setting.dropout, setting.input_dropout) < 1,
        "a member's dropout is out of range");
  }
  constexpr Index most = most_member_epochs;
  const auto has_its_epoch = [&](const Standing& each) { return is_within(each.best_epoch, 0, most); };
  require(model.is_ensemble() && is_within(plan.folds, 1, most) && plan.members() == std::ssize(model.members) &&
              standings.size() == plan.settings.size() && std::ranges::all_of(standings, has_its_epoch) &&
              is_within(model.training_rows, 1, INT32_MAX) && is_within(plan.fold_rows, 0, model.training_rows - 1) &&
              is_within(plan.batch, 1, model.training_rows - plan.fold_rows) &&
              is_within(plan.epochs, std::ssize(model.epochs) + 1, most) && least_progress >= 0 &&
              least_progress <= 1 && model.position % plan.batch == 0 &&
              model.position < model.training_rows - plan.fold_rows,
          "its plan of training is out of range");
}

}  // namespace

std::string describe(const Model& model) {
  Json json{{"version", format_version}};
  const FieldWriter writer{json, format_version};
  model_fields(model, writer);
  const Encoding& encoding = model.encoding;
  writer("label_column", encoding.label_columns.empty() ? Json() : Json(encoding.label_columns[0]));
  writer("label_name", encoding.label_names[0]);
  if (model.unfinished) writer.record("unfinished", *model.unfinished, unfinished_fields);
  return json.dump();
}

Model read_description(const std::string& text) {
  const Json json = io::parse_json(text, "the description");
  const int version = json.at("version");
  require(version >= 1 && version <= format_version, "its format is version {}, and this libgpu reads versions 1 to {}",
          version, format_version);
  Model model;
  const FieldReader reader{json, version};
  model_fields(model, reader);
  if (version < 3) {
    if (!json.at("label_column").is_null()) reader("label_column", model.encoding.label_columns.emplace_back());
    reader("label_name", model.encoding.label_names.emplace_back());
  }
  check_encoding(model);
  require(model.state.steps >= 0 && model.state.steps < Index{1} << 62 && model.position >= 0 &&
              model.position < std::max<Index>(model.training_rows, 1),
          "its place in training is out of range");
  const Schema schema(model.encoding);
  for (Member& member : model.members) {
    require(member.share > 0 && member.share <= 1, "a member's share is out of range");
    member.layout = checked_layout(schema, member.layout.shape);
  }
  if (json.contains("unfinished")) {
    reader.record("unfinished", model.unfinished.emplace(), unfinished_fields);
    check_unfinished(model, schema);
  }
  return model;
}

}  // namespace libgpu::mlp
