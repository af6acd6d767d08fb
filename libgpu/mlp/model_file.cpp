// Models as safetensors files; docs/formats.md describes them.
#include <algorithm>
#include <cmath>

#include "libgpu/core/fail.hpp"
#include "libgpu/io/array.hpp"
#include "libgpu/io/array_file.hpp"
#include "libgpu/io/json.hpp"
#include "libgpu/io/records.hpp"
#include "libgpu/mlp/model.hpp"

namespace libgpu::mlp {
namespace {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

constexpr const char* description_key = "libgpu.mlp";
constexpr int format_version = 2;

const Words optimizer_words{"sgd", "momentum", "adam"};
const Words schedule_words{"constant", "linear", "cosine"};
const Words scaling_words{"auto", "columns", "shared", "none"};
const Words precision_words{"float32", "tf32"};
const Words part_words{"value", "time", "weekday", "month", "hour"};
const Words decimal_words{"auto", "point", "comma"};
const Words date_order_words{"auto", "dmy", "mdy", "ymd"};

/// The writer and the reader below share one list of each record's fields.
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

  Json& json;
};

struct FieldReader {
  template <class T>
  void operator()(const char* key, T& value) const {
    json.at(key).get_to(value);
  }
  void operator()(const char* key, double& value) const {
    value = json.at(key).is_null() ? NAN : json.at(key).get<double>();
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

  const Json& json;
};

constexpr auto model_fields = [](auto& model, const auto& field) {
  field("classes", model.encoding.classes);
  field("columns", model.encoding.columns);
  field("label_column", model.encoding.label_column);
  field("label_name", model.encoding.label_name);
  field("steps", model.state.steps);
  field("training_rows", model.training_rows);
  field("training_hash", model.training_hash);
  field("position", model.position);
  field("loss_sum", model.loss_sum);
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
};

constexpr auto feature_fields = [](auto& feature, const auto& field) {
  field("name", feature.name);
  field("column", feature.column);
  field("levels", feature.levels);
  field("mean", feature.mean);
  field("scale", feature.scale);
  field("missing", feature.missing);
};

/// Version 1 has none of these, and their defaults are right for it.
constexpr auto notation_fields = [](auto& feature, const auto& field) {
  field("part", feature.part, part_words);
  field("unit", feature.notation.unit);
  field("decimal", feature.notation.decimal, decimal_words);
  field("date_order", feature.notation.date_order, date_order_words);
};

constexpr auto epoch_fields = [](auto& epoch, const auto& field) {
  field("loss", epoch.loss);
  field("test_loss", epoch.test_loss);
  field("test_accuracy", epoch.test_accuracy);
};

std::string describe(const Model& model) {
  Json json{{"version", format_version}, {"features", Json::array()}, {"epochs", Json::array()}};
  model_fields(model, FieldWriter{json});
  settings_fields(model.settings, FieldWriter{json["settings"]});
  for (const Feature& feature : model.encoding.features) {
    const FieldWriter writer{json["features"].emplace_back()};
    feature_fields(feature, writer);
    notation_fields(feature, writer);
  }
  for (const Epoch& epoch : model.epochs) epoch_fields(epoch, FieldWriter{json["epochs"].emplace_back()});
  return json.dump();
}

void read_description(const std::string& text, Model& model) {
  const Json json = io::parse_json(text, "the description");
  const int version = json.at("version");
  require(version >= 1 && version <= format_version, "its format is version {}, and this libgpu reads versions 1 to {}",
          version, format_version);
  model_fields(model, FieldReader{json});
  settings_fields(model.settings, FieldReader{json.at("settings")});
  for (const Json& each : json.at("features")) {
    feature_fields(model.encoding.features.emplace_back(), FieldReader{each});
    if (version > 1) notation_fields(model.encoding.features.back(), FieldReader{each});
  }
  for (const Json& each : json.at("epochs"))
    epoch_fields(model.epochs.emplace_back(Epoch{0, 0, 0, NAN}), FieldReader{each});

  const Encoding& encoding = model.encoding;
  const auto is_column = [&](Index column) { return column >= 0 && column < encoding.columns; };
  const auto is_sound = [&](const Feature& f) {
    const bool has_its_levels = f.part == Part::value || f.levels.empty() == (f.part == Part::time);
    return has_its_levels && is_column(f.column) && f.column != encoding.label_column &&
           std::isfinite(f.mean + f.scale + f.missing);
  };
  require(encoding.inputs() == model.topology.widths[0] && std::ssize(encoding.classes) == model.topology.classes(),
          "its features and classes do not fit its layers");
  require(is_column(encoding.label_column.value_or(0)) && std::ranges::all_of(encoding.features, is_sound),
          "a column is out of range");
  require(model.state.steps >= 0 && model.state.steps < Index{1} << 62 && model.position >= 0 &&
              model.position < std::max<Index>(model.training_rows, 1),
          "its place in training is out of range");
}

/// Finds the only order in which each layer's inputs match the previous layer's outputs.
Words chained(const io::ArrayFile& file, Words names) {
  constexpr std::size_t most_tried = 7;
  const auto breaks = [&](const std::string& below, const std::string& above) {
    const std::vector<Index>& gives = file.find(below + "weight").shape;
    const std::vector<Index>& takes = file.find(above + "weight").shape;
    return gives.size() != 2 || takes.size() != 2 || gives[0] != takes[1];
  };
  std::vector<Words> orders;
  std::ranges::sort(names);
  for (bool more = names.size() <= most_tried; more; more = std::ranges::next_permutation(names).found) {
    if (std::ranges::adjacent_find(names, breaks) == names.end()) orders.push_back(names);
  }
  require(orders.size() == 1,
          "neither the names nor the shapes of its layers give their order; number them as nn.Sequential does");
  return orders[0];
}

/// The names of the linear layers in their order, with "10" after "9".
Words layer_names(const io::ArrayFile& file) {
  constexpr std::string_view suffix = "weight";
  Words names;
  for (const io::StoredArray& array : file.arrays()) {
    if (array.name.ends_with(suffix)) names.push_back(array.name.substr(0, array.name.size() - suffix.size()));
  }
  require(!names.empty(), "it holds no linear layer");
  const auto stem = [](std::string name) {
    std::erase_if(name, [](char c) { return c >= '0' && c <= '9'; });
    return name;
  };
  if (!std::ranges::all_of(names, [&](const std::string& name) { return stem(name) == stem(names[0]); }))
    return chained(file, names);
  std::ranges::stable_sort(names, {}, &std::string::size);
  return names;
}

Topology topology_of(const io::ArrayFile& file, const Words& names) {
  Topology topology;
  for (const std::string& name : names) {
    const std::vector<Index>& shape = file.find(name + "weight").shape;
    const bool fits = shape.size() == 2 && shape[0] > 0 && shape[1] > 0 &&
                      (topology.widths.empty() || shape[1] == topology.widths.back());
    require(fits, "{}weight of shape {} is no linear layer that follows the one before", name, io::format_shape(shape));
    if (topology.widths.empty()) topology.widths.push_back(shape[1]);
    topology.widths.push_back(shape[0]);
  }
  require(topology.classes() > 1, "its last layer has one output, and a classifier has one for each class");
  return topology;
}

/// The weights and biases, or with a suffix the optimizer's values for them.
std::vector<float> pack_layers(const io::ArrayFile& file, const Words& names, const Topology& topology,
                               const std::string& suffix) {
  const auto part = [&](const std::string& name, const std::vector<Index>& shape) {
    const io::StoredArray& array = file.find(name + suffix);
    require(array.shape == shape, "{} has shape {}, not {}", array.name, io::format_shape(array.shape),
            io::format_shape(shape));
    std::vector<float> values = array.decode<float>(file.name());
    require(std::ranges::all_of(values, [](float value) { return std::isfinite(value); }), "{} holds NaN or infinity",
            array.name);
    return values;
  };
  std::vector<float> values(topology.size());
  for (int layer = 0; layer < topology.layers(); ++layer) {
    const Index inputs = topology.widths[layer];
    const Index units = topology.widths[layer + 1];
    const std::vector<float> weights = part(names[layer] + "weight", {units, inputs});
    const std::vector<float> bias = part(names[layer] + "bias", {units});
    float* row = values.data() + topology.offset(layer);
    for (Index unit = 0; unit < units; ++unit, row += padded(inputs))
      *std::copy_n(&weights[unit * inputs], inputs, row) = bias[unit];
  }
  return values;
}

Model model_in(const io::ArrayFile& file) {
  const Words names = layer_names(file);
  Model model;
  model.topology = topology_of(file, names);
  model.settings.hidden.assign(model.topology.widths.begin() + 1, model.topology.widths.end() - 1);
  model.state.weights = pack_layers(file, names, model.topology, "");
  if (const auto found = file.metadata().find(description_key); found != file.metadata().end()) {
    read_description(found->second, model);
  } else {
    require(file.arrays().size() == 2 * names.size(), "it holds more than the weights and biases of linear layers");
    model.encoding = Encoding::plain(model.topology.widths[0], model.topology.classes());
  }
  model.settings.check();
  if (model.settings.optimizer != Optimizer::sgd)
    model.state.first = pack_layers(file, names, model.topology, ".first_moment");
  if (model.settings.optimizer == Optimizer::adam)
    model.state.second = pack_layers(file, names, model.topology, ".second_moment");
  return model;
}

}  // namespace

Model read_model(const std::string& path) {
  io::Input input = io::read_input(path);
  if (!io::is_safetensors(input))
    fail(Status::bad_file, "{}: this is no model, which would be a safetensors file", input.name);
  const io::ArrayFile file(std::move(input));
  try {
    return model_in(file);
  } catch (const Json::exception& error) {
    fail(Status::bad_file, "{}: the model's description is damaged: {}", file.name(), error.what());
  } catch (const Error& error) {
    if (error.status() != Status::bad_argument) throw;
    fail(Status::bad_file, "{}: the model cannot be used: {}", file.name(), error.what());
  }
}

void write_model(const std::string& path, const Model& model) {
  const Topology& topology = model.topology;
  std::vector<io::ArrayToWrite> arrays;
  const auto add = [&](const std::vector<float>& values, const char* suffix) {
    for (int layer = 0; layer < topology.layers() && !values.empty(); ++layer) {
      // In nn.Sequential, the odd numbers are the ReLUs.
      const Index units = topology.widths[layer + 1];
      arrays.push_back(
          {fmt::format("{}.weight{}", 2 * layer, suffix), false, {units, topology.widths[layer]}, [&, layer](void* to) {
             unpack_layer(topology, values, layer, static_cast<float*>(to), nullptr);
           }});
      arrays.push_back({fmt::format("{}.bias{}", 2 * layer, suffix), false, {units}, [&, layer](void* to) {
                          unpack_layer(topology, values, layer, nullptr, static_cast<float*>(to));
                        }});
    }
  };
  add(model.state.weights, "");
  add(model.state.first, ".first_moment");
  add(model.state.second, ".second_moment");
  io::write_safetensors(path, std::move(arrays), {{"format", "pt"}, {description_key, describe(model)}});
}

void unpack_layer(const Topology& topology, const std::vector<float>& values, int layer, float* weights, float* bias) {
  const Index inputs = topology.widths[layer];
  const float* row = values.data() + topology.offset(layer);
  for (Index unit = 0; unit < topology.widths[layer + 1]; ++unit, row += padded(inputs)) {
    if (weights != nullptr) std::copy_n(row, inputs, weights + (unit * inputs));
    if (bias != nullptr) bias[unit] = row[inputs];
  }
}

}  // namespace libgpu::mlp
